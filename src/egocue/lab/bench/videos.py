"""Makes the videos that the bench plays: 1080p at 30 frames a second, as a camera would encode them."""

import itertools
import random
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import skimage.data

from egocue.core.memories import Image
from egocue.core.progress import Progress
from egocue.perception.video import VideoFile
from egocue.runtime.demo import pan

WIDTH, HEIGHT, RATE, BIT_RATE = 1920, 1080, 30, 10_000_000
LEAD_SECONDS, TRIGGER_SECONDS = 10.0, 3.0
_PHOTOGRAPHS = ("coffee", "astronaut", "rocket", "camera", "brick", "coins")


def moving(footage: Sequence[Path], rate: int = RATE) -> Iterator[Image]:
    """The footage, round and round. Without any, photographs are panned over."""
    for path in itertools.cycle(footage):
        with VideoFile(path) as video:
            shown = 0
            for frame in video.frames():
                if (due := int(frame.t * rate) + 1) > shown:
                    yield from itertools.repeat(frame.image(), due - shown)
                    shown = due
    for name in itertools.cycle(_PHOTOGRAPHS):
        photograph = getattr(skimage.data, name)()
        yield from (pan(photograph, step / (5 * rate)) for step in range(5 * rate))


def with_rests(frames: Iterator[Image], rate: int, share: float) -> Iterator[Image]:
    """A minute of movement at a time, which takes this share of the whole."""
    while True:
        yield from (minute := list(itertools.islice(frames, 60 * rate)))
        yield from itertools.repeat(minute[-1], round(len(minute) * (1 / share - 1)))


def trigger_times(count: int) -> list[float]:
    """Out of step with the sampling."""
    rng = random.Random(0)
    gaps = (TRIGGER_SECONDS + rng.uniform(2, 3) for _ in range(count - 1))
    return [round(t * RATE) / RATE for t in itertools.accumulate(gaps, initial=LEAD_SECONDS)]


def with_cat(frames: Iterator[Image], times: Sequence[float]) -> Iterator[Image]:
    cat = skimage.data.chelsea()
    for number in itertools.count():
        into = min((since for t in times if (since := (number - round(t * RATE)) / RATE) >= 0), default=np.inf)
        yield pan(cat, into / TRIGGER_SECONDS) if into < TRIGGER_SECONDS else next(frames)


def write_video(
    path: Path, frames: Iterable[Image], seconds: float, progress: Progress, *, shrink: int = 1, rate: int = RATE
) -> None:
    """Sensor noise and a steady bit rate keep footage that was enlarged from being too easy to decode."""
    width, height, total = WIDTH // shrink, HEIGHT // shrink, round(seconds * rate)
    grain = np.random.default_rng(0).integers(0, 5, (height + 64, width), np.uint8)
    with av.open(f"file:{path}", "w", format="mp4") as container:
        options = {"preset": "superfast", "bf": "0", "g": str(2 * rate)}
        stream = container.add_stream("libx264", rate, options, width=width, height=height, pix_fmt="yuv420p")
        stream.bit_rate, stream.thread_type = BIT_RATE * rate // RATE // shrink**2, "FRAME"
        for number, image in enumerate(itertools.islice(frames, total)):
            progress("Making a video", number, total)
            planes = np.asarray(cv2.cvtColor(cv2.resize(image, (width, height)), cv2.COLOR_RGB2YUV_I420), np.uint8)
            planes[:height] += grain[number * 7 % 64 :][:height]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
    progress("Making a video", total, total)


def write_looped(path: Path, clip: Path, seconds: float) -> None:
    with av.open(f"file:{clip}") as source, av.open(f"file:{path}", "w", format="mp4") as container:
        stream, original = container.add_stream_from_template(source.streams.video[0]), source.streams.video[0]
        packets = [(bytes(packet), packet.is_keyframe) for packet in source.demux(original) if packet.size]
        rate = original.guessed_rate or Fraction(RATE)
        for number, (data, is_key) in zip(range(round(seconds * rate)), itertools.cycle(packets)):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / rate, is_key
            packet.pts = packet.dts = number
            container.mux(packet)
