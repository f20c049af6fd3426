"""Copies a home while other programs use it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from egocue.core.errors import InputError
from egocue.core.progress import Progress, silent
from egocue.store.failures import DamagedError, NoRoomError, explained
from egocue.store.privacy import sync, write_private
from egocue.store.store import STORE_FILE, UNSCRUBBED, Store

BESIDES = ("settings.toml", "policy.onnx", "programs.json")
"""Not the server's token and key, which belong to one machine."""
_LOCK = "unfinished"


@dataclass(frozen=True, slots=True)
class Backup:
    folder: Path
    entries: int
    bytes: int
    files: tuple[str, ...]


def back_up(home: Path, folder: Path, progress: Progress = silent) -> Backup:
    """The folder must be new or empty. It gets a whole and sound copy, or stays as it was."""
    try:
        folder = _checked(folder, home)
        with _draft_of(folder) as draft:
            with closing(Store(home)) as store:
                store.copy_to(draft / STORE_FILE, lambda done, total: progress("Copying", done, total))
            entries = _verified(draft, home, progress)
            for name in BESIDES:
                with suppress(FileNotFoundError):
                    write_private(draft / name, (home / name).read_bytes())
            sync(draft)
            files = sorted(draft.iterdir())
            size = sum(file.stat().st_size for file in files)
            with suppress(FileNotFoundError):
                folder.rmdir()  # It fails if something has been put there meanwhile.
            draft.rename(folder)
            sync(folder.parent)
    except OSError as error:
        raise explained(error, folder) from error
    except NoRoomError as error:
        raise error if error.path == home / STORE_FILE else NoRoomError(folder) from None
    return Backup(folder, entries, size, tuple(file.name for file in files))


def _checked(given: Path, home: Path) -> Path:
    if not (home / STORE_FILE).is_file():
        raise InputError(f"There is no store in {home}, so there is nothing to back up.")
    folder = Path(os.path.realpath(given.expanduser()))
    if any(place.exists() and place.samefile(home) for place in (folder, *folder.parents)):
        raise InputError(f"{given}: is inside the home, where `forget` could not reach the copy. Give another place.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{given}: already holds something. Give a folder that is new or empty.")
    if os.path.ismount(folder) or (folder.exists() and folder.samefile(".")):
        raise InputError(f"{given}: is a disk's top folder or the current one. Give a new folder inside it.")
    return folder


@contextmanager
def _draft_of(folder: Path) -> Iterator[Path]:
    """A backup that is killed leaves its draft, hidden. The next one beside it clears that away."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    for left in folder.parent.glob(f".egocue-backup-*/{_LOCK}"):
        with suppress(Timeout, OSError, NotImplementedError), FileLock(left, timeout=0):
            if (left.parent / "home").exists():  # If not, its maker may be just about to take the lock.
                shutil.rmtree(left.parent, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=".egocue-backup-", dir=folder.parent, ignore_cleanup_errors=True) as scratch,
        FileLock(Path(scratch, _LOCK)),
    ):
        (draft := Path(scratch, "home")).mkdir(0o700)
        yield draft


def _verified(draft: Path, home: Path, progress: Progress) -> int:
    """A backup that is damaged might take the place of a sound one."""
    with closing(Store(draft)) as copy:
        if faults := copy.faults(progress):
            raise DamagedError(faults[0], home / STORE_FILE)
        if copy.meta(UNSCRUBBED):  # Opening it has tried, and only warned.
            copy.scrub()
        return copy.entries.count()
