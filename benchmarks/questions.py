"""Asks the model-labelled questions of questions.txt. Tune on the `tune` half only.

There, `= HALF` begins a wearer, `SOURCE | TEXT` is an entry, and `? QUESTION => ANSWER` a question. The answer has the
words that must be said, joined by `&`, with `!` before those that must not. `-` is "I don't know", and `|` is "or".
"""

import argparse
import json
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

from egocue import Answer, Assistant, Observation, Settings
from egocue.models.suite import Models
from egocue.policies.questions.asking import is_question

PROBE = Path(__file__).with_suffix(".txt")
START, APART = datetime(2027, 3, 1, 8), timedelta(minutes=20)
UNKNOWN = "-"


def wearers(half: str) -> list[list[str]]:
    blocks = [block.strip().splitlines() for block in PROBE.read_text(encoding="utf-8").split("\n= ")[1:]]
    return [lines for name, *lines in blocks if name == half]


def remember(assistant: Assistant, source: str, text: str, at: datetime, scratch: Path) -> None:
    if source == "told":
        assistant.tell(text, at)
    elif source == "seen":
        assistant.step(Observation(text), at)
    else:
        scratch.write_text(json.dumps({"time": at.isoformat(), "text": text}), encoding="utf-8")
        assistant.ingest(scratch, for_video=False)


def fits(answer: Answer, expected: str) -> bool:
    if expected == UNKNOWN or not answer.evidence:
        return expected == UNKNOWN and not answer.evidence
    return all((part.lstrip("!") in answer.text.lower()) != part.startswith("!") for part in expected.split(" & "))


def main(half: str, home: Path | None) -> None:
    settings, counts = Settings(timezone="UTC"), Counter[str]()
    models = Models(settings.models)
    for lines in wearers(half):
        with (
            tempfile.TemporaryDirectory() as scratch,
            Assistant(home or scratch, settings=settings, models=models, overlay=bool(home)) as assistant,
        ):
            entries = [line.split(" | ", 1) for line in lines if not line.startswith("?")]
            for number, (source, text) in enumerate(entries):
                remember(assistant, source, text, START + number * APART, Path(scratch) / "entry.jsonl")
            for question, expected in (line[2:].split(" => ") for line in lines if line.startswith("?")):
                answer = assistant.ask(question, START + len(entries) * APART)
                is_right = any(fits(answer, option) for option in expected.lower().split("|"))
                group = "unanswerable" if expected.startswith(UNKNOWN) else "answerable"
                counts[group] += 1
                counts[f"{group} right"] += is_right
                counts["wrong"] += not is_right and bool(answer.evidence)
                counts["heard"] += (is_heard := is_question(question.replace("?", ""), models))
                if not (is_right and is_heard):
                    print(f"{'unheard' if is_right else 'missed'}: {question}  {answer.text}")
    for group in ("answerable", "unanswerable"):
        print(f"{group}: {counts[f'{group} right']} of {counts[group]} right")
    print(f"wrong answers: {counts['wrong']}; taken for a question with no question mark: {counts['heard']}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=("tune", "test"))
    parser.add_argument("--home", type=Path, help="add each wearer's entries to this home's, which is left unchanged")
    options = parser.parse_args()
    main(options.half, options.home)
