"""A video file in a camera's place: at its own pace, over and over."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from egocue.core.errors import EgocueError
from egocue.perception.pictures import Picture
from egocue.perception.streams.capture import State
from egocue.perception.video import VideoFile

_SHORTEST_ROUND = 1.0


class Replay:
    """It has the members of a `Capture`."""

    can_reopen = True

    def __init__(self, path: Path, on_frame: Callable[[Picture], None]) -> None:
        with VideoFile(path):  # So that a bad file is refused at once.
            self.name = path.name
        self.ended = threading.Event()
        self.fault: EgocueError | None = None
        self._path, self._on_frame = path, on_frame
        self._thread = threading.Thread(target=self._play, name="egocue-replay", daemon=True)

    @property
    def state(self) -> State:
        return "ended" if self.ended.is_set() else "live"

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self.ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def _play(self) -> None:
        try:
            while not self.ended.is_set():
                self._play_once(time.monotonic())
        except EgocueError as error:
            self.fault = error
        finally:
            self.ended.set()

    def _play_once(self, began: float) -> None:
        with VideoFile(self._path) as video:
            for frame in video.frames():
                if self.ended.wait(began + frame.t - time.monotonic()):
                    return
                self._on_frame(frame.image)
        self.ended.wait(began + _SHORTEST_ROUND - time.monotonic())
