"""Video files as upright RGB frames, timed by their timestamps."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoFrame, VideoStream
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.memories import Image
from egocue.perception import skipping
from egocue.perception.hdr import HDR_TRANSFERS, to_sdr
from egocue.perception.pictures import check_size, shrunk_size, turned

log = logging.getLogger(__name__)

_FULL_HD = 1920 * 1088
_USUAL_INTERVAL = 1 / 25
_TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg renders these as pictures of a terminal.


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.reformatter = VideoReformatter()
        """Each frame would otherwise set up its own, with threads."""


_per_thread = _PerThread()


@dataclass(frozen=True, slots=True)
class Frame:
    """A decoded frame. Most are skipped, so the conversion to RGB waits until it is asked for."""

    t: float
    decoded: VideoFrame

    def image(self) -> Image:
        frame = self.decoded
        width, height = shrunk_size(frame.width, frame.height)
        hdr = frame.color_trc in HDR_TRANSFERS
        is_usual = frame.format.name in ("yuv420p", "yuvj420p") and not (width % 2 or height % 2)
        is_usual = is_usual and all(plane.line_size > 0 for plane in frame.planes)  # AVI may store rows upwards.
        small = _shrunk_planes(frame, width, height) if is_usual and width < frame.width else frame
        rgb = _per_thread.reformatter.reformat(small, width, height, "rgb48le" if hdr else "rgb24", threads=1)
        image = to_sdr(rgb.to_ndarray() / 65535, frame.color_trc) if hdr else np.asarray(rgb.to_ndarray(), np.uint8)
        return turned(image, -90 * round(frame.rotation / 90))


def _shrunk_planes(frame: VideoFrame, width: int, height: int) -> VideoFrame:
    """Several times faster than FFmpeg's scaler. Halving averages all pixels, so that fine detail does not alias."""
    small = VideoFrame(width, height, frame.format.name)
    small.colorspace, small.color_range = frame.colorspace, frame.color_range
    for plane, target in zip(frame.planes, small.planes, strict=True):
        pixels: Any = _pixels_of(plane)
        while pixels.shape[0] >= 2 * target.height and pixels.shape[1] >= 2 * target.width:
            pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
        _pixels_of(target)[:] = cv2.resize(pixels, (target.width, target.height))
    return small


def _pixels_of(plane: VideoPlane) -> Image:
    return np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]


class VideoFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._container = open_container(path)
        try:
            self._stream = main_stream(self._container, path)
        except InputError:
            self._container.close()
            raise
        self._stream.thread_type = "AUTO"
        self.duration = (self._container.duration or 0) / av.time_base
        """By the header, or 0. It serves progress and warnings; time never comes from it."""
        self._read_to = 0.0
        self._fault = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._container.close()

    def decode_on_one_thread(self) -> None:
        """A seventh less work, where other threads keep the cores busy. Large frames would then hold those up."""
        if self._stream.codec_context.width * self._stream.codec_context.height <= _FULL_HD:
            self._stream.thread_type = "NONE"

    def frames(self, next_wanted: Callable[[], float] | None = None) -> Iterator[Frame]:
        """Every frame that can be decoded, with `t` counted from the first one and never going back.

        Those before the second that `next_wanted` gives may be left out.
        """
        usual = 1 / float(self._stream.guessed_rate) if self._stream.guessed_rate else _USUAL_INTERVAL
        t, count = 0.0, 0
        last_stamp: float | None = None

        def unwanted() -> tuple[float, float]:
            return (
                (math.nan, math.nan)
                if last_stamp is None or not next_wanted
                else (last_stamp, last_stamp - t + next_wanted())
            )

        packets, decoder = self._packets(), self._stream.codec_context
        if next_wanted and decoder.codec.canonical_name in skipping.CODECS:
            packets = skipping.needed(packets, decoder, unwanted)
        for decoded in (frame for packet in packets for frame in self._frames_of(packet)):
            check_size(decoded.width, decoded.height, self._path)
            step = decoded.time - last_stamp if decoded.time is not None and last_stamp is not None else usual
            if count:
                # Timestamps restart where recordings were joined.
                t += step if 0 <= step < limits.SOURCE_SECONDS else usual
            if t > limits.SOURCE_SECONDS:
                raise InputError(f"{self._path}: longer than the limit of {limits.SOURCE_SECONDS // 86400} days")
            last_stamp, count = decoded.time, count + 1
            yield Frame(round(t, 6), decoded)
        if not count:
            raise InputError(f"{self._path}: no frame could be decoded" + (f" ({self._fault})" if self._fault else ""))
        if self._fault or max(t + usual, self._read_to) < self.duration - 1:
            log.warning("%s: the recording is damaged or cut off; used what could be decoded, to %.1f s", self._path, t)

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        try:
            # Other tracks are read only for their timestamps: a file's length is that of its longest track.
            for packet in self._container.demux():
                if packet.pts is not None and packet.stream.type in ("video", "audio"):
                    self._read_to = max(self._read_to, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream.index == self._stream.index:
                    yield packet
        except (av.FFmpegError, IndexError) as error:  # PyAV raises IndexError for a track that appears midway.
            self._fault = str(error)

    def _frames_of(self, packet: "av.Packet[Any]") -> list[VideoFrame]:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError as error:
            self._fault = str(error.strerror)
            return []
        if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
            self._fault = "a frame is incomplete"
        return frames


def open_container(path: Path) -> InputContainer:
    if not path.is_file():
        raise InputError(f"{path}: {'is a folder' if path.is_dir() else 'no such file'}")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    try:
        # "file:" keeps clip-10:30.mp4 from being read as a protocol; the list keeps a playlist off the network.
        options = {"protocol_whitelist": "file", "pattern_type": "none"}
        return av.open(f"file:{path.resolve()}", container_options=options, metadata_errors="replace")
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except av.FFmpegError as error:
        with path.open("rb") as file:
            head = file.read(512)
        if head[4:8] == b"ftyp":
            cause = "the recording was cut off before its index was written; a tool such as untrunc may recover it"
        else:
            cause = f"not a video file ({error.strerror if 0 in head else 'it holds text'})"
        raise InputError(f"{path}: {cause}") from None


def main_stream(container: InputContainer, source: Path | str) -> VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if container.format.name in _TEXT_FORMATS:
        raise InputError(f"{source}: not a video file (it holds text)")
    if not streams:
        raise InputError(f"{source}: has no video track" + (", only audio" if container.streams.audio else ""))
    if not (streams := [stream for stream in streams if stream.codec_context]):
        raise InputError(f"{source}: there is no decoder for its video; `egocue doctor` lists the usual ones")
    stream = max(streams, key=lambda s: s.codec_context.width * s.codec_context.height)
    check_size(stream.codec_context.width, stream.codec_context.height, source)
    return stream
