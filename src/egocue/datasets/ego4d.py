"""Ego4D: its narrations, its Goal-Step annotations, and videos as its downloader lays them out."""

import codecs
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import ijson

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.core.text_files import read_text
from egocue.datasets.recordings import Action, Dataset, Recording, find_videos
from egocue.models.dictionary import base_form

_RELEASES = ("v2/", "v1/", "")
_ANNOTATIONS = (*(f"{release}annotations/" for release in _RELEASES), "")
_VIDEO_FOLDERS = tuple(f"{release}{size}" for size in ("video_540ss", "full_scale") for release in _RELEASES)
_TAG = re.compile(r"#\s?(?:c|o|unsure|summary)\b", re.IGNORECASE)
_WEARER_ACTS = re.compile(r"[Cc] (\w+)(.*)")


def narration_files(root: Path) -> list[Path]:
    return _find(root, _ANNOTATIONS, "narration.json", "narrations.json")[:1]


def goal_step_files(root: Path) -> list[Path]:
    return _find(root, _ANNOTATIONS, "goalstep_*.json")


def load_narrations(
    root: Path, videos: Path | None = None, only: Collection[str] = (), progress: Progress = silent
) -> Dataset:
    """One pass for each video, as the two describe the same events. Summaries are left out: they tell the future."""
    actions, skipped = {}, Counter[str]()
    for path in narration_files(root):
        for uid, video in _stream(path, None, progress):
            if only and uid not in only:
                continue
            passes = [_list(_field(video, f"narration_pass_{number}"), "narrations") for number in (1, 2)]
            lines = [(_field(line, "timestamp_sec"), _field(line, "narration_text")) for line in passes[0] or passes[1]]
            skipped += Counter({"videos without narrations": not lines})
            actions[uid] = _actions(((t, _from_narration(text)) for t, text in lines), "narrations", skipped)
    return _dataset("Ego4D narrations", root, videos, actions, skipped, progress)


def load_goal_step(
    root: Path, videos: Path | None = None, only: Collection[str] = (), progress: Progress = silent
) -> Dataset:
    """A step is told by its substeps where it has any. Goals and summaries are left out: they tell the future."""
    actions, skipped = {}, Counter[str]()
    for path in goal_step_files(root):
        for video in _stream(path, "videos.item", progress):
            uid = _field(video, "video_uid")
            if only and uid not in only:
                continue
            if not isinstance(uid, str) or not (steps := _list(video, "segments")):
                skipped["videos without an id or steps, as in the test split"] += 1
                continue
            parts = [part for step in steps for part in _list(step, "segments") or [step]]
            lines = ((_field(part, "start_time"), _field(part, "step_description")) for part in parts)
            actions[uid] = _actions(lines, "steps", skipped)
    return _dataset("Ego4D Goal-Step", root, videos, actions, skipped, progress)


def _from_narration(text: object) -> str:
    """ "#C C opens the tin" becomes "open the tin". What others do keeps its subject."""
    plain = " ".join(_TAG.sub(" ", text).split()) if isinstance(text, str) else ""
    return f"{base_form(acts[1])}{acts[2]}" if (acts := _WEARER_ACTS.fullmatch(plain)) else plain


def _actions(lines: Iterable[tuple[object, object]], what: str, skipped: Counter[str]) -> tuple[Action, ...]:
    actions = []
    for t, text in lines:
        words = " ".join(text.split()).rstrip(". ") if isinstance(text, str) else ""
        if words and isinstance(t, int | float) and t <= limits.SOURCE_SECONDS:
            actions.append(Action(max(0.0, float(t)), words))
        else:
            skipped[f"{what} without a time or text"] += 1
    return tuple(sorted(actions))


def _dataset(
    name: str,
    root: Path,
    videos: Path | None,
    actions: dict[str, tuple[Action, ...]],
    skipped: Counter[str],
    progress: Progress,
) -> Dataset:
    wearers, files = _wearers(root, progress), find_videos(videos or root, *_VIDEO_FOLDERS)
    recordings = [Recording(uid, wearers.get(uid, uid), lines, files.get(uid)) for uid, lines in actions.items()]
    return Dataset.of(name, root, recordings, skipped)


def _wearers(root: Path, progress: Progress) -> dict[str, str]:
    """Who wore the camera, by video. Without a participant's id, the parts of one recording still share a wearer."""
    wearers = {
        uid: f"participant-{participant}"
        for path in _find(root, ("", *_RELEASES), "ego4d.json")[:1]
        for video in _stream(path, "videos.item", progress)
        if isinstance(uid := _field(video, "video_uid"), str)
        and (participant := _field(video, "fb_participant_id")) is not None
    }
    for path in _find(root, _ANNOTATIONS, "goalstep_video_groups.tsv"):
        for line in read_text(path).splitlines():
            if parts := re.findall(r"(?:grp-)?\w{8}(?:-\w{4}){3}-\w{12}", line):
                wearer = next((wearers[part] for part in parts if part in wearers), parts[0])
                wearers |= {uid: wearer for part in parts for uid in (part, f"grp-{part}")}
    return wearers


def _stream(path: Path, prefix: str | None, progress: Progress) -> Iterator[Any]:
    """The items under a prefix, or else the top object's pairs, one at a time: these files run to gigabytes."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0)
        try:
            for item in (
                ijson.items(file, prefix, use_float=True) if prefix else ijson.kvitems(file, "", use_float=True)
            ):
                progress(f"Reading {path.name} (MB)", file.tell() >> 20, (size >> 20) + 1)
                yield item
        except (ijson.JSONError, UnicodeDecodeError) as error:
            raise InputError(f"{path}: not valid JSON in UTF-8, or cut off ({str(error).splitlines()[0]})") from None


def _find(root: Path, folders: Iterable[str], *names: str) -> list[Path]:
    """Only those of the first folder that has any, so that two releases are not mixed."""
    found = (sorted(path for name in names for path in root.glob(f"{folder}{name}")) for folder in folders)
    return next(filter(None, found), [])


def _field(record: object, name: str) -> Any:
    return record.get(name) if isinstance(record, dict) else None


def _list(record: object, name: str) -> list[Any]:
    return value if isinstance(value := _field(record, name), list) else []
