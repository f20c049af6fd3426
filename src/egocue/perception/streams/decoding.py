"""Turns one connection's packets into pictures, decoding as few as it can. Damaged ones give none."""

import time
from typing import Any

import av
from av.video import VideoFrame
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.memories import Image
from egocue.perception import quality
from egocue.perception.pictures import JPEG_START, LONGEST_SIDE, OversizeError, Picture, check_picture, check_size
from egocue.perception.video import Frame

LONGEST_REST = 2.3
"""In seconds. It allows for a key frame every two."""
WAKING_GROWTH = 1.5
"""A packet this much larger than any between the last two key frames shows that something has moved."""
_RESTING_PACKETS = range(4, 150)
"""Between two key frames. With fewer, there is nothing to save."""


class Decoder:
    """While a large picture stands still, it rests: only key frames are decoded, and each stands for those after it.

    Their packets are kept, so that it can catch up as soon as one shows movement.
    """

    def __init__(self, codec: VideoCodecContext) -> None:
        self._codec = codec
        codec.thread_type = "SLICE"  # Frame threads would hold back a frame each.
        codec.options = {"max_pixels": str(2 * limits.FRAME_PIXELS)}  # It counts padding; the exact check comes later.
        self._key_time = time.monotonic()
        self._packets = self._largest = self._waking_size = 0
        self._may_rest = self._is_still = False
        self._thumb: Image | None = None
        self._skipped: list[av.Packet[Any]] = []
        self._still: list[Picture] = []

    def pictures(self, packet: "av.Packet[Any]") -> list[Picture]:
        if self._codec.name == "mjpeg":
            return _undecoded(bytes(packet))
        if packet.is_keyframe:
            return self._at_key_frame(packet)
        self._packets, self._largest = self._packets + 1, max(self._largest, packet.size)
        if not self._skipped:
            return self._decoded(packet)
        self._skipped.append(packet)
        return self._still if 0 < packet.size <= self._waking_size and self._is_key_frame_recent() else self._woken()

    def _at_key_frame(self, packet: "av.Packet[Any]") -> list[Picture]:
        is_large = max(self._codec.width, self._codec.height) > LONGEST_SIDE
        self._may_rest = is_large and self._packets >= _RESTING_PACKETS.start and self._is_key_frame_recent()
        self._waking_size = round(WAKING_GROWTH * self._largest)
        self._key_time, self._packets, self._largest = time.monotonic(), 0, 0
        self._is_still, self._skipped = self._is_still and self._may_rest, []
        if not self._is_still:
            return self._decoded(packet)
        self._codec.flush_buffers()
        self._is_still = False
        self._still = self._decoded(packet) + self._decoded(None)  # Or it would wait for frames to put in order.
        self._codec.flush_buffers()
        self._skipped = [packet]
        return self._still if self._is_still else self._woken() or self._still

    def _is_key_frame_recent(self) -> bool:
        return time.monotonic() - self._key_time <= LONGEST_REST and self._packets < _RESTING_PACKETS.stop

    def _woken(self) -> list[Picture]:
        newest: list[Picture] = []
        self._may_rest = self._is_still = False
        while self._skipped:
            newest = self._decoded(self._skipped.pop(0))[-1:] or newest
        return newest

    def _decoded(self, packet: "av.Packet[Any] | None") -> list[Picture]:
        try:
            frames = [frame for frame in self._codec.decode(packet) if not frame.is_corrupt]
        except av.FFmpegError:
            return []
        for frame in frames:
            check_size(frame.width, frame.height)
            if self._may_rest and frame.key_frame and frame.pict_type == PictureType.I:
                self._compare(frame)
        return [Frame(0.0, frame).image for frame in frames]

    def _compare(self, frame: VideoFrame) -> None:
        thumb = quality.thumbnail(Frame(0.0, frame).image())
        self._is_still = self._thumb is not None and not quality.has_moved(thumb, self._thumb)
        self._thumb = thumb


def _undecoded(jpeg: bytes) -> list[Picture]:
    """Each frame of MJPEG stands alone, so even decoding can wait until it is wanted."""
    try:
        return [check_picture(jpeg[max(0, jpeg.find(JPEG_START)) :])]
    except OversizeError:
        raise
    except InputError:
        return []
