"""The demo's story, and its clip, which is made by panning over still photographs."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import skimage.data

from egocue.core.memories import Image
from egocue.core.text_files import write_json_lines

DIARY = (
    (40, "Back from the vet with a plaster on my thumb. The cat bites if I touch her sore ear, so stroke her back."),
    (21, "Laid a new brick wall with Dad and it looks lovely in the evening sun."),
    (9, "Long call with my sister about her new job."),
)
"""Days ago, and the entry."""
REQUEST = "Next time I have a cup of coffee, remind me to take my vitamins."

WIDTH, HEIGHT, RATE = 480, 360, 10


@dataclass(frozen=True, slots=True)
class Shot:
    photograph: str
    shows: str
    start: int
    end: int


SHOTS = (
    Shot("chelsea", "a cat", 0, 4),
    Shot("brick", "a brick wall", 4, 9),
    Shot("coffee", "a cup of coffee", 9, 13),
    Shot("chelsea", "the cat again", 13, 17),
)


def write_diary(path: Path, now: datetime) -> None:
    rows = [
        {"id": f"diary-{number}", "time": (now - timedelta(days)).isoformat(), "text": text}
        for number, (days, text) in enumerate(DIARY, 1)
    ]
    write_json_lines(path, rows)


def write_clip(path: Path) -> None:
    with av.open(f"file:{path}", "w") as container:
        stream = container.add_stream("mpeg4", RATE, width=WIDTH, height=HEIGHT, bit_rate=4_000_000)
        for shot in SHOTS:
            photograph, frames = getattr(skimage.data, shot.photograph)(), (shot.end - shot.start) * RATE
            for frame in range(frames):
                container.mux(
                    stream.encode(av.VideoFrame.from_ndarray(pan(photograph, frame / frames), format="rgb24"))
                )
        container.mux(stream.encode())


def pan(photograph: Image, progress: float) -> Image:
    """A window onto the photograph, slid from left to right as `progress` goes from 0 to 1."""
    if photograph.ndim == 2:
        photograph = photograph[..., None].repeat(3, axis=2)
    full_height, full_width = photograph.shape[:2]
    width = int(min(0.88 * full_width, full_height * WIDTH / HEIGHT))
    height = width * HEIGHT // WIDTH
    left, top = round(progress * (full_width - width)), (full_height - height) // 2
    window = photograph[top : top + height, left : left + width]
    return cv2.resize(window, (WIDTH, HEIGHT)).astype("uint8")
