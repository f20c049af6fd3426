"""Faults that may pass, such as a full disk: each is told once, and what they kept from the store is tried again."""

import logging
import time
from collections import deque
from collections.abc import Callable

from egocue.core.errors import EgocueError
from egocue.store.failures import NoRoomError

log = logging.getLogger(__name__)

CALM_SECONDS = 600.0
"""A fault that comes back after so long is told again."""
WAITING = 1000


class Troubles:
    def __init__(self) -> None:
        self._last_met: dict[str, float] = {}

    def warn(self, error: EgocueError) -> None:
        now, words = time.monotonic(), str(error)
        self._last_met = {known: met for known, met in self._last_met.items() if now - met < CALM_SECONDS}
        if words not in self._last_met:
            log.warning("%s", words)
        self._last_met[words] = now


class Backlog:
    """Steps that found no room, and that will not come again as a frame or a tick does."""

    def __init__(self, troubles: Troubles) -> None:
        self._troubles, self._steps, self._dropped = troubles, deque[Callable[[], object]](), 0

    def keep(self, step: Callable[[], object]) -> None:
        if len(self._steps) < WAITING:
            self._steps.append(step)
        else:
            self._dropped += 1

    def retry(self) -> None:
        while self._steps:
            try:
                self._steps[0]()
            except EgocueError as error:
                self._troubles.warn(error)
                if isinstance(error, NoRoomError):
                    return
            self._steps.popleft()

    def close(self) -> None:
        self.retry()
        if lost := len(self._steps) + self._dropped:
            log.warning("There was no room to store %d of the things that were said, reported or delivered.", lost)
