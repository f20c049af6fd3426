"""LoCoMo (Maharana et al.): long conversations, and questions whose evidence people have marked."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from dateutil.parser import parse

from egocue.core.errors import InputError
from egocue.core.text_files import Record, read_text

FILE = "locomo10.json"
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
"""The fifth cannot be answered, and is left out."""

_TURN = re.compile(r"D:?0*(\d+):0*(\d+)")
"""Some evidence has a stray colon or zero, or several turns in one string."""


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    category: str
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    history: tuple[Record, ...]
    """A line for each turn, with its speaker's name and words. No photo's caption, summary or observation."""
    questions: tuple[Question, ...]
    """Those with evidence among the turns."""


def read_locomo(path: Path) -> list[Conversation]:
    try:
        samples = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(samples, list):
        raise InputError(f"{path}: is not LoCoMo, which is a list of conversations")
    conversations = []
    for number, sample in enumerate(samples, 1):
        try:
            conversations.append(_conversation(sample))
        except KeyError as error:
            raise InputError(f"{path}, conversation {number}: lacks the field {error}") from None
        except (TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"{path}, conversation {number}: is not as LoCoMo has it ({error})") from None
    if len({conversation.id for conversation in conversations}) < len(conversations):
        raise InputError(f"{path}: two conversations have the same sample_id")
    return conversations


def _conversation(sample: Any) -> Conversation:
    name, chats = str(sample["sample_id"]), sample["conversation"]
    numbers = sorted(int(match[1]) for key in chats if (match := re.fullmatch(r"session_(\d+)", key)))
    history = [line for n in numbers for line in _lines(chats[f"session_{n}"], parse(chats[f"session_{n}_date_time"]))]
    known, questions = {line["id"] for line in history}, []
    for number, asked in enumerate(sample["qa"], 1):
        cited = (f"D{chat}:{turn}" for text in asked["evidence"] for chat, turn in _TURN.findall(text))
        evidence = tuple(turn for turn in dict.fromkeys(cited) if turn in known)
        if evidence and (category := CATEGORIES.get(int(asked["category"]))):
            questions.append(Question(f"{name}/{number}", asked["question"].strip(), category, evidence))
    return Conversation(name, tuple(history), tuple(questions))


def _lines(turns: Any, began: datetime) -> list[Record]:
    """A chat has one time, so its turns are set a second apart to keep their order."""
    return [
        {"id": turn["dia_id"], "time": f"{began + timedelta(seconds=n)}", "text": turn["speaker"] + ": " + turn["text"]}
        for n, turn in enumerate(turns)
    ]
