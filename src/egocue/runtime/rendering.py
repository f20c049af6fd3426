"""Writes what was watched as an MP4, with the cues, the hints and what was heard drawn on it."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np

from egocue.core.decisions import Decision
from egocue.core.errors import InputError
from egocue.core.memories import Image
from egocue.runtime.overlay import Overlay

log = logging.getLogger(__name__)

SUFFIXES = (".mp4", ".m4v", ".mov")
SMALLEST_SIDE = 320
"""Frames whose longest side is shorter are enlarged, to leave room for text."""
_MILLISECOND = Fraction(1, 1000)
_BT601 = 6  # The matrix of OpenCV's conversion, by its code in ITU-T H.273.


class Renderer:
    """Each frame is held until the next, so that a decision is drawn on the frame that it was made on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._naming_faults():
            _check_writable(path)
        self._movie: _Movie | None = None
        self._overlay = Overlay()
        self._held: Image | None = None
        self._held_from = 0.0
        self._interval = 1 / 25

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        with suppress(*(InputError,) if error else ()):
            self.close()

    def add(self, image: Image, t: float) -> None:
        with self._naming_faults():
            if self._movie is None:
                self._movie, self._held_from = _Movie(self._path, *_size_for(image)), t
            elif t > self._held_from:
                self._interval = t - self._held_from
            self._write_until(t)
        self._held = _fitted(image, self._movie.width, self._movie.height)

    def show(self, decision: Decision, t: float) -> None:
        self._overlay.update(decision, t)

    def close(self) -> None:
        if self._movie is None:
            log.warning("%s was not written, as no frame came.", self._path)
            return
        with self._naming_faults():
            try:
                end = max(self._held_from + min(self._interval, 1.0), self._overlay.hints_end)
                self._write_until(end)
            finally:
                self._held = None
                self._movie.close()

    def _write_until(self, end: float) -> None:
        """The held frame is repeated wherever the text changes, since a live source's frames may be far apart."""
        while self._movie and self._held is not None and self._held_from < end:
            t = self._held_from
            self._held_from = min(end, self._overlay.next_change(t))
            self._movie.write(self._overlay.drawn_on(self._held, t), t, self._held_from - t)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise InputError(f"{self._path}: cannot be written ({error.strerror})") from None


class _Movie:
    def __init__(self, path: Path, width: int, height: int) -> None:
        self.width, self.height = width, height
        path = path.resolve()
        path.unlink(missing_ok=True)
        path.touch(mode=0o600, exist_ok=False)
        # It is written in fragments, which play even after a kill, and becomes an ordinary MP4 when it is closed.
        options = {"movflags": "hybrid_fragmented", "frag_duration": "2000000", "flush_packets": "1"}
        self._container = av.open(f"file:{path}", "w", format="mp4", container_options=options)
        options = {"preset": "superfast", "tune": "zerolatency", "crf": "24", "g": "60"}
        self._stream = self._container.add_stream("libx264", 30, options, width=width, height=height, pix_fmt="yuv420p")
        encoder = self._stream.codec_context
        encoder.time_base, encoder.colorspace, encoder.thread_count = _MILLISECOND, _BT601, 1
        self._start: float | None = None
        self._last_stamp = -1
        self._is_open = True

    def write(self, image: Image, t: float, seconds: float) -> None:
        self._start = t if self._start is None else self._start
        frame = av.VideoFrame.from_ndarray(np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420), np.uint8), "yuv420p")
        self._last_stamp = max(self._last_stamp + 1, round((t - self._start) * 1000))
        frame.pts, frame.time_base = self._last_stamp, _MILLISECOND
        for packet in self._stream.encode(frame):
            packet.duration = max(1, round(seconds * 1000))
            self._container.mux(packet)

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            with self._container:
                self._container.mux(self._stream.encode())


def _check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'is not an ordinary file'}")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the video is written as MP4, so its name must end in .mp4")
    if not path.resolve().parent.is_dir():
        raise InputError(f"{path}: its folder does not exist")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path}: is read-only")
    tempfile.TemporaryFile(dir=path.resolve().parent).close()


def _size_for(image: Image) -> tuple[int, int]:
    """Browsers play only even sizes."""
    height, width = image.shape[:2]
    scale = max(1.0, SMALLEST_SIDE / max(width, height))
    return max(2, round(width * scale) // 2 * 2), max(2, round(height * scale) // 2 * 2)


def _fitted(image: Image, width: int, height: int) -> Image:
    """A copy of the given size. Another shape gets black bars."""
    scale = min(width / image.shape[1], height / image.shape[0])
    inner = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    if width - inner[0] <= 2 and height - inner[1] <= 2:
        return np.asarray(cv2.resize(image, (width, height)), np.uint8)
    canvas = np.zeros((height, width, 3), np.uint8)
    left, top = (width - inner[0]) // 2, (height - inner[1]) // 2
    canvas[top : top + inner[1], left : left + inner[0]] = cv2.resize(image, inner, interpolation=cv2.INTER_AREA)
    return canvas
