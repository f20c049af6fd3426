"""Builds case folders from the activities and scenarios that the project wrote, and nothing else.

python training/gate_cases.py DIR
"""

import itertools
import json
import random
import sys
from collections import Counter
from pathlib import Path

from egocue.cli.terminal import progress, show
from egocue.datasets.building import Recipe, build_cases
from egocue.datasets.recordings import Action, Dataset, Recording
from egocue.datasets.scenarios import read_bank

MATERIAL = Path(__file__).parent / "gate"
HISTORY_SIZES = (600, 0, 1500, 600, 1000, 600, 0, 1000)
"""A folder of two wearers for each. With 0, a history is its notes alone, as a new wearer's is."""


def activities(rng: random.Random) -> Dataset:
    """The activities were written without times, so each action is given a few seconds."""
    recordings = []
    for path in sorted((MATERIAL / "activities").glob("*.txt")):
        for number, block in enumerate(path.read_text(encoding="utf-8").strip().split("\n\n")):
            title, *lines = block.strip().splitlines()
            times = itertools.accumulate(rng.lognormvariate(1.0, 0.7) for _ in lines)
            actions = tuple(Action(round(t, 2), line) for t, line in zip(times, lines, strict=True))
            recordings.append(Recording(f"{path.stem}-{number}", title.removeprefix("# ").partition(":")[0], actions))
    return Dataset("egocue's activities", tuple(recordings), Counter())


def build_folders(out: Path) -> list[Path]:
    """No two share a scenario. Those that are there already are kept."""
    bank, folders = read_bank(MATERIAL / "scenarios"), []
    for seed, entries in enumerate(HISTORY_SIZES):
        folders.append(folder := out / f"cases-{seed}")
        if not folder.is_dir():
            recipe = Recipe(seed, wearers=2, scenarios=32, entries=entries, pixels=False)
            remarks = [scenario for scenario in bank if not scenario.trigger][seed :: len(HISTORY_SIZES)]
            offered = [scenario for scenario in bank if scenario.trigger] + remarks
            build_cases(activities(random.Random(seed)), offered, folder, recipe, progress)
        written = {
            json.loads(line)["text"]
            for path in (folder / "histories").iterdir()
            for line in path.read_text(encoding="utf-8").splitlines()
        }
        bank = [scenario for scenario in bank if not (scenario.trigger and scenario.notes[0] in written)]
    return folders


if __name__ == "__main__":
    show("\n".join(map(str, build_folders(Path(sys.argv[1])))))
