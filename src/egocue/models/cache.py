"""The cache that all wearers share, and converting a model into it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from egocue.core.errors import ModelError


def cache_folder() -> Path:
    return Path(os.environ.get("EGOCUE_CACHE") or user_cache_path("egocue", appauthor=False)).expanduser()


def make_once(target: Path, make: Callable[[Path], None]) -> None:
    """`make` creates the folder that it is given. The target appears whole or not at all, however many ask for it."""
    if target.is_dir():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if not target.is_dir():
            make(draft := Path(scratch) / "draft")
            draft.rename(target)


def convert(command: list[str], model: Path, out: Path, role: str) -> None:
    """Runs a module and its arguments in a process of its own, which frees torch after it."""
    line = [sys.executable, "-P", "-m", *command, str(model), str(out)]
    result = subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or [f"exit status {result.returncode}"])[-1]
        raise ModelError(f"{model}: cannot be used as the {role} ({cause})")
