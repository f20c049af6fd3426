"""Tells which data set a folder holds, and loads it."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Literal

from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.datasets import ego4d, epic_kitchens
from egocue.datasets.recordings import Dataset

Annotations = Literal["epic-kitchens", "ego4d-narrations", "ego4d-goalstep"]


def load_dataset(
    root: Path,
    annotations: Annotations | None = None,
    videos: Path | None = None,
    only: Collection[str] = (),
    progress: Progress = silent,
) -> Dataset:
    """`videos` is where the downloader wrote, if that is not `root`. `only` picks videos by id."""
    for folder in filter(None, (root, videos)):
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
    if annotations in (None, "epic-kitchens") and epic_kitchens.annotation_files(root):
        dataset = epic_kitchens.load_epic_kitchens(root, videos)
    elif annotations in (None, "ego4d-narrations") and ego4d.narration_files(root):
        dataset = ego4d.load_narrations(root, videos, only, progress)
    elif annotations in (None, "ego4d-goalstep") and ego4d.goal_step_files(root):
        dataset = ego4d.load_goal_step(root, videos, only, progress)
    else:
        raise InputError(
            f"{root}: holds no {annotations or 'known'} annotations. EPIC-KITCHENS has EPIC_100_train.csv and the "
            "like; Ego4D has narration.json or goalstep_*.json, here or in v2/annotations."
        )
    if unknown := sorted(set(only) - {recording.id for recording in dataset.recordings}):
        raise InputError(f"{root}: has no narrations for the video {unknown[0]}")
    return replace(dataset, recordings=tuple(r for r in dataset.recordings if not only or r.id in only))
