"""The stretches of days that a question or a recollection names: "on 3 May", "in June 2025", "last week"."""

import calendar
import re
from contextlib import suppress
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from egocue.core.program import Period
from egocue.core.relative_days import NUMBERS, PART_OF_A_NUMBER, relative_days
from egocue.memory_graph.when.spelling import MONTH, month_number

_DAY, _YEAR = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?", r"(?P<year>(?:19|20)\d\d)"
_MONTH = rf"(?P<month>{MONTH})\b\.?"
# Alone, "may" and "march" are verbs and 2000 is an amount.
_WITHIN = r"(?:in|during|of|last|early|late|mid)[ -]"
_DATES = [
    re.compile(rf"\b(?a:{pattern})(?!\w)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"{_DAY} ?(?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} (?:the )?{_DAY}(?:(?:, ?| ){_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"{_WITHIN}{_MONTH}",
        rf"{_WITHIN}{_YEAR}",
    )
]
_RELATIVE = re.compile(
    rf"\b(?a:(?P<which>last|this|next) (?P<unit>weekend|week|month|year)"
    rf"|(?P<larger>\d*{PART_OF_A_NUMBER})?(?P<count>\d\d?|a|{'|'.join(NUMBERS)}) (?P<units>month|year)s? ago)\b",
    re.IGNORECASE,
)
_OFFSETS = {"last": -1, "this": 0, "next": 1, "a": -1} | {word: -count for count, word in enumerate(NUMBERS, 1)}


def days(text: str, today: date) -> list[Period]:
    return [Period(text[found.start : found.end], found.day, found.day) for found in relative_days(text, today)]


def periods(text: str, today: date) -> list[Period]:
    """In the order of the text. Where two overlap, the fuller form counts."""
    found = {range(day.start, day.end): (day.day, day.day) for day in relative_days(text, today)}
    for pattern in (*_DATES, _RELATIVE):
        for match in pattern.finditer(text):
            if match.groupdict().get("larger"):
                continue
            if all(match.end() <= taken.start or taken.stop <= match.start() for taken in found):
                with suppress(ValueError, OverflowError):  # No such date.
                    found[range(*match.span())] = (_relative if pattern is _RELATIVE else _dated)(match, today)
    return [Period(text[at.start : at.stop], *found[at]) for at in sorted(found, key=lambda at: at.start)]


def _dated(match: re.Match[str], today: date) -> tuple[date, date]:
    year, month, day = (match.groupdict().get(part) for part in ("year", "month", "day"))
    if not month:
        return _whole("year", date(int(year or 0), 1, 1))
    number, of_month = int(month) if month.isdigit() else month_number(month.lower()), int(day or 1)
    latest = today.year - ((number, of_month) > (today.month, today.day))
    while (number, of_month) == (2, 29) and not calendar.isleap(latest):
        latest -= 1
    first = date(int(year or latest), number, of_month)
    return (first, first) if day else _whole("month", first)


def _relative(match: re.Match[str], today: date) -> tuple[date, date]:
    which, unit = (match["which"] or match["count"]).lower(), (match["unit"] or match["units"]).lower()
    offset = -int(which) if which.isdigit() else _OFFSETS[which]
    step = {"month": relativedelta(months=1), "year": relativedelta(years=1)}.get(unit, relativedelta(weeks=1))
    return _whole(unit, today + step * offset)


def _whole(unit: str, day: date) -> tuple[date, date]:
    if unit == "year":
        return day.replace(month=1, day=1), day.replace(month=12, day=31)
    if unit == "month":
        return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
    sunday = day + timedelta(6 - day.weekday())
    return sunday - timedelta(1 if unit == "weekend" else 6), sunday
