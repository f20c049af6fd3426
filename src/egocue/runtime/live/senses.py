"""The camera and the microphone of a live run. A pause closes them, so that a camera's light goes out."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from egocue.core.errors import EgocueError
from egocue.perception.pictures import Picture
from egocue.perception.streams import Capture, is_live
from egocue.perception.streams.replay import Replay

if TYPE_CHECKING:
    from egocue.runtime.voice import Voice

State = Literal["", "connecting", "live", "stalled", "ended", "paused"]


class Senses:
    """It opens nothing until told to `follow`. A pipe cannot be opened twice, so it is read on and thrown away."""

    def __init__(
        self, source: str | None, on_frame: Callable[[Picture], None], voice: "Voice | None", listen: bool, stall: float
    ) -> None:
        self._source, self._on_frame, self._voice, self._stall = source, on_frame, voice, stall
        self._on_audio = voice.feed if voice and listen else None
        self._is_paused: bool | None = None
        self._capture, self._is_open = self._new_capture(), False
        self._lost: EgocueError | None = None
        self.name = self._capture.name if self._capture else ""

    @property
    def state(self) -> State:
        if self._is_paused:
            return "paused"
        return "ended" if self._lost else self._capture.state if self._capture else ""

    @property
    def has_ended(self) -> bool:
        return bool(self._lost or (self._is_open and self._capture and self._capture.ended.is_set()))

    @property
    def fault(self) -> EgocueError | None:
        return self._lost or (self._capture.fault if self._capture else None)

    def follow(self, is_paused: bool) -> None:
        if is_paused == self._is_paused:
            return
        self._is_paused, self._lost = is_paused, None
        if self._voice:
            self._voice.pause(is_paused)
        if is_paused and (self._capture is None or self._capture.can_reopen):
            self.close()
        elif not self._is_open:
            self._open()

    def close(self) -> None:
        if self._capture:
            self._capture.close()
        self._capture, self._is_open = None, False

    def _open(self) -> None:
        try:
            self._capture = self._capture or self._new_capture()
        except EgocueError as error:
            self._lost = error
        if self._capture:
            self._capture.start()
            self._is_open = True

    def _new_capture(self) -> Capture | Replay | None:
        if self._source is None:
            return None
        if not is_live(self._source):
            return Replay(Path(self._source), self._take)
        return Capture(self._source, self._take, on_audio=self._on_audio, stall_seconds=self._stall)

    def _take(self, picture: Picture) -> None:
        if not self._is_paused:
            self._on_frame(picture)
