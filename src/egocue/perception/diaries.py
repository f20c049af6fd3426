"""Plain and Markdown diaries: dated lines, or lines under dated headings."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.text_files import Record

log = logging.getLogger(__name__)

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_DAY_AND_MONTH = rf"(?:{_DAY}[ -](?:of )?{_MONTH}|{_MONTH} {_DAY})"
_DATE = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)|{_DAY_AND_MONTH},?[ -]\d{{4}}"
_WORD_END = r"(?!_*+[^\W_])"  # Underscores that end a word are Markdown.
_MERIDIEM = rf" ?[ap]\.?m{_WORD_END}\.?"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:{_MERIDIEM})?|\d\d?(?:\.\d\d)?{_MERIDIEM}"
_OFFSET = r"Z| ?\+\d\d:?\d\d|-\d\d:?\d\d(?! ?[ap]\.?m\b)| -[01]\d[034][05]| (?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?"
_UNTIL = rf" ?[\u2013-] ?(?:{_CLOCK})"
_OPEN, _CLOSE = r"[\[(*_]*", rf"{_WORD_END}[\])*_]*(?:\s*[:,;|.\u2013\u2014-][*_]*(?=\s|$)|[:,;|])?\s*"

_DATED = re.compile(
    rf"{_OPEN}(?:date: *)?(?:{_WEEKDAY},? (?:the )?)?(?P<date>{_DATE})(?:,? \(?{_WEEKDAY}\)?(?= *$| \d))?"
    rf"(?:(?P<joint>T|,?\s+(?:at |[\u2013-] )?)(?P<clock>{_CLOCK})(?:(?P<offset>{_OFFSET})|{_UNTIL})?)?{_CLOSE}",
    re.IGNORECASE,
)
_TIMED = re.compile(rf"{_OPEN}(?P<clock>{_CLOCK})(?:{_UNTIL})?{_CLOSE}", re.IGNORECASE)
_ANY_DATE = re.compile(rf"(?<!\d)(?:{_DATE})(?!\d)", re.IGNORECASE)
_YEARLESS = re.compile(rf"{_OPEN}(?:{_WEEKDAY},? )?(?:{_DAY_AND_MONTH}|\d\d?/\d\d?){_CLOSE}", re.IGNORECASE)
_MARKER = re.compile(
    rf"(?P<heading>#{{1,6}}\s+|#{{1,6}}(?={_DATE}|{_CLOCK}|{_DAY_AND_MONTH}|{_WEEKDAY},? (?:{_DATE})))"
    rf"|(?:[-*+\u2022\u2013>]|\d\d?\)|\d\d?\.(?! {_MONTH}(?:,? \d{{4}}|$)| \d+\.\s))\s+(?:\[[ x]\]\s+)?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=*_#\s]*")
_WRAPPED_CHARS = 50


def diary_records(text: str, path: Path) -> Iterator[tuple[str, Record]]:
    """A bullet, a timed line or a paragraph is one entry. One without a time takes the last time given that day."""
    named = _ANY_DATE.search(path.stem)
    date, clock = named[0] if named else "", ""
    undated: list[int] = []
    for number, is_heading, line in _blocks(text):
        place = f"{path}, line {number}"
        if dated := _DATED.match(line):
            date, clock, line = dated["date"], _clock(dated), line[dated.end() :]
        elif is_heading and (within := _ANY_DATE.search(line)):
            date, clock = within[0], ""
        elif (_YEARLESS.match if is_heading else _YEARLESS.fullmatch)(line):
            raise InputError(f"{place}: the date in {line[:40]!r} has no year")
        elif timed := _TIMED.match(line):
            if not date:
                raise InputError(f"{place}: a time with no date above it")
            clock, line = timed["clock"], line[timed.end() :]
        if not date and not is_heading:
            undated.append(number)
        elif line and not is_heading:
            yield place, {"time": f"{date} {clock}", "text": line}
    if not date:
        raise InputError(f"{path}: found no dates. A diary needs lines or headings that start like 2026-03-14")
    if undated:
        log.warning("%s: left out the undated text above the first date (from line %d)", path, undated[0])


def _clock(dated: re.Match[str]) -> str:
    """10:00-11:00 says when it ended. It is an offset only after a T, seconds or a later time, as in 16:11-05:00."""
    clock, offset = dated["clock"] or "", dated["offset"] or ""
    if not re.fullmatch(r"-\d\d:\d\d", offset):
        return clock + offset
    is_stamp = dated["joint"].upper() == "T" or clock.count(":") == 2
    is_offset = offset[1:] <= "12:00" and (is_stamp or (re.fullmatch(r"\d\d:\d\d", clock) and offset[1:] <= clock))
    return clock + offset if is_offset else clock


def _blocks(text: str) -> Iterator[tuple[int, bool, str]]:
    """The line number, whether it is a heading, and the text without its marker, with wrapped lines joined."""
    number, is_heading, lines = 0, False, list[str]()
    for position, raw in enumerate(text.split("\n"), 1):
        line = raw.replace("\xa0", " ").strip(" \t\ufeff")
        marker, blank = _MARKER.match(line), _RULE.fullmatch(line)
        opens = marker or blank or _DATED.match(line) or _TIMED.match(line) or _YEARLESS.fullmatch(line)
        if lines and not is_heading and not opens and _continues(lines[-1], raw):
            lines.append(line)
            continue
        if lines:
            yield number, is_heading, " ".join(lines)
        number, is_heading = position, bool(marker and marker["heading"])
        lines = [] if blank else [line[marker.end() if marker else 0 :]]
    if lines:
        yield number, is_heading, " ".join(lines)


def _continues(previous: str, raw: str) -> bool:
    return raw[0] in " \t" or (len(previous) >= _WRAPPED_CHARS and previous[-1] not in '.!?"\u201d')
