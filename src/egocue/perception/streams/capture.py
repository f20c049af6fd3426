"""Hands on a live source's frames, and says when they stop and when they are back."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

import av

from egocue.core.errors import EgocueError, InputError
from egocue.perception.pictures import OversizeError, Picture
from egocue.perception.streams.backlog import Backlog, Break, Coded
from egocue.perception.streams.reading import Reader
from egocue.perception.streams.sources import cause_of, source_named

log = logging.getLogger(__name__)

State = Literal["connecting", "live", "stalled", "ended"]

_CLOSING_SECONDS = 0.4
_CHECK_SECONDS = 0.25


class Capture:
    """A source that can be seen at once to be unusable raises `InputError` here; any later fault goes into `fault`.

    The callbacks run on the capture's own threads, and should return quickly.
    """

    def __init__(
        self,
        source: str,
        on_frame: Callable[[Picture], None],
        *,
        on_audio: Callable[[av.AudioFrame], None] | None = None,
        stall_seconds: float,
    ) -> None:
        self.ended = threading.Event()
        self.fault: EgocueError | None = None
        self._source = source_named(source, stall_seconds, self.ended)
        self.name = self._source.name
        """Fit to print: a URL keeps only its host and port."""
        self.can_reopen = self._source.reconnects
        self._on_frame, self._stall_seconds = on_frame, stall_seconds
        self._backlog = Backlog()
        self._last_frame: float | None = None
        self._has_warned = False
        reader = Reader(self._source, self._backlog, on_audio, stall_seconds, self.ended)
        # FFmpeg cannot be interrupted from outside, so a blocked thread must not keep the process alive.
        self._threads = [
            threading.Thread(target=self._guard, args=(work,), name=f"egocue-{name}", daemon=True)
            for name, work in (("decoding", self._hand_on), ("reading", reader.run))
        ]

    @property
    def state(self) -> State:
        if self.ended.is_set():
            return "ended"
        if self._last_frame is None:
            return "connecting"
        return "stalled" if self._has_warned else "live"

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self.ended.set()
        self._backlog.put(Break(is_final=True))
        for thread in self._threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(_CLOSING_SECONDS)

    def _guard(self, work: Callable[[], None]) -> None:
        try:
            work()
        except EgocueError as error:
            self._end(error)
        except Exception as error:  # The error is neither quoted nor chained, as FFmpeg's hold the URL.
            self._end(EgocueError(f"{self.name}: capture failed with {type(error).__name__}"))

    def _end(self, fault: EgocueError | None) -> None:
        if not self.ended.is_set():
            self.fault = fault
            self.ended.set()

    def _hand_on(self) -> None:
        began = time.monotonic()
        while True:
            item = self._backlog.take(_CHECK_SECONDS)
            if self.ended.is_set():
                return
            if isinstance(item, Coded):
                for picture in self._pictures(item):
                    self._note_frame()
                    self._on_frame(picture)
            elif item and item.is_final:
                cause = item.cause or (None if self._last_frame else "no frame could be decoded")
                self._end(InputError(f"{self.name}: {cause}") if cause else None)
                return
            elif item:
                self._warn(item.cause)
            if time.monotonic() - (self._last_frame or began) >= self._stall_seconds:
                self._warn(f"no frame for {self._stall_seconds:g} s")

    def _pictures(self, coded: Coded) -> list[Picture]:
        try:
            return coded.decoder.pictures(coded.packet)
        except OversizeError as error:
            if self._last_frame is None:  # Later on, it is likelier to be damage.
                raise InputError(f"{self.name}: {cause_of(error)}") from None
            return []

    def _note_frame(self) -> None:
        if self._has_warned:
            log.info("Capture from %s %s.", self.name, "is back" if self._last_frame else "has started")
        self._last_frame, self._has_warned = time.monotonic(), False

    def _warn(self, cause: str | None) -> None:
        if not self._has_warned:
            what = "has stopped" if self._last_frame else "has not started"
            plan = "Trying to reconnect" if self._source.reconnects else "Waiting for it"
            log.warning("Capture from %s %s: %s. %s.", self.name, what, cause, plan)
            self._has_warned = True
