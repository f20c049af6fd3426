"""Keeps the files of a home to their owner."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

_OWN_FILES = ("egocue.db", "settings.toml", "policy.onnx", "programs.json", "token", "tls.pem", "watching")


def make_private(home: Path) -> None:
    """A copied home has the modes that the copy gave it. A folder that holds other things too is left as it is."""
    with suppress(OSError):
        files = list(home.iterdir())
        own = [file for file in files if file.name.startswith(_OWN_FILES)]
        for path in [*own, *([home] if own == files else [])]:
            with suppress(OSError):
                if (mode := path.lstat().st_mode) & 0o077 and not stat.S_ISLNK(mode):
                    path.chmod(mode & 0o700)


def write_private(path: Path, data: bytes) -> None:
    """Whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor, name = tempfile.mkstemp(prefix=f"{path.name}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def sync(*folders: Path) -> None:
    """Makes the names in them outlast a power cut, where the system can."""
    for folder in folders:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
