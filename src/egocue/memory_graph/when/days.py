"""Reads which day is meant: dates, weekdays, "tomorrow", and feasts."""

import calendar
import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.easter import easter
from dateutil.relativedelta import MO, TH, relativedelta

from egocue.core.clocks import LAST
from egocue.core.times import DateOrder
from egocue.memory_graph.when.parts import When, Words
from egocue.memory_graph.when.spelling import MONTH, WEEKDAY, month_number, weekday_number, weekdays_in

_NEAR = {
    r"(?:the )?day after tomorrow": 2,
    r"tomorrow(?:'s)?": 1,
    r"today|this(?= (?:early |late )?(?:morning|afternoon|evening|noon|lunch))|(?<=end of )(?:the )?day": 0,
    r"yesterday|last(?= night)": -1,
}
_FEASTS: dict[str, Callable[[int], date]] = {
    r"(?:christmas|xmas) eve(?:ning)?": lambda year: date(year, 12, 24),
    r"christmas|xmas": lambda year: date(year, 12, 25),
    r"boxing day": lambda year: date(year, 12, 26),
    r"new year'?s? eve|nye": lambda year: date(year, 12, 31),
    r"new year'?s?": lambda year: date(year, 1, 1),
    r"valentine'?s?": lambda year: date(year, 2, 14),
    r"(?:saint|st\.?) patrick'?s?": lambda year: date(year, 3, 17),
    r"april fools?'?s?": lambda year: date(year, 4, 1),
    r"may day": lambda year: date(year, 5, 1),
    r"hallowe'?en": lambda year: date(year, 10, 31),
    r"good friday": lambda year: easter(year) - timedelta(2),
    r"easter monday": lambda year: easter(year) + timedelta(1),
    r"easter(?: sunday)?": easter,
    # These are the days of the United States, which the names mostly mean. `tell` prints the date.
    r"independence day": lambda year: date(year, 7, 4),
    r"memorial day": lambda year: date(year, 5, 31) + relativedelta(weekday=MO(-1)),
    r"labor day": lambda year: date(year, 9, 1) + relativedelta(weekday=MO(1)),
    r"thanksgiving": lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)),
    r"black friday": lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)) + timedelta(1),
}
_YEAR = r"(?:19|2[01])\d\d(?![:.]?\d| ?[ap]m)"
_NO_HOUR = r"(?![:.]\d\d\b(?<!\.20)| ?[ap]m| ?o'?clock| ?h\b)"
_GAP = r"(?:[ ,./-]{0,3}|[ ,]+(?:day )?(?:of|the|in) )"
_NEXT = r"(?:next|following)"
_OF_A_MONTH = rf"(?= of (?:the |this |next |every |each )?(?:month|\||{MONTH}))"


def read_day(words: Words, when: When, today: date, order: DateOrder | None) -> None:
    _read_feast(words, when, today)
    _read_figures(words, when, order)
    _read_month(words, when, today)
    if words.has("tonight"):
        when.set_date(today)
    for pattern, days in _NEAR.items():
        if words.take(pattern) and not when.month:
            when.set_date(today + timedelta(days))
            when.offset = relativedelta(weeks=1) if words.take("week") else when.offset
    _read_number_after_weekday(words, when, today)
    _read_weekday(words, when)


def _read_feast(words: Words, when: When, today: date) -> None:
    for pattern, date_in in _FEASTS.items():
        if match := words.take(rf"(?:{pattern})(?: day)?(?:,? (?:of |in )?({_YEAR}))?"):
            year = today.year + bool(date_in(today.year) < today or words.take("next year"))
            when.set_date(date_in(int(match[1] or year)))
            return


def _read_figures(words: Words, when: When, order: DateOrder | None) -> None:
    if match := words.take(rf"({_YEAR}|20\d\d(?=\.))([./ -])(\d\d?)\2(\d\d?)|(20\d\d)([01]\d)([0-3]\d)"):
        when.year, when.month, when.day = (int(part) for part in match.groups() if part and part.isdigit())
        return
    # Two numbers with a dot between them are a time of day, unless an "on" or a closing dot makes them a date.
    match = (
        words.take(r"(?<![:.])(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!:)")
        or words.take(r"(?<!:)(\d\d?)(/)(\d\d?)()")
        or words.take(r"(?<=on )(\d\d?)([.-])(\d\d?)()(?! [ap]m)")
    )
    if not match:
        return
    first, second, year = int(match[1]), int(match[3]), int(match[4] or 0)
    when.year = year + 2000 if 0 < year < 100 else year
    if max(first, second) > 12 or first == second:
        order = "dmy" if first > 12 else "mdy"
    elif match[2] == "." and not order:
        order = "dmy"
    when.day, when.month = (first, second) if order == "dmy" else (second, first)
    if not (first and second):
        when.doubt = f"There is no such date as {match[0]}. On which day?"
    elif order is None:
        one, other = f"{first} {calendar.month_name[second]}", f"{second} {calendar.month_name[first]}"
        when.doubt = f"Is that {one} or {other}?"


def _read_month(words: Words, when: When, today: date) -> None:
    if when.month:
        return
    day = rf"(?<![:.])(?P<day>\d\d?)(?:th)?{_NO_HOUR}"
    year = rf"(?:{_GAP}(?P<year>{_YEAR}))"
    month = rf"(?P<month>{MONTH})"
    if words.take(rf"(?:last day|end){_OF_A_MONTH}"):
        when.day = LAST
    elif words.take(rf"(?:1th day|start|beginning){_OF_A_MONTH}"):
        when.day = 1
    elif match := words.take(rf"(?:([1-4])th|last)(?= {WEEKDAY} (?:of|in) )"):
        when.nth = int(match[1] or LAST)
    for form in (
        rf"(?P<year>{_YEAR}){_GAP}{day}{_GAP}{month}",
        rf"(?P<year>{_YEAR}){_GAP}{month}{_GAP}{day}",
        rf"{month}{_GAP}(?P<year>{_YEAR})[/-]{day}",
        rf"{day}[/-](?P<year>{_YEAR})[/-]{month}",
        rf"{day}[/-]{month}[/-](?P<year>\d\d)",
        rf"(?<!at ){day}{_GAP}{month}{year}?(?! \d\d?th)",
        rf"{month}{_GAP}{day}{year}?",
        rf"{month}{year}?",
    ):
        if match := words.take(form):
            found = match.groupdict()
            when.month, when.day = month_number(match["month"]), int(found.get("day") or when.day)
            when.year = int(found["year"] or 0) + (2000 if len(found["year"] or "") == 2 else 0)
            break
    if not when.day and (match := words.take(r"(\d\d?)th(?: day)?") or words.take(rf"(?<=the )(\d\d?){_NO_HOUR}")):
        when.day = int(match[1])
    if match := words.take(rf"(?:(this)|{_NEXT}) (month|year)"):
        meant = today + relativedelta(months=0 if match[1] else 1 if match[2] == "month" else 12)
        when.year, when.month = meant.year, meant.month if match[2] == "month" else when.month
        when.doubt = when.doubt or ("" if when.month else "On which day?")


def _read_number_after_weekday(words: Words, when: When, today: date) -> None:
    """In "Monday 21", it is the day of the month if that falls on a Monday soon, and otherwise may be the hour."""
    match = re.search(rf"\b({WEEKDAY}),? (1[3-9]|2\d|3[01])\b{_NO_HOUR}(?![ -]\d)", words.left)
    if not match or when.day or when.every:
        return
    words.left, number = words.left.replace(match[0], match[1], 1), int(match[2])
    soon = (today + timedelta(days) for days in range(62))
    if number > 24 or any((day.weekday(), day.day) == (weekday_number(match[1]), number) for day in soon):
        when.day = number
    else:
        when.fault = f"Is {number} the day of the month or the hour?"


def _read_weekday(words: Words, when: When) -> None:
    weekend = words.has("weekends?") and not words.has(WEEKDAY)
    when.weekdays = weekdays_in(words.left)
    if weekend and when.weekdays == (5, 6) and when.unit == "weeks" and when.every > 1:
        when.weekdays = (5,)
    if words.take(r"(?:the )?week after next") or (when.weekdays and words.take(f"after next(?! {WEEKDAY})")):
        when.week = 2
    elif words.take(rf"{_NEXT} week(?:end)?") or (when.weekdays and words.take(f"{_NEXT}|week")):
        when.week = 1
    elif words.take("this week"):
        when.week = 0
    elif when.weekdays and not when.nth and words.has(rf"last {WEEKDAY}"):
        when.week = -1
    if words.take(r"end of(?: the)?(?: week| \|)") and not when.weekdays and (when.week is not None or not when):
        when.weekdays, when.week = (4,), when.week or 0
    words.left = re.sub(rf"\b{WEEKDAY}\b", "|", words.left)
