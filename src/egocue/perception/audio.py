"""Sound in and out: a file's audio track and the sound card, and conversion between rates."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import av
import numpy as np
from av.container import InputContainer

from egocue.core import limits
from egocue.core.errors import EgocueError
from egocue.models.speech import RATE, Samples
from egocue.models.speech.extra import library
from egocue.perception.video import VideoFile, open_container

log = logging.getLogger(__name__)

_BUFFER_SECONDS = 0.2  # The callbacks are Python, and may have to wait their turn.
_POLL_SECONDS = 0.05
_STALL_SECONDS = 3.0
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.5, 10.0


class Resampler:
    """Frames of any format as mono samples at one rate. The format may change midway."""

    def __init__(self, rate: int = RATE) -> None:
        self._rate = rate
        self._format: tuple[str, str, int] | None = None

    def __call__(self, frame: av.AudioFrame) -> Samples:
        if self._format != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
            self._format, self._resampler = form, av.AudioResampler("flt", "mono", self._rate)
        parts = [part.to_ndarray()[0] for part in self._resampler.resample(frame)]
        # One NaN would stay in the detector's state for good.
        return np.nan_to_num(np.concatenate([np.zeros(0), *parts], dtype=np.float32)).clip(-1, 1)


def frame_of(samples: Samples, rate: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.array(samples, np.float32).reshape(1, -1), "flt", "mono")
    frame.sample_rate = rate
    return frame


def audio_track(path: Path) -> Iterator[tuple[float, Samples]]:
    """Pieces of a video's sound, each with its start in seconds from the first video frame."""
    with VideoFile(path) as video:
        origin = next(video.frames()).decoded.time or 0.0
    with open_container(path) as container:
        resample, t = Resampler(), None
        for frame in _audio_frames(container, path):
            stamp = (t or 0.0) if frame.time is None else frame.time - origin
            if t is not None and not -1 < stamp - t < limits.SOURCE_SECONDS:
                # Timestamps restart where recordings were joined.
                origin, stamp = origin + stamp - t, t
            yield stamp, resample(frame)
            t = stamp + frame.samples / frame.sample_rate


def _audio_frames(container: InputContainer, path: Path) -> Iterator[av.AudioFrame]:
    stream = container.streams.best("audio")
    if not isinstance(stream, av.AudioStream) or not stream.codec_context:
        log.warning("%s: has no audio track%s, so nothing will be heard", path, " with a decoder" if stream else "")
        return
    is_damaged = False
    try:
        for packet in container.demux(stream):
            try:
                yield from stream.decode(packet)
            except av.FFmpegError:
                is_damaged = True
    except (av.FFmpegError, IndexError):  # PyAV raises IndexError for a track that appears midway.
        is_damaged = True
    if is_damaged:
        log.warning("%s: the audio track is damaged; heard what could be decoded", path)


class _Device:
    """A microphone or a loudspeaker, by number or by part of its name, or else the system's."""

    _lock = threading.Lock()
    _open_streams = 0

    def __init__(self, kind: Literal["microphone", "loudspeaker"], name: str | int | None) -> None:
        try:
            self._portaudio = library("sounddevice")
        except OSError:
            raise EgocueError(f"A {kind} needs PortAudio; on Debian or Ubuntu, install libportaudio2.") from None
        self._kind, self._name = kind, name
        self._direction = "input" if kind == "microphone" else "output"
        with self._lock:
            self._find()

    @contextmanager
    def _stream(self, **callbacks: object) -> Iterator[Any]:
        """A mono stream at the device's own rate, yet to be started."""
        opener = self._portaudio.InputStream if self._direction == "input" else self._portaudio.OutputStream
        stream = None
        try:
            with self._lock:
                found = self._find()
                rate, index = found["default_samplerate"], found["index"]
                stream = opener(rate, device=index, channels=1, latency=_BUFFER_SECONDS, **callbacks)
                _Device._open_streams += 1
            yield stream
        except self._portaudio.PortAudioError as error:
            raise EgocueError(f"The {self._kind} cannot be used ({error.args[0]}).") from None
        finally:
            if stream is not None:
                with self._lock:
                    stream.close()
                    _Device._open_streams -= 1

    def _look_again(self) -> None:
        """PortAudio lists the devices only when it starts, and a restart would break any open stream."""
        with self._lock:
            if not _Device._open_streams:
                for step in (self._portaudio._terminate, self._portaudio._initialize):
                    with suppress(self._portaudio.PortAudioError):
                        step()

    def _find(self) -> Any:
        try:
            return self._portaudio.query_devices(self._name, self._direction)
        except (self._portaudio.PortAudioError, ValueError, OverflowError):
            devices = [d for d in self._portaudio.query_devices() if d[f"max_{self._direction}_channels"]]
        if not devices:
            raise EgocueError(f"No {self._kind} was found.")
        fault = f"There is no default {self._kind}" if self._name is None else f"No one {self._kind} is {self._name!r}"
        choices = ", ".join(f"{device['index']} ({device['name']})" for device in devices)
        raise EgocueError(f"{fault}. Set {self._kind} under [voice] in settings.toml to one of: {choices}.")


class Microphone(_Device):
    def __init__(self, name: str | int | None) -> None:
        super().__init__("microphone", name)
        self._is_lost = False

    def record(self, take: Callable[[av.AudioFrame], None], closed: threading.Event) -> None:
        """Hands over sound until `closed` is set, and opens the microphone again whenever it is lost."""
        delay = _FIRST_RETRY_SECONDS
        while not closed.is_set():
            try:
                self._record_until_lost(take, closed)
            except EgocueError as error:
                if not self._is_lost:
                    log.warning("%s Nothing is being heard; trying to open it again.", error)
                delay = min(2 * delay, _LONGEST_RETRY_SECONDS) if self._is_lost else _FIRST_RETRY_SECONDS
                self._is_lost = True
                closed.wait(delay)
                self._look_again()

    def _record_until_lost(self, take: Callable[[av.AudioFrame], None], closed: threading.Event) -> None:
        last_sound = 0.0

        def receive(samples: Samples, *_: object) -> None:
            nonlocal last_sound
            last_sound = time.monotonic()
            take(frame_of(samples, rate))

        with self._stream(callback=receive) as stream:
            rate = round(stream.samplerate)
            opened = last_sound = time.monotonic()
            stream.start()
            while not closed.wait(_POLL_SECONDS):
                if not stream.active or time.monotonic() - last_sound > _STALL_SECONDS:
                    raise EgocueError("The microphone has stopped.")
                if self._is_lost and last_sound > opened:
                    self._is_lost = False
                    log.info("The microphone is back.")


class Loudspeaker(_Device):
    def __init__(self, name: str | int | None) -> None:
        super().__init__("loudspeaker", name)

    def play(self, samples: Samples, rate: int, closed: threading.Event) -> None:
        """Returns when all of it has been played."""
        sound, last_filled = samples, 0.0

        def fill(out: Samples, count: int, *_: object) -> None:
            nonlocal sound, last_filled
            last_filled = time.monotonic()
            piece, sound = sound[:count], sound[count:]
            out[:, 0] = np.pad(piece, (0, count - len(piece)))

        try:
            with self._stream(callback=fill) as stream:
                # Closing a stream discards its buffer, so silence pushes the last words through.
                silence = np.zeros(round((stream.latency + _POLL_SECONDS) * rate), np.float32)
                sound = Resampler(round(stream.samplerate))(frame_of(np.concatenate([samples, silence]), rate))
                last_filled = time.monotonic()
                stream.start()
                while len(sound):
                    if closed.wait(_POLL_SECONDS):
                        raise EgocueError("Speech was cut off.")
                    if not stream.active or time.monotonic() - last_filled > _STALL_SECONDS:
                        raise EgocueError("The loudspeaker has stopped.")
        except EgocueError:
            self._look_again()
            raise
