"""Hands hints to the host, the speaker and the actions, on threads that the deciding never waits for."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from egocue.core.decisions import Hint

log = logging.getLogger(__name__)

WAITING = 32
PAUSE_SECONDS = 3.0
"""After a failure, or a broken speaker would be tried with every frame."""


class Courier:
    """Delivers one hint at a time, in order. `deliver` has failed if it raises."""

    def __init__(self, name: str, deliver: Callable[[Hint], object], report: Callable[[Hint, bool], None]) -> None:
        self._deliver, self._report = deliver, report
        self._worker = ThreadPoolExecutor(1, f"egocue-{name}")
        self._under_way: set[tuple[str, str]] = set()
        self._closed = threading.Event()

    def carry(self, hint: Hint) -> None:
        """A hint that is slow to get its receipt is proposed again, and must not be delivered twice."""
        if (key := (hint.memory, hint.text)) not in self._under_way and len(self._under_way) < WAITING:
            self._under_way.add(key)
            self._worker.submit(self._carry, hint)

    def wait(self) -> None:
        with suppress(RuntimeError):  # It has been closed.
            self._worker.submit(lambda: None).result()

    def close(self) -> None:
        self._closed.set()
        self._worker.shutdown()

    def _carry(self, hint: Hint) -> None:
        try:
            self._deliver(hint)
        except Exception as error:  # It is the user's code, and may raise anything.
            log.warning("A hint could not be delivered, so it is not spent: %s", error)
            self._closed.wait(PAUSE_SECONDS)
            self._report(hint, False)
        else:
            self._report(hint, True)
        finally:
            self._under_way.discard((hint.memory, hint.text))


class Mailbox:
    """Keeps the newest hints for whichever event loop asks for them."""

    def __init__(self) -> None:
        self._hints = deque[Hint](maxlen=WAITING)
        self._wakers: set[Callable[[], object]] = set()
        self._is_closed = False

    def put(self, hint: Hint) -> None:
        self._hints.append(hint)
        self._wake()

    def close(self) -> None:
        self._is_closed = True
        self._wake()

    async def hints(self) -> AsyncIterator[Hint]:
        loop, news = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            loop.call_soon_threadsafe(news.set)

        self._wakers.add(wake)
        try:
            while True:
                news.clear()
                was_closed = self._is_closed
                while self._hints:
                    yield self._hints.popleft()
                if was_closed:
                    return
                await news.wait()
        finally:
            self._wakers.discard(wake)

    def _wake(self) -> None:
        for wake in tuple(self._wakers):
            with suppress(RuntimeError):  # Its loop has been closed.
                wake()
