"""EPIC-KITCHENS-100: its annotation tables, and videos as its downloader lays them out."""

from collections import Counter, defaultdict
from pathlib import Path

from egocue.core.errors import InputError
from egocue.core.text_files import read_text
from egocue.datasets.recordings import Action, Dataset, Recording, find_videos
from egocue.perception.narrations import seconds_from
from egocue.perception.tables import find_header, table_records

NAME = "EPIC-KITCHENS-100"
_VIDEO_FOLDERS = ("P*/videos", "EPIC-KITCHENS/P*/videos", "videos/*/P*", "videos")


def annotation_files(root: Path) -> list[Path]:
    """The tables of actions, whether `root` is the annotations' repository or holds it."""
    places = ("", "UDA_annotations/", "*annotations*/", "*annotations*/UDA_annotations/")
    found = {path for place in places for path in root.glob(f"{place}EPIC_100_*.csv")}
    return sorted(
        path for path in found if not any(part in path.name for part in ("classes", "info", "tail", "ids", "sentence"))
    )


def load_epic_kitchens(root: Path, videos: Path | None = None) -> Dataset:
    actions: dict[str, dict[str, Action]] = defaultdict(dict)
    skipped = Counter[str]()
    for path in annotation_files(root):
        table = read_text(path)
        if (header := find_header(table, {"narration_id"}, {"video_id"})) is None:
            raise InputError(f"{path}: expected the columns narration_id and video_id")
        for place, cells in table_records(table, header, path):
            row = {name: cell.strip() for name, cell in cells.items()}
            if not (text := " ".join(row.get("narration", "").split())):
                skipped["rows without a narration, as in the test split"] += 1
            elif not row.get("video_id") or not (start := row.get("start_timestamp") or row.get("narration_timestamp")):
                skipped["rows without a video_id or a time"] += 1
            else:
                # The domain adaptation tables repeat rows of the main ones.
                key = row.get("narration_id") or place
                actions[row["video_id"]][key] = Action(seconds_from(start, place), text)
    files = find_videos(videos or root, *_VIDEO_FOLDERS)
    recordings = (
        Recording(video, video.partition("_")[0], tuple(sorted(rows.values())), files.get(video))
        for video, rows in actions.items()
    )
    return Dataset.of(NAME, root, recordings, skipped)
