"""A time on the clock, and its recurrence."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Literal

from dateutil import rrule, tz

Unit = Literal["minutes", "hours", "days", "weeks", "months", "years"]

LAST = -1
_FREQUENCIES: dict[str, Literal[0, 1, 2, 3]] = {
    "days": rrule.DAILY,
    "weeks": rrule.WEEKLY,
    "months": rrule.MONTHLY,
    "years": rrule.YEARLY,
}


@dataclass(frozen=True, slots=True)
class Clock:
    """A `first` without an offset is a reading of the wearer's clock, which daylight saving does not move.

    One with an offset is an instant, as "in two hours" is. Recurrences in minutes or hours count elapsed time.
    """

    first: datetime
    every: int = 0
    """The number of units between occurrences. Zero means once."""
    unit: Unit = "days"
    weekdays: tuple[int, ...] = ()
    nth: int = 0
    """Which of these weekdays in the month, or `LAST`."""
    monthday: int = 0
    """A month that is too short for it takes its last day."""

    def __post_init__(self) -> None:
        weekdays_exist = all(0 <= day <= 6 for day in self.weekdays) and LAST <= self.nth <= 4
        if not (weekdays_exist and 0 <= self.every <= 10_000 and 0 <= self.monthday <= 31 and self.first.year < 3000):
            raise ValueError("no such time or recurrence")

    def after(self, moment: datetime, zone: tzinfo) -> Iterator[datetime]:
        """The occurrences after a moment, in UTC."""
        first = instant(self.first, zone)
        if not self.every:
            return iter([first] if first > moment else [])
        if self.unit in ("minutes", "hours"):
            step = timedelta(**{self.unit: self.every})
            return (first + step * n for n in itertools.count(max(0, (moment - first) // step + 1)))
        readings = self._rule().xafter(moment.astimezone(zone).replace(tzinfo=None) - timedelta(hours=3))
        return (time for reading in readings if (time := instant(reading, zone)) > moment)

    def _rule(self) -> rrule.rrule:
        by_date = self.monthday and self.unit in ("months", "years")
        return rrule.rrule(
            _FREQUENCIES[self.unit],
            self.first.replace(tzinfo=None),
            self.every,
            bymonth=self.first.month if self.unit == "years" else None,
            byweekday=[rrule.weekday(day, self.nth or None) for day in self.weekdays] or None,
            bymonthday=range(min(28, self.monthday), self.monthday + 1) if by_date else None,
            bysetpos=LAST if by_date else None,
        )


def instant(reading: datetime, zone: tzinfo) -> datetime:
    """A reading that the clocks skip comes an hour later, and one that they repeat comes the first time."""
    return (reading if reading.tzinfo else tz.resolve_imaginary(reading.replace(tzinfo=zone))).astimezone(UTC)
