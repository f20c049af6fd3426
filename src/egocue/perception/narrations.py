"""Narration files, which stand in for perception: JSON Lines, SRT and WebVTT."""

import html
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.events import Busy, Observation, Report, Utterance
from egocue.core.journal import JournalRecord
from egocue.core.text_files import Record, clean_text, json_lines, read_text, unpacked_name

Line = tuple[float, Observation | Utterance | Report | JournalRecord | Busy]

_SUBTITLES = (".srt", ".vtt")
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".txt", *_SUBTITLES)
_TIMING = re.compile(r"^[ \t]*+(?:\d++[ \t]++)?((?:\d++:)?\d++:\d++(?:[.,]\d++)?)[ \t]*+-->.*", re.MULTILINE)
_BREAK = re.compile(r"<br ?/?>|\\[Nnh]")
# The last is a character reference with more digits than `html.unescape` can take.
_MARKUP = re.compile(r"</?[a-z][^<>]*>|<[ /]*+[ibus] *>|<[\d:.]+>|\{(?:\\|[a-z]:)[^{}]*\}|&#\d{99,}", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)")


def is_narration(path: Path) -> bool:
    return unpacked_name(path).endswith(_SUFFIXES)


def read_narration(path: Path) -> list[Line]:
    """The whole file in time order, so that a bad line is found before anything is stored."""
    text = read_text(path)
    subtitles = unpacked_name(path).endswith(_SUBTITLES) or _TIMING.search(text[:200])
    lines = sorted(_subtitle_lines(text, path) if subtitles else _json_lines(text, path), key=lambda line: line[0])
    if not lines:
        raise InputError(f"{path}: holds no narration")
    return lines


def _json_lines(text: str, path: Path) -> Iterator[Line]:
    for place, record in json_lines(text, path):
        if "t" not in record:
            hint = "; a history goes to `egocue ingest`" if "time" in record else ""
            raise InputError(f'{place}: "t", the seconds from the start, is missing{hint}')
        t = seconds_from(record["t"], place)
        if (busy := record.get("busy")) is not None:
            if not isinstance(busy, bool):
                raise InputError(f'{place}: "busy" must be true or false')
            yield t, Busy(busy)
        if written := _journal_record(record, place):
            yield t, written
        elif record.get("text") or not (record.get("say") or record.get("report") or busy is not None):
            yield t, Observation(clean_text(record.get("text"), place))
        if record.get("say"):
            yield t, Utterance(clean_text(record["say"], place))
        if record.get("report"):
            yield t, Report(clean_text(record["report"], place))


def _journal_record(record: Record, place: str) -> JournalRecord | None:
    """A line with a `text` is a narration, whatever else it has, unless it tells of an error."""
    given = {
        field.name: value
        for field in fields(JournalRecord)
        if (value := record.get(field.name)) not in (None, "", False) or (field.name == "step" and type(value) is int)
    }
    if record.get("text") and not isinstance(given.get("error"), str):
        return None
    if not given.keys() - {"actor", "task"} or record.get("say") or record.get("report"):
        return None
    given |= {"action": record["text"]} if record.get("text") else {}
    return JournalRecord(
        **{name: str(value) if isinstance(value, int | float) else value for name, value in given.items()}
    ).cleaned(place)


def _subtitle_lines(text: str, path: Path) -> Iterator[Line]:
    """Not by pysubs2, which drops a cue's closing number, its braces and "a < b"."""
    number = 1
    for block in re.split(r"(?<=\n)[ \t]*\n", text):
        place = f"{path}, line {number + len(block) - len(block.lstrip())}"
        number += block.count("\n") + 1
        _, *cues = _TIMING.split(block)
        if not cues and not re.match(r"\s*+($|WEBVTT|NOTE|STYLE|REGION)", block):
            raise InputError(f"{place}: expected a timing such as 00:00:01,000 --> 00:00:04,000")
        # Where no blank line parts two cues, the number of the second ends the text of the first.
        bodies = [re.sub(r"\n[ \t]*+\d++\s*+\Z", "", body) for body in cues[1:-1:2]] + cues[-1:]
        for start, body in zip(cues[::2], bodies, strict=True):
            if words := " ".join(html.unescape(_MARKUP.sub("", _BREAK.sub(" ", body))).split()):
                yield round(seconds_from(start, place), 3), Observation(clean_text(words, place))


def seconds_from(value: object, place: str) -> float:
    text = str(value).strip().replace(",", ".")
    try:
        clock = _CLOCK.fullmatch(text)
        seconds = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]) if clock else float(text)
    except (ValueError, OverflowError):
        raise InputError(f"{place}: the time must be in seconds, or as 1:02:03, not {text[:40]!r}") from None
    if not 0 <= seconds <= limits.SOURCE_SECONDS:
        allowed = f"0 to {limits.SOURCE_SECONDS:,} seconds from the start"
        raise InputError(f"{place}: the time must be {allowed}, not {text[:40]}")
    return seconds
