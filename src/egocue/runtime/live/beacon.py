"""Tells the other programs on a home that a camera is being watched.

They then learn what a new trigger looks like before they store it, and spare the loop those seconds.
"""

import time
from contextlib import suppress
from pathlib import Path

BEACON_FILE = "watching"
FADE_SECONDS = 10.0


class Beacon:
    def __init__(self, home: Path | None) -> None:
        self._path, self._is_own = home and home / BEACON_FILE, False

    def light(self) -> None:
        """It fades unless this is called again."""
        self._is_own = True
        if self._path:
            with suppress(OSError):
                self._path.touch(0o600)

    def put_out(self) -> None:
        if self._path and self._is_own:
            with suppress(OSError):
                self._path.unlink()
        self._is_own = False

    @property
    def is_lit_by_another(self) -> bool:
        try:
            return bool(
                self._path and not self._is_own and abs(time.time() - self._path.stat().st_mtime) < FADE_SECONDS
            )
        except OSError:
            return False
