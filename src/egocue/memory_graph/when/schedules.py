"""Reads the hours and days in a phrase such as "after half past three on weekdays".

The note reader finds the phrase, so this never has to tell a condition from a date in a story.
"""

import re
from datetime import date

from egocue.core.memories import Schedule
from egocue.core.relative_days import relative_days
from egocue.memory_graph.when.hours import read_hours
from egocue.memory_graph.when.spelling import weekdays_in, without_shorthand

_EXCEPT = r"\b(?:except|but|apart from|other than|outside|unless)\b"


def read_schedule(phrase: str, written: date, *, lapses: bool, exempt: bool = False) -> Schedule | None:
    """None if the phrase names no hours or days. Unless the note `lapses`, "tomorrow" holds from then on.

    With `exempt`, the phrase names the times at which the note does not hold.
    """
    text, phrase = without_shorthand(phrase), f"other than {phrase}" if exempt else phrase
    if exception := re.search(_EXCEPT, text):
        before, text = text[: exception.start()], text[exception.end() :]
        if weekdays_in(text) and not read_hours(text) and (read_hours(before) or weekdays_in(before)):
            left = set(weekdays_in(before) or range(7)).difference(weekdays_in(text))
            return Schedule(phrase, tuple(sorted(left)), read_hours(before), exempt=exempt)
        exempt = not exempt
    day = next((found.day.isoformat() for found in relative_days(text, written) if found.day >= written), "")
    days, minutes = weekdays_in(text), read_hours(text)
    if not (days or minutes or day):
        return None
    # "Evenings and weekends" are two occasions, where "Monday and Friday evenings" are one.
    first, *rest = re.split(r"\b(?:and|or)\b|&", text)
    either = bool(rest and days and read_hours(first) and not weekdays_in(first) and not read_hours(rest[-1]))
    return Schedule(phrase, days, minutes, day, day if lapses else "", either, exempt)
