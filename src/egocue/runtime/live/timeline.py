"""The time of a live source. Its seconds run steadily, whatever the system's clock does."""

import math
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from egocue.core import limits
from egocue.core.errors import InputError

JUMP = timedelta(seconds=2)
UNSET = timedelta(days=1)
"""A clock that is this far behind a time that has been has not been set since the machine started."""


def steady_seconds() -> float:
    """They run on while a laptop sleeps, which those of Linux's monotonic clock do not."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) if hasattr(time, "CLOCK_BOOTTIME") else time.monotonic()


def system_time() -> datetime:
    return datetime.now(UTC)


class Timeline:
    """It follows the system's clock, unless it has a `start` or is given dates. `has_been` is a time that is past."""

    def __init__(
        self,
        start: datetime | None,
        has_been: datetime | None = None,
        steady: Callable[[], float] = steady_seconds,
        system: Callable[[], datetime] = system_time,
    ) -> None:
        self._steady, self._system = steady, system
        self._zero, self._system_origin = steady(), system()
        self._follows_system = start is None
        self.is_guessed = bool(not start and has_been and has_been - self._system_origin > UNSET)
        self._origin = has_been if has_been and self.is_guessed else start or self._system_origin
        self._ahead = 0.0
        self._last_stamp: tuple[float, float] | None = None

    def t(self) -> float:
        return self._steady() - self._zero + self._ahead

    def time_of(self, t: float) -> datetime:
        return self._origin + timedelta(seconds=t)

    def stamp(self, given: float | datetime | None) -> float:
        """The second at which a frame was taken. Between frames, time runs on from the last one's."""
        if given is None:
            return self.t()
        seconds = given.timestamp() if isinstance(given, datetime) else given
        if not math.isfinite(seconds):
            raise InputError(f"A frame's time must be a number of seconds or a datetime, not {given}.")
        t = self.t()
        if self._last_stamp:
            last_seconds, last_t = self._last_stamp
            # Otherwise the host's clock has started again, or been set.
            is_steady = 0 <= seconds - last_seconds < limits.SOURCE_SECONDS
            t = last_t + seconds - last_seconds if is_steady else t
        self._last_stamp, self._ahead = (seconds, t), self._ahead + t - self.t()
        if isinstance(given, datetime):
            self._origin, self._follows_system = given - timedelta(seconds=t), False
        return t

    def jump(self) -> timedelta:
        """Follows the system's clock if that has been set, and returns by how much."""
        origin = self._system() - timedelta(seconds=self._steady() - self._zero)
        if not self._follows_system or abs(origin - self._system_origin) < JUMP:
            return timedelta()
        by, self._origin, self._system_origin = origin - self._origin, origin, origin
        return by
