"""Makes the files that tests read."""

import json
import struct
import time
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import skimage.data

from egocue import Observation, Receipt, Tick
from egocue.runtime.demo import pan

ROOT = Path(__file__).parents[1]
KETTLE = "Scalded my hand today. The kettle lid falls off when I pour, so hold it down."
CAT = "The cat scratches if I touch her belly, so stick to her head."
DESCALE = "next time I'm at the coffee machine, remind me to descale it"
COFFEE = {
    "name": "Pour-over coffee",
    "when": "making coffee with the dripper",
    "unless": ["using instant coffee"],
    "steps": [
        {"id": "boil", "text": "Boil the water", "needs": []},
        {"id": "filter", "text": "Put a paper filter in the dripper", "needs": []},
        {"id": "grind", "text": "Grind the beans", "needs": []},
        {"id": "grounds", "text": "Tip the grounds into the filter", "needs": ["filter", "grind"]},
        {"id": "pour", "text": "Pour the water over the grounds", "needs": ["boil", "grounds"]},
    ],
}


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def files_with(home, *words):
    """The files of a home that hold any of the words, in any case."""
    contents = {path.name: path.read_bytes().lower() for path in home.rglob("*") if path.is_file()}
    return [name for name, data in contents.items() if any(word.lower().encode() in data for word in words)]


def write_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return path


def read_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def remember(assistant, tmp_path, *texts):
    """Ingests the texts as m1, m2 and so on, one a day from 1 March 2026."""
    rows = [{"id": f"m{n}", "time": f"2026-03-{n:02}T09:00:00", "text": text} for n, text in enumerate(texts, 1)]
    return assistant.ingest(write_lines(tmp_path / "history.jsonl", rows), for_video=False)


def add_procedure(assistant, procedure=COFFEE, drop=(), **changes):
    """A change that is named after a step is made to that step."""
    steps = [step | changes.pop(step["id"], {}) for step in procedure["steps"]]
    path = write_lines(assistant.home.parent / "procedure.json", [procedure | {"steps": steps} | changes])
    return assistant.procedures.add(path, drop=drop)[0]


def watch(assistant, *events, start="2026-06-01T09:00"):
    """What is said to events 20 seconds apart. A string is a narration."""
    began = datetime.fromisoformat(start)
    events = [Observation(event) if isinstance(event, str) else event for event in events]
    hints = (take(assistant, event, began + timedelta(seconds=20 * n)).hint for n, event in enumerate(events))
    return [hint.text for hint in hints if hint]


def see(assistant, text, at="2026-06-01T09:00:00"):
    """One narration, with any hint delivered."""
    return take(assistant, Observation(text), at)


def said_at(assistant, at):
    """What is said on a tick, if anything."""
    hint = take(assistant, Tick(), at).hint
    return hint and hint.text


def statuses(assistant):
    return [intent.status for intent in assistant.intents()]


def take(assistant, event, at):
    decision = assistant.step(event, at)
    if decision.hint:
        assistant.step(Receipt(decision.hint.id), at)
    return decision


def photograph(name, progress=0.5):
    return pan(getattr(skimage.data, name)(), progress)


def marked(width=96, height=64):
    """Mid-grey, with a white top left corner that shows which way is up."""
    image = np.full((height, width, 3), 90, np.uint8)
    image[: height // 2, : width // 2] = 250
    return image


def write_video(path, images, times=None, codec="libx264", pix_fmt="yuv420p", rate=10, options=None, **container):
    times = [n / rate for n in range(len(images))] if times is None else times
    with av.open(f"file:{path}", "w", **container) as output:
        stream = output.add_stream(codec, rate, options=options)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt, stream.codec_context.time_base = pix_fmt, Fraction(1, 1000)
        for image, t in zip(images, times, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = round(t * 1000), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def write_stills(path, *shots):
    """Each shot is a photograph's name and its seconds."""
    images = [photograph(name, n / (4 * seconds)) for name, seconds in shots for n in range(4 * seconds)]
    return write_video(path, images, rate=4)


def tag_rotation(path, clockwise):
    """Sets the track's display matrix, as a phone does."""
    cos, sin = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}[clockwise]
    data = bytearray(path.read_bytes())
    matrix = [cos << 16, sin << 16, 0, -sin << 16, cos << 16, 0, 0, 0, 1 << 30]
    struct.pack_into(">9i", data, data.index(b"tkhd") + 44, *matrix)
    path.write_bytes(data)
