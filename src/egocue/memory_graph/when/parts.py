"""What a phrase says of a time, before anything is worked out from it."""

import re
from dataclasses import dataclass
from datetime import date, tzinfo

from dateutil.relativedelta import relativedelta

from egocue.core.clocks import Unit


class UnclearTimeError(Exception):
    """The time is impossible or ambiguous. The message is the question to ask."""


@dataclass(frozen=True, slots=True)
class Hour:
    hour: int
    minute: int = 0
    second: int = 0
    is_open: bool = False
    """It could be before or after noon."""
    in_figures: bool = False
    """It was written as on a timetable, such as 7:30."""


@dataclass(slots=True)
class When:
    """What the phrase leaves out stays empty."""

    every: int = 0
    unit: Unit = "days"
    on_the_hour: bool = False
    weekdays: tuple[int, ...] = ()
    nth: int = 0
    week: int | None = None
    """How many weeks from this one."""
    year: int = 0
    month: int = 0
    day: int = 0
    offset: relativedelta | None = None
    is_elapsed: bool = False
    """The offset was given in hours or less, so "in 24 hours" is not "tomorrow"."""
    is_shift: bool = False
    """The offset counts from the time that the reminder had: "an hour later"."""
    hours: tuple[Hour, ...] = ()
    part: str = ""
    """The part of the day."""
    zone: tzinfo | None = None
    doubt: str = ""
    """A question about the day, where that cannot be used as it stands."""
    fault: str = ""
    """The same for the time of day."""

    @property
    def has_day(self) -> bool:
        return bool(self.weekdays or self.month or self.day or self.doubt) or self.week is not None

    @property
    def has_time(self) -> bool:
        return bool(self.hours or self.part or self.fault)

    def __bool__(self) -> bool:
        return self.has_day or self.has_time or bool(self.every) or self.offset is not None

    def set_date(self, day: date) -> None:
        self.year, self.month, self.day = day.year, day.month, day.day


class Words:
    """A phrase from which each reader takes out what it has understood."""

    def __init__(self, text: str) -> None:
        self.left = text

    def take(self, pattern: str) -> re.Match[str] | None:
        match = re.search(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", self.left)
        if match:
            self.left = f"{self.left[: match.start()]} | {self.left[match.end() :]}"
        return match

    def has(self, pattern: str) -> bool:
        return bool(re.search(rf"\b(?:{pattern})\b", self.left))
