"""Reads the hours and days in a phrase such as "after half past three on weekdays".

The note reader finds the phrase, so this never has to tell a condition from a date in a story.
"""

import re
from datetime import date

from egocue.core.memories import Schedule
from egocue.core.relative_days import NUMBERS, WEEKDAYS, relative_days

DAY = 24 * 60
NOON, MORNING = 12 * 60, 5 * 60

Range = tuple[int, int]

# Each has the minutes that it covers, the minute that "before" it ends, and the minute that "after" it starts.
_PARTS: dict[str, tuple[Range, int, int]] = {
    r"breakfast": ((5 * 60, 10 * 60), 8 * 60, 9 * 60),
    r"lunch(?:time)?": ((11 * 60 + 30, 14 * 60 + 30), NOON, 13 * 60),
    r"(?:dinner|supper|tea) ?time|dinner|supper": ((17 * 60, 22 * 60), 18 * 60, 19 * 60),
    r"(?:before )?bed(?:time)?": ((20 * 60, 3 * 60), 22 * 60, 20 * 60),
    r"dawn|sunrise": ((5 * 60, 8 * 60), 6 * 60, 6 * 60),
    r"dusk|sunset|sundown|dark": ((18 * 60, 6 * 60), 18 * 60, 18 * 60),
    r"mornings?|first thing": ((4 * 60, NOON), 6 * 60, NOON),
    r"afternoons?": ((NOON, 18 * 60), NOON, NOON),
    r"evenings?": ((17 * 60, DAY), 17 * 60, 17 * 60),
    r"(?:over|to|week)?nights?": ((18 * 60, 6 * 60), 20 * 60, 20 * 60),
    r"daytime|daylight": ((7 * 60, 18 * 60), 7 * 60, 18 * 60),
}
_WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|nes|ur)?(?:day)?s?\b"
_CLOCK = (
    r"(?:(?P<fraction>half|quarter) (?:(?P<way>past|to) )?)?\b(?P<hour>\d\d?)"
    r"(?:[:.h]?(?P<minute>[0-5]\d)| (?P<thirty>thirty))? ?(?:o.?clock)? ?(?P<half>[ap](?=\.?m\b))?"
)
_BEFORE = r"\b(?:before|until|till?|by|up to)\b"
_AFTER = r"\b(?:after|past|from|since|once|later than)\b"


def read_schedule(phrase: str, written: date, *, lapses: bool) -> Schedule | None:
    """None if the phrase names no hours or days. Unless the note `lapses`, "tomorrow" holds from then on."""
    text = phrase.lower().replace("midday", "12pm").replace("midnight", "12am")
    text = re.sub(r"\bnoon\b", "12pm", text)
    text = re.sub(rf"\b({'|'.join(NUMBERS)})\b", lambda word: str(NUMBERS.index(word[0]) + 1), text)
    day = next((found.day.isoformat() for found in relative_days(phrase, written) if found.day >= written), "")
    days, minutes = _days(text), _minutes(text)
    return Schedule(phrase, days, minutes, day, day if lapses else "") if days or minutes or day else None


def _days(text: str) -> tuple[int, ...]:
    def number(name: str) -> int:
        return [day[:3] for day in WEEKDAYS].index(name)

    days = {number(name) for name in re.findall(_WEEKDAY, text)}
    for first, last in re.findall(rf"{_WEEKDAY} ?(?:to|through|till|until|[\u2013-]) ?{_WEEKDAY}", text):
        days |= {(number(first) + step) % 7 for step in range((number(last) - number(first)) % 7)}
    if "weekend" in text:
        days |= {5, 6}
    if re.search(r"\b(?:week|work|working|school) ?(?:day|night)|\b(?:in|during) the week\b", text):
        days |= set(range(5))
    if days and re.search(r"\b(?:except|but|apart from)\b", text):
        days = set(range(7)) - days
    return tuple(sorted(days))


def _minutes(text: str) -> tuple[Range, ...]:
    parts = sorted(
        (match.start(), part) for pattern, part in _PARTS.items() for match in re.finditer(rf"\b(?:{pattern})\b", text)
    )
    clocks = [match for match in re.finditer(_CLOCK, text) if int(match["hour"]) <= 24]
    if len(clocks) >= 2:
        end = _clock(clocks[1], text, early=7)
        start = _clock(clocks[0], text, early=6)
        if not clocks[0]["half"] and start < NOON and start + NOON < end and clocks[1]["half"] == "p":
            start += NOON
        if not clocks[1]["half"] and end <= start and end < NOON and end + NOON > start:
            end += NOON
        return ((start, end),)
    if clocks:
        lead = text[: clocks[0].start()]
        if re.search(_BEFORE, lead):
            end = _clock(clocks[0], text, early=7)
            return ((MORNING - 60 if end > MORNING else 0, end or DAY),)
        if re.search(_AFTER, lead) or re.search(r"\bon(?:wards?)?$", text):
            return ((_clock(clocks[0], text, early=12), MORNING),)
        start = _clock(clocks[0], text, early=7)
        return ((start, (start + 120) % DAY),)
    if len(parts) == 2 and re.search(r"\b(?:from|between|to|until|till)\b", text):
        return ((parts[0][1][1], parts[1][1][1]),)
    ranges = []
    for position, (span, before, after) in parts:
        lead = text[:position].split(" and ")[-1]
        if re.search(_BEFORE, lead):
            span = (MORNING - 60, before)
        elif re.search(_AFTER, lead):
            span = (after, MORNING)
        ranges.append(span)
    return tuple(ranges)


def _clock(match: re.Match[str], text: str, early: int) -> int:
    """Minutes into the day. With nothing else to go by, an hour below `early` is taken for afternoon or evening."""
    hour, minute = int(match["hour"]), int(match["minute"] or (30 if match["thirty"] else 0))
    if match["fraction"]:
        minute = (30 if match["fraction"] == "half" else 15) * (-1 if match["way"] == "to" else 1)
    if hour <= 12 and not match["hour"].startswith("0"):
        part = r"morning|afternoon|evening|night"
        said = re.search(part, text[match.end() :]) or re.search(part, text)
        afternoon = said[0] != "morning" if said else hour < early or hour == 12
        hour = hour % 12 + 12 * (match["half"] == "p" if match["half"] else afternoon)
    return (hour * 60 + minute) % DAY
