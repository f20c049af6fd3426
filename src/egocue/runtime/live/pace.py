"""How fast a live source is being watched, and how fast this machine can afford to."""

from collections import deque
from dataclasses import dataclass
from statistics import median

from egocue.core.decisions import Hint

DUTY = 0.6
"""The share of the time that frames may take. The rest is for decoding, captions and speech."""
RATE_SECONDS = 10.0
_COSTS = 5


@dataclass(frozen=True, slots=True)
class Status:
    rate: float
    """Frames looked at each second, lately."""
    lag: float
    """The seconds from the last such frame's arrival to the decision on it."""
    hint: Hint | None
    """The last one."""


class Pace:
    def __init__(self, wanted: float) -> None:
        self._wanted = wanted
        self._costs = deque[float](maxlen=_COSTS)
        self._looks: tuple[float, ...] = ()
        self._first: float | None = None
        self.lag = 0.0

    def record(self, arrived: float, began: float, ended: float) -> None:
        self._costs.append(ended - began)
        self._looks = (*(time for time in self._looks if time > ended - RATE_SECONDS), ended)
        self._first, self.lag = self._first or ended, ended - arrived

    @property
    def affordable(self) -> float:
        """Frames a second. One slow frame, such as the first, does not lower it."""
        return self._wanted if len(self._costs) < 3 else min(self._wanted, DUTY / max(median(self._costs), 1e-6))

    def rate(self, now: float) -> float:
        if self._first is None:
            return 0.0
        since = max(self._first, now - RATE_SECONDS)
        return sum(time > since for time in self._looks) / max(now - since, 1.0)
