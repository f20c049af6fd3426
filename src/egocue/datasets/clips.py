"""Takes frames and excerpts from the long videos of a data set, by seeking."""

import importlib.util
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import av
import cv2
import numpy as np

from egocue.core.errors import InputError
from egocue.core.memories import Image
from egocue.perception.video import VideoFile, open_container

Decoder = Literal["decord", "pyav"]

CLIP_RATE = 10
CLIP_HEIGHT = 480
_SLACK = 1e-3
"""decord keeps times in single precision, so a frame that starts this much late counts as on time."""


def frames_at(path: Path, times: Sequence[float], decoder: Decoder | None = None) -> Iterator[Image]:
    """The frame on show at each of these rising times, in seconds from the first. It stops where the video does."""
    with VideoFile(path):
        pass  # Opening it names what is wrong with a file, which decord does not.
    if decoder == "decord" or (decoder is None and importlib.util.find_spec("decord")):
        return _with_decord(path, times)
    return _with_pyav(path, times)


def cut_clip(source: Path, start: float, seconds: float, target: Path) -> None:
    times = [start + number / CLIP_RATE for number in range(round(seconds * CLIP_RATE))]
    frames = frames_at(source, times)
    if (first := next(frames, None)) is None:
        raise InputError(f"{source}: ends before {start:.0f} s, where its narrations go on")
    scale = min(1.0, CLIP_HEIGHT / first.shape[0])
    height, width = (2 * max(1, round(side * scale / 2)) for side in first.shape[:2])
    with av.open(f"file:{target}", "w") as container:
        stream = container.add_stream("libx264", CLIP_RATE, options={"preset": "veryfast", "threads": "1"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        for image in itertools.chain([first], frames):
            small = np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(small, format="rgb24")))
        container.mux(stream.encode())


def _with_decord(path: Path, times: Sequence[float]) -> Iterator[Image]:
    import decord

    try:
        reader = decord.VideoReader(str(path.resolve()), num_threads=1)
        stamps = reader.get_frame_timestamp(np.arange(len(reader)))[:, 0].astype(float)
        starts = stamps - stamps[0]
        end = starts[-1] + 1 / reader.get_avg_fps()  # Files often give their last frame no duration.
        for t in itertools.takewhile(lambda t: t + _SLACK < end, times):
            yield reader[int(np.searchsorted(starts, t + _SLACK, "right")) - 1].asnumpy()
    except (decord.DECORDError, RuntimeError) as error:
        raise InputError(f"{path}: cannot be decoded ({str(error).splitlines()[0]})") from None


def _with_pyav(path: Path, times: Sequence[float]) -> Iterator[Image]:
    if not times:
        return
    with open_container(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        assert stream.time_base
        origin, tick = stream.start_time or 0, float(stream.time_base)
        waiting = list(reversed(times))
        try:
            container.seek(origin + int(times[0] / tick), stream=stream)
            for frame, following in itertools.pairwise(itertools.chain(container.decode(stream), [None])):
                assert frame
                ends = following.time if following else frame.time + 1 / float(stream.average_rate or 1)
                while waiting and waiting[-1] + _SLACK < ends - origin * tick:
                    waiting.pop()
                    upright = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                    yield np.ascontiguousarray(upright, np.uint8)
                if not waiting:
                    return
        except av.FFmpegError as error:
            raise InputError(f"{path}: cannot be decoded ({error.strerror})") from None
