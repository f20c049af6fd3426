"""Reads lengths of time: recurrences ("every other Friday") and offsets ("in an hour and a half")."""

import re
from typing import cast

from dateutil.relativedelta import relativedelta

from egocue.core.clocks import LAST, Unit
from egocue.core.relative_days import PART_OF_DAY
from egocue.memory_graph.when.parts import When, Words
from egocue.memory_graph.when.spelling import WEEKDAY

_UNITS = {
    r"s|secs?|seconds?": (1, "seconds"),
    r"m|mins?|minutes?": (1, "minutes"),
    r"h|hrs?|hours?": (1, "hours"),
    r"d|days?": (1, "days"),
    r"w|wks?|weeks?": (1, "weeks"),
    r"fortnights?": (2, "weeks"),
    r"mos?|mths?|months?": (1, "months"),
    r"quarters?": (3, "months"),
    r"yrs?|years?": (1, "years"),
}
_ADVERBS: dict[str, tuple[int, Unit]] = {
    r"half[ -]hourly": (30, "minutes"),
    r"hourly|on the hour": (1, "hours"),
    r"fortnightly|bi-?weekly": (2, "weeks"),
    r"(?:semi|bi)[ -]?annual(?:ly)?|half[ -]yearly|twice (?:a year|yearly)": (6, "months"),
    r"bi-?monthly": (2, "months"),
    r"daily|nightly": (1, "days"),
    r"weekly": (1, "weeks"),
    r"monthly": (1, "months"),
    r"quarterly": (3, "months"),
    r"yearly|annual(?:ly)?": (1, "years"),
}
_FRACTIONS = {
    r"3 quarters of an hour": "45 minutes",
    r"(?:a )?quarter(?: of an|-)? ?hour": "15 minutes",
    r"(\d+) and a half": r"\1.5",
    r"an? (\w+) and a half": r"1.5 \1",
    r"(\d+) (\w+) and a half": r"\1.5 \2",
    r"(?:a )?half(?: an|-| a)? ?(hour|minute|day|year)": r"0.5 \1",
    r"(?:a )?couple(?: of)?": "2",
    r"(?:an?|another) (?=sec|min|h[or]|day|week\b|fortnight|month|year)": "1 ",
}
_SMALLER = {"years": 12, "months": 30, "weeks": 7, "days": 24, "hours": 60, "minutes": 60}
_NEXT_UNIT = {"years": "months", "months": "days", "weeks": "days", "days": "hours", "hours": "minutes"}

_UNIT = "|".join(_UNITS)
_WORD_UNIT = rf"(?![a-z]\b)(?:{_UNIT})"
_AMOUNT = rf"(?<![:.\d])(\d{{1,4}}(?:\.\d+)?)(?: more| further| extra)?[ -]?({_UNIT})(?![a-z])"
_EVERY = r"(?:every|each|all)(?: single)?"


def read_recurrence(words: Words, when: When) -> None:
    when.on_the_hour = words.has("on the hour")
    if words.has("nightly"):
        when.part = "night"
    if match := words.take(rf"(?:([1-4])th|last) (?={WEEKDAY} (?:of|in) )(\w+) (?:of|in) (?:{_EVERY}|the) month"):
        when.every, when.unit, when.nth = 1, "months", int(match[1] or LAST)
        words.left += f" {match[2]}"
    elif adverb := next((period for pattern, period in _ADVERBS.items() if words.take(pattern)), None):
        when.every, when.unit = adverb
    elif match := words.take(rf"(?:twice|thrice|\d+ times) (?:an?|per|{_EVERY}) ({_WORD_UNIT})"):
        when.every, when.unit = 1, "weeks" if match[1].startswith("w") else "days"
        when.doubt = "" if words.has(rf"and|{WEEKDAY}") else "At which times?"
    else:
        words.left = _with_decimals(re.sub(r"\bonce (?:an?|per|every)\b", "every", words.left))
        count = r"(?: ?(?P<count>[1-9]\d{0,3}(?:\.5)?|0\.5)(?:th(?= \w+day| week| month))?| (?P<other>other))?"
        if match := words.take(rf"{_EVERY}{count} ?(?P<unit>{_UNIT})"):
            _set_period(when, float(match["count"] or (2 if match["other"] else 1)), match["unit"])
        elif match := re.search(rf"\b{_EVERY}{count} (?={WEEKDAY}\b|week|work|school|{PART_OF_DAY})", words.left):
            weekly = words.has(rf"{WEEKDAY}|week\w+|work\w*|school")
            _set_period(when, float(match["count"] or (2 if match["other"] else 1)), "week" if weekly else "day")
            words.left = words.left.replace(match[0], " ", 1)
        elif words.has(r"(?:mon|tues|wednes|thurs|fri|satur|sun|week|work|school )days|weekends|week ?nights"):
            when.every, when.unit = 1, "weeks"
        elif words.has(f"{PART_OF_DAY}s"):
            when.every, when.unit = 1, "weeks" if words.has(rf"{WEEKDAY}|week\w+|school") else "days"
        elif words.take(_EVERY):
            when.every, when.unit = 1, "months" if re.fullmatch(r"\W*(?:the )?\d+th\b\W*", words.left) else "years"


def read_offset(words: Words, when: When) -> None:
    # "12 minutes to 2" becomes "12 of 2", as "12 to 2" would be a range.
    to_the_hour = r"\b([0-5]?\d) ?min(?:ute)?s? (?:(past|after)|to|till?)(?= \d\d?\b(?![:.]))"
    words.left = re.sub(to_the_hour, lambda match: f"{match[1]:0>2} {'past' if match[2] else 'of'}", words.left)
    words.left = _with_decimals(words.left)
    if words.take(rf"(?:a few|several|some) (?:more )?{_WORD_UNIT}|a (?:bit|while)"):
        when.doubt = "In how long, exactly?"
        return
    # "17h" and "17h30" are times of day, unless an "in" says otherwise, and always in "in two days at 17h".
    on_the_clock = rf"(\bat|\d ?(?:{_UNIT}) (?:before|after)) (\d\d?)h(\d\d)?\b"
    words.left = re.sub(on_the_clock, lambda match: f"{match[1]} {match[2]}:{match[3] or '00'} h", words.left)
    if words.has(r"\d\d?h(?:\d\d)?") and not words.has("in|for|after|later|earlier"):
        return
    words.left = re.sub(r"\b(\d\d?)h ?(\d\d)\b(?! ?m)", r"\1h \2m", words.left)
    words.left = re.sub(r"(?<=\d)([hd])(?=\d)", r"\1 ", words.left)
    words.left = re.sub(
        r"^(?:in another|in|another) (\d{1,3})(?: more)?\W*$|^(\d+) more$", r"in \1\2 minutes", words.left
    )
    shift = words.take(r"later|longer|earlier|sooner|forward|back|by(?= \d)") if words.has(_AMOUNT) else None
    while match := words.take(_AMOUNT):
        when.offset = (when.offset or relativedelta()) + _length(float(match[1]), match[2])
        when.is_elapsed |= _in_whole_units(float(match[1]), match[2])[1] in ("hours", "minutes", "seconds")
    if when.offset is not None:
        when.is_shift = bool(shift)
        if (shift and shift[0] in ("earlier", "sooner", "forward")) or words.take(r"before|ago|earlier|ahead of"):
            when.offset = -when.offset


def _with_decimals(text: str) -> str:
    for fraction, decimal in _FRACTIONS.items():
        text = re.sub(rf"\b{fraction}", decimal, text)
    return text


def _in_whole_units(count: float, name: str) -> tuple[int, str]:
    size, unit = next(meaning for pattern, meaning in _UNITS.items() if re.fullmatch(pattern, name))
    count *= size
    while count % 1 and unit in _SMALLER:
        count, unit = round(count * _SMALLER[unit], 6), _NEXT_UNIT.get(unit, "seconds")
    return round(count), unit


def _length(count: float, name: str) -> relativedelta:
    number, unit = _in_whole_units(count, name)
    return relativedelta(**{unit: number})  # type: ignore[arg-type]


def _set_period(when: When, count: float, name: str) -> None:
    every, unit = _in_whole_units(count, name)
    if unit == "seconds" or every > 10_000:
        when.doubt = "I cannot repeat a reminder at that interval. How often?"
    else:
        when.every, when.unit = every, cast(Unit, unit)
