"""What the loaders of first-person data sets give: recordings, each with its narrated actions."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from egocue.core.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True, order=True, slots=True)
class Action:
    """What is being done `t` seconds into a recording, as a bare verb phrase where the wearer does it."""

    t: float
    text: str


@dataclass(frozen=True, slots=True)
class Recording:
    id: str
    wearer: str
    actions: tuple[Action, ...]
    """In time order."""
    video: Path | None = None


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    recordings: tuple[Recording, ...]
    skipped: Counter[str]
    """How many of each faulty thing were left out, such as "rows without a narration"."""

    @classmethod
    def of(cls, name: str, root: Path, recordings: Iterable[Recording], skipped: Counter[str]) -> "Dataset":
        """Says what is missing, and refuses a data set in which nothing is left."""
        usable = tuple(sorted((recording for recording in recordings if recording.actions), key=lambda r: r.id))
        faults = "; ".join(f"{what}: {number:,}" for what, number in skipped.items())
        if not usable:
            raise InputError(f"{root}: holds no narrated {name} recording" + (f" ({faults})" if faults else ""))
        if faults:
            log.warning("%s: left out %s.", root, faults)
        if absent := sum(recording.video is None for recording in usable):
            log.info("%s: %s of %s recordings have no video; their narrations need none.", root, absent, len(usable))
        return cls(name, usable, skipped)


def find_videos(root: Path, *patterns: str) -> dict[str, Path]:
    """The MP4 files in the folders that match, by name. An earlier pattern wins."""
    folders = [folder for pattern in reversed(patterns) for folder in sorted(root.glob(pattern)) if folder.is_dir()]
    return {path.stem: path for folder in folders for path in folder.glob("*.[mM][pP]4") if path.is_file()}
