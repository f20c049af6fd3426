"""A circuit breaker: a server that has failed is left alone until it is seen to work again."""

import threading
from collections.abc import Callable

from egocue.models.remote.background import in_background

FIRST_REST, LONGEST_REST = 30.0, 600.0


class Breaker:
    """`works` is tried in the background, ever more rarely, so that no step pays to learn that nothing has changed."""

    def __init__(self, works: Callable[[], bool]) -> None:
        self._works, self._rest = works, FIRST_REST
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self.is_tripped = False

    def trip(self) -> None:
        with self._lock:
            if not self.is_tripped:
                self.is_tripped = True
                in_background(self._recover)

    def note_success(self) -> None:
        """Only real work shortens the rest: a server may pass every trial and still be too slow for a frame."""
        self._rest = FIRST_REST

    def stop(self) -> None:
        self._stopped.set()
        self.is_tripped = True

    def _recover(self) -> None:
        while not self._stopped.wait(self._rest):
            self._rest = min(2 * self._rest, LONGEST_REST)
            if self._works():
                self.is_tripped = False
                return
