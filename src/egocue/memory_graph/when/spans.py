"""A stretch of the past in words, to the second: "the last ten minutes", "yesterday afternoon"."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from egocue.core.errors import InputError
from egocue.core.times import to_utc
from egocue.memory_graph.when.past import periods
from egocue.memory_graph.when.spelling import with_digits

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MONTHS = {"month": 1, "year": 12}
_UNIT = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?|months?|years?"
_LAST = re.compile(rf"(?P<lead>(?:the )?(?:last|past) )?(?P<count>\d{{1,4}}(?:\.\d+)?)? ?(?P<unit>{_UNIT})")
_FRACTIONS = {r"half(?: an|-| )? ?hour": "30 minutes", r"(?:a )?quarter(?: of an|-| )? ?hour": "15 minutes"}
_EARLIEST = datetime(1900, 1, 1, tzinfo=UTC)
_PARTS = {"morning": (4, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 28)}
_EXAMPLES = '"the last ten minutes", "this morning", "yesterday" or "3 May"'


def read_span(words: str, now: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """Its first and last moments. What is erased by it is gone, so words that are left over are an error."""
    text = " ".join(words.lower().split()).strip(".")
    if start := _start_of_last(text, now):
        return max(start, _EARLIEST), now
    local = now.astimezone(zone)
    is_still_on = text in ("tonight", "this night", "this evening") and local.hour < _PARTS["morning"][0]
    found = periods(text, local.date() - timedelta(days=is_still_on))
    rest = text.replace(found[0].words, "", 1).strip() if len(found) == 1 else text
    # "Just now" is read as today, which is far more than it means here.
    if len(found) != 1 or rest not in ("", "on", "the", "on the") or text == "just now":
        raise InputError(f"Cannot read {words[:60]!r} as a stretch of time; try {_EXAMPLES}, or give its two ends.")
    first_hour, last_hour = next((hours for part, hours in _PARTS.items() if text.endswith(part)), (0, 24))
    return _at(found[0].first, first_hour, zone), _at(found[0].last, last_hour, zone) - timedelta(microseconds=1)


def _start_of_last(text: str, now: datetime) -> datetime | None:
    for fraction, minutes in _FRACTIONS.items():
        text = re.sub(fraction, minutes, text)
    match = _LAST.fullmatch(with_digits(re.sub(r"\bsecond\b", "sec", text)))
    # "Last week" is one of the calendar's, where "the last week" ends now.
    if not match or not (match["count"] or match["lead"]) or text in ("last week", "last month", "last year"):
        return None
    count, unit = float(match["count"] or 1), match["unit"].removesuffix("s") or "s"
    try:
        if unit in _MONTHS:
            return now - relativedelta(months=int(match["count"] or 1) * _MONTHS[unit])
        return now - timedelta(seconds=count * _SECONDS[unit[0]])
    except (ValueError, OverflowError):  # Part of a month, or a time before the year 1.
        return None


def _at(day: date, hour: int, zone: tzinfo) -> datetime:
    return to_utc(datetime.combine(day, time()) + timedelta(hours=hour), zone)
