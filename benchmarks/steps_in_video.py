"""Follows procedures in pixels. Each step is one clip of FOOTAGE, worded by a model from the clip's description.

All are stored at once, and each step needs the one before. Each is watched whole, and without its second step. The
other clips stand for everyday life.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from egocue import Assistant, Hint, Observation, Receipt
from egocue.cli.terminal import progress
from egocue.core.text_files import write_json_lines
from egocue.perception.video import VideoFile

TASKS = {
    "Supper": {"c40": "Cut an onion", "c35": "Rinse the meat", "c44": "Take the lid off the stew"},
    "Wraps": {"c23": "Slice the cucumber", "c16": "Stir the sweetcorn", "c07": "Spoon the filling onto the lettuce"},
    "Lunch": {"c46": "Start the rice cooker", "c45": "Tip the vegetables into the pan", "c36": "Wash the plate"},
    "Breakfast": {"c26": "Set a cup under the espresso machine", "c11": "Whisk the batter", "c39": "Scrub the pan"},
    "Hobbies": {"c27": "Mount the action camera", "c29": "Screw the frame together", "c30": "Twist the Rubik's cube"},
}
OTHERS = ("c01", "c02", "c03", "c04", "c05", "c28", "c31", "c32", "c33", "c34", "c38", "c41")


def observed(assistant: Assistant, clip: Path) -> list[Observation]:
    """One frame of each second."""
    seconds: dict[int, Observation] = {}
    with VideoFile(clip) as video:
        for frame in (frame for frame in video.frames() if int(frame.t) not in seconds):
            views = assistant.memory.models.image_encoder.views(frame.image())
            seconds[int(frame.t)] = Observation(views=views, interval=1.0)
    return list(seconds.values())


def play(assistant: Assistant, clips: Iterable[list[Observation]], start: datetime) -> list[Hint]:
    hints = []
    for t, observation in enumerate(each for clip in clips for each in clip):
        if hint := assistant.step(observation, now := start + timedelta(seconds=t)).hint:
            assistant.step(Receipt(hint.id), now)
            hints.append(hint)
    return hints


def main(footage: Path, home: Path) -> None:
    days, counts = (datetime(2026, 1, 1, 9, tzinfo=UTC) + timedelta(days=day) for day in count()), Counter[str]()
    write_json_lines(
        home / "tasks.jsonl", ({"name": name, "steps": [*steps.values()]} for name, steps in TASKS.items())
    )
    with Assistant(home, progress=progress) as assistant:
        assistant.procedures.add(home / "tasks.jsonl")
        names, clips = [*(clip for steps in TASKS.values() for clip in steps), *OTHERS], {}
        for done, name in enumerate(names, 1):
            clips[name] = observed(assistant, footage / "clips" / f"{name}.mp4")
            progress("Clips", done, len(names))
        for task, steps in TASKS.items():
            first, second, third = steps
            counts["false"] += len(play(assistant, map(clips.get, steps), day := next(days)))
            run = assistant.memory.procedures.journal.current(day + timedelta(minutes=5)).get(task.casefold())
            counts.update(steps=len(steps), found=len(run.done) if run else 0)
            hints = play(assistant, (clips[first], clips[third]), next(days))
            counts["asked"] += any(f"did you {steps[second].lower()}" in hint.text.lower() for hint in hints)
        unwanted = play(assistant, map(clips.get, OTHERS), next(days))
    print(f"Steps found: {counts['found']} of {counts['steps']}. Hints in {len(TASKS)} whole runs: {counts['false']}.")
    print(f"The skipped step is asked about in {counts['asked']} of {len(TASKS)}.")
    print(f"Hints in {sum(len(clips[name]) for name in OTHERS)} s of other clips: {len(unwanted)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().footage, Path(scratch))
