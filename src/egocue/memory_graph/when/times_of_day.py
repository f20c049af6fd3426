"""Reads times of day, such as "quarter to five" and "19:30", and parts of the day."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from egocue.memory_graph.when.parts import Hour, UnclearTimeError, When, Words

PARTS = {
    "early morning": (r"early(?: \|| in the)* mornings?|dawn", 7),
    "morning": (r"mornings?|am", 9),
    "lunchtime": (r"lunch ?times?", 12),
    "afternoon": (r"afternoons?|pm", 15),
    "evening": (r"evenings?|(?:tea|dinner|supper) ?times?", 18),
    "night": (r"(?:to|week)?nights?", 20),
}
"""The words for each part of the day, and the hour that it stands for where none is named."""

_ZONES = {
    r"utc|gmt|zulu": "UTC",
    r"bst|(?:uk|london) time": "Europe/London",
    r"ces?t": "Europe/Paris",
    r"e[sd]?t|eastern": "America/New_York",
    r"c[sd]?t|central": "America/Chicago",
    r"m[sd]?t|mountain": "America/Denver",
    r"p[sd]?t|pacific": "America/Los_Angeles",
}
_HALF = r"(?: ?o'? ?clock| ?h(?:rs)?)?(?: (?P<half>[ap])m)?"
_FORMS = (
    rf"(?P<gap>half|quarter|[0-5]?\d) (?P<way>past|after|to|till?|before|of) (?P<hour>\d\d?)(?![:.]\d){_HALF}",
    rf"(?P<gap>half) (?P<hour>\d\d?){_HALF}",
    rf"(?P<hour>\d\d?) ?(?P<mark>[:.h]) ?(?P<minute>\d\d)(?::(?P<second>\d\d))?{_HALF}",
    rf"(?P<hour>\d\d?)(?P<mark>)(?P<minute>\d\d){_HALF}",
    rf"(?P<hour>\d\d?)[ -](?P<minute>[0-5]\d){_HALF}",
    rf"(?P<hour>\d\d?){_HALF}",
)


def read_time_of_day(words: Words, when: When, *, ends_day: bool) -> None:
    when.zone = _zone(words)
    words.left = re.sub(r"\b(?:12(?::00)? (?:o'clock )?)?noon\b", "12 pm", words.left)
    words.left = re.sub(r"\b(?:12(?::00)? (?:o'clock )?)?midnight\b", "24", words.left)
    # Of a range, the reminder comes at the start.
    words.left = re.sub(r"\b((?:between|from) [\d:.]+(?: [ap]m)?) (?:and|to|until|till?|-) [\d:.]+", r"\1", words.left)
    words.left = re.sub(r"\b([1-46-9]|1[12]|[\d:.]+ [ap]m|\d+:\d\d) (?:to|till?|until) [\d:.]+", r"\1", words.left)
    matches = []
    for form in _FORMS:
        while match := words.take(form):
            matches.append(match)
    when.hours = tuple(sorted(map(_hour, matches), key=lambda hour: hour.hour))
    when.part = next((part for part, (pattern, _) in PARTS.items() if words.has(pattern)), when.part)
    if not when.hours and words.has("mornings?") and words.has("evenings?|nights?"):
        when.hours = (Hour(PARTS["morning"][1]), Hour(PARTS["night" if words.has("nights?") else "evening"][1]))
    if ends_day and not when.has_time:
        when.hours = (Hour(23, 59, 59),)


def _zone(words: Words) -> tzinfo | None:
    if match := words.take(r"(?:utc|gmt) ?([+-])([01]?\d)(?::?([0-5]\d))?"):
        return timezone(int(f"{match[1]}1") * timedelta(hours=int(match[2]), minutes=int(match[3] or 0)))
    return next((ZoneInfo(zone) for pattern, zone in _ZONES.items() if words.take(pattern)), None)


def _hour(match: re.Match[str]) -> Hour:
    found = match.groupdict()
    hour, minute, second = (int(found.get(name) or 0) for name in ("hour", "minute", "second"))
    contradicts = (found["half"] == "a" and hour > 12) or (found["half"] == "p" and hour == 0)
    if hour > 24 or minute > 59 or second > 59 or (hour == 24 and minute) or contradicts:
        raise UnclearTimeError(f"There is no such time as {match[0]}. At what time?")
    is_open = not found["half"] and 0 < hour <= 12 and not found["hour"].startswith("0") and "h" not in match[0][-3:]
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "p")
    if gap := found.get("gap"):
        minutes = {"half": 30, "quarter": 15}.get(gap) or int(gap)
        forward = found.get("way") in (None, "past", "after")
        hour, minute = divmod(((hour or 24) * 60 + (minutes if forward else -minutes)) % 1440, 60)
    return Hour(hour, minute, second, is_open, found.get("mark") is not None)
