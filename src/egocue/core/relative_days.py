"""Words such as "yesterday", which mean a day only beside the day on which they were written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
PART_OF_DAY = "(?:morning|afternoon|evening|night)"
PART_OF_A_NUMBER = (
    r"(?:\d[.,/]|(?:half|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:hundred|thousand)(?:[ ]and)?)[ -])"
)
"""What makes the count after it the end of another number: "1.5 weeks ago" is not "5 weeks ago"."""

# Without (?a:), a Turkish dotless i would pass for an i, and then be found in no table.
_PATTERN = re.compile(
    rf"""\b(?a:(?P<minus2>(?:the\ )?day\ before\ yesterday)
    |(?P<plus2>(?:the\ )?day\ after\ tomorrow)
    |(?P<minus1>yesterday(?:\ {PART_OF_DAY})?|last\ night)
    |(?P<plus1>tomorrow(?:\ {PART_OF_DAY})?)
    |(?P<plus0>(?:earlier\ )?(?:today|tonight|this\ {PART_OF_DAY})|just\ now)
    |(?P<larger>\d*{PART_OF_A_NUMBER})?(?P<count>\d{{1,3}}|a|{"|".join(NUMBERS)})\ (?P<unit>day|week)s?\ ago
    |last\ (?P<weekday>{"|".join(WEEKDAYS)}))\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class RelativeDay:
    start: int
    end: int
    day: date


def relative_days(text: str, written: date) -> Iterator[RelativeDay]:
    for match in _PATTERN.finditer(text):
        if match["larger"]:
            continue
        if match["count"]:
            count = match["count"].lower().replace("a", "1")
            offset = -(int(count) if count.isdigit() else NUMBERS.index(count) + 1)
            offset *= 7 if match["unit"].lower() == "week" else 1
        elif match["weekday"]:
            offset = -((written.weekday() - WEEKDAYS.index(match["weekday"].lower())) % 7 or 7)
        else:
            offset = int(str(match.lastgroup).replace("minus", "-").replace("plus", ""))
        yield RelativeDay(*match.span(), written + timedelta(offset))


def day_meant(text: str, written: date) -> date:
    """The first day that the text names, or else the day on which it was written."""
    return next((found.day for found in relative_days(text, written)), written)
