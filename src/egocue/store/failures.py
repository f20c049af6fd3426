"""Turns SQLite's errors, and rows that make no sense, into errors that name the likely cause and the remedy."""

import errno
import functools
import shutil
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

from egocue.core.errors import StoreError

P = ParamSpec("P")
T = TypeVar("T")

REMEDY = "Run `egocue doctor --repair`."
_LITTLE_ROOM = 2**20
_OF_DAMAGE = ("no such table", "no such column", "vtable constructor", "invalid fts5", "Could not decode", "malformed")
"""SQLite has no code of their own for these."""
_OF_WRITING = (
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_TRUNCATE,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class NoRoomError(StoreError):
    """A write failed that will work once there is room."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        # The same words whichever call failed, so that a loop can tell it once.
        return (
            f"{self.path}: cannot be written. Most likely its disk or the temporary folder's is full, or a quota or "
            "limit is reached. Make room and try again."
        )


class DamagedError(StoreError):
    def __init__(self, fault: str, path: Path | None = None) -> None:
        super().__init__(fault, path)
        self.fault = fault

    def __str__(self) -> str:
        return f"{self.args[1] or 'The store'} is damaged ({self.fault}). {REMEDY}"


def explained(error: sqlite3.Error | OSError, path: Path) -> StoreError:
    if isinstance(error, OSError):
        return (
            NoRoomError(path) if error.errno in _NO_ROOM else StoreError(f"{error.filename or path}: {error.strerror}")
        )
    code = getattr(error, "sqlite_errorcode", 0)
    kind = code & 0xFF
    if kind == sqlite3.SQLITE_FULL or code in _OF_WRITING or (kind == sqlite3.SQLITE_CANTOPEN and _is_full(path)):
        return NoRoomError(path)
    if kind in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or str(error).startswith(_OF_DAMAGE):
        return DamagedError(ascii(str(error).partition(" with text")[0][:80])[1:-1], path)
    advice = {
        sqlite3.SQLITE_BUSY: "Another program has been writing to it for a long time; try again when that is done.",
        sqlite3.SQLITE_CANTOPEN: "Check that you may read and write it and its folder.",
        sqlite3.SQLITE_READONLY: "Check that you may write it and its folder, and that the disk is not read-only.",
        sqlite3.SQLITE_IOERR: "The disk may be failing or unplugged, or be a network drive that cannot lock files.",
        sqlite3.SQLITE_CONSTRAINT: f"If this happens again, an index may be damaged. {REMEDY}",
    }
    return StoreError(f"{path}: {error}. {advice[kind]}" if kind in advice else f"{path}: {error}")


def decoder(what: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a function that makes `what` from stored values. SQLite keeps no checksums, so they may be anything."""

    def decorate(decode: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(decode)
        def checked(*arguments: P.args, **options: P.kwargs) -> T:
            try:
                return decode(*arguments, **options)
            except (ValueError, TypeError, LookupError, AttributeError, OverflowError, OSError) as error:
                raise DamagedError(f"{what} cannot be read") from error

        return checked

    return decorate


def _is_full(path: Path) -> bool:
    try:
        return shutil.disk_usage(path.parent).free < _LITTLE_ROOM
    except OSError:
        return False
