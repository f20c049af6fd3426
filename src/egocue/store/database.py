"""The SQLite connection: opening, migrating and transactions."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from egocue.core.errors import StoreError
from egocue.store.migrations import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"egoc")
WAIT_SECONDS = 60
LOG_BYTES = 8 * 2**20
"""The write-ahead log is cut back to this after a large write."""
_ROWS_AT_ONCE = 128

Row = tuple[Any, ...]


class Database:
    def __init__(self, path: Path, *, overlay: bool = False) -> None:
        """With `overlay`, works on a copy in memory: nothing that is written reaches the file."""
        self.path = path
        with self._explained():
            if overlay:
                self._connection = _connect(":memory:")
                with closing(_connect(path)) as original:
                    original.backup(self._connection)
            else:
                path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                if not path.exists():
                    path.touch(mode=0o600)
                self._connection = _connect(path)
            try:
                self._migrate()
            except BaseException:
                self._connection.close()
                raise

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from error

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def insert_many(self, insert: str, rows: Iterable[Sequence[object]]) -> None:
        """Many rows to a statement, since the text index writes out all that it holds after each."""
        rows = iter(rows)
        with self.transaction():
            while batch := list(islice(rows, _ROWS_AT_ONCE)):
                places = f"({', '.join('?' * len(batch[0]))})"
                self.rows(f"{insert} VALUES {', '.join([places] * len(batch))}", *chain.from_iterable(batch))

    @contextmanager
    def transaction(self, *, synced: bool = True) -> Iterator[None]:
        """All or nothing. One opened inside another joins it.

        Unless `synced`, it does not wait for the disk, and a power cut soon after may undo it. A crash does not.
        """
        if self._connection.in_transaction:
            yield
            return
        self.rows(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
        try:
            with self._explained(), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield
        finally:
            self.rows("PRAGMA synchronous = FULL")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside it agree with one another, whatever other processes write meanwhile."""
        self.rows("SAVEPOINT snapshot")
        try:
            yield
        finally:
            if self._connection.in_transaction:
                self.rows("RELEASE snapshot")

    def revision(self) -> tuple[int, int]:
        """It differs after any write, by this process or another."""
        return self._connection.total_changes, self.value("PRAGMA data_version")

    def close(self) -> None:
        self._connection.close()

    def _migrate(self) -> None:
        outdated = self._version() < len(MIGRATIONS)
        self._use_wal()
        for pragma in (
            "foreign_keys = ON",
            "secure_delete = ON",
            "synchronous = FULL",
            f"journal_size_limit = {LOG_BYTES}",
        ):
            self.rows(f"PRAGMA {pragma}")
        if outdated:
            with self.transaction():
                # Asked again under the write lock: another process may have got there first.
                for statements in MIGRATIONS[self._version() :]:
                    for statement in statements:
                        self.rows(statement)
                self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
                self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        [(version, application, tables)] = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != APPLICATION_ID:
            raise StoreError(f"{self.path}: this database was not made by egocue")
        if version > len(MIGRATIONS):
            raise StoreError(
                f"{self.path}: written by a newer egocue (format {version}; this one reads up to {len(MIGRATIONS)}). "
                "Upgrade egocue. Nothing was changed."
            )
        return int(version)

    def _use_wal(self) -> None:
        # SQLite does not wait for the lock that this change needs, as it does for other statements.
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from error
        except OSError as error:
            raise StoreError(f"{error.filename or self.path}: {error.strerror}") from error


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)
