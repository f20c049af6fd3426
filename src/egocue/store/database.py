"""The SQLite connection: opening, migrating and transactions."""

import random
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from egocue.core.errors import StoreError
from egocue.store.failures import DamagedError, NoRoomError, explained
from egocue.store.migrations import MIGRATIONS

APPLICATION_ID = int.from_bytes(b"egoc")
WAIT_SECONDS = 60
LOG_BYTES = 8 * 2**20
"""The write-ahead log is cut back to this after a large write."""
_ROWS_AT_ONCE = 128
_PRAGMAS = (
    "journal_mode = WAL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "synchronous = FULL",
    f"journal_size_limit = {LOG_BYTES}",
)

Row = tuple[Any, ...]


class Database:
    """Programs share a store through a small file beside it, which a full disk may have no room for.

    It can then still be used by one program at a time, so it is opened for each use and closed again, until there is.
    """

    def __init__(self, path: Path, *, overlay: bool = False, scratch: sqlite3.Connection | None = None) -> None:
        """With `overlay`, works on a copy in memory, and with `scratch` on that: nothing reaches the file."""
        self.path = path
        self._connection, self._openings = scratch, 0
        self._is_cramped = self._is_writing = False
        try:
            with self._explained():
                if overlay:
                    self._connection = connect(":memory:")
                    with closing(connect(path)) as original:
                        original.backup(self._connection)
                if self._connection:
                    self._configure(self._connection)
                else:
                    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                    if not path.exists():
                        path.touch(mode=0o600)
            self._migrate()
        except BaseException:
            self.close()
            raise

    @property
    def is_writing(self) -> bool:
        return self._is_writing

    def rows(self, sql: str, *parameters: object) -> list[Row]:
        if self._connection is None:
            with self.connected():
                return self.rows(sql, *parameters)
        if self._is_writing and not self._connection.in_transaction:
            # SQLite has undone it, and the rest of it would be stored on its own.
            raise StoreError(f"{self.path}: a part of this change failed, so none of it was stored.")
        try:
            return self._connection.execute(sql, parameters).fetchall()
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._explain(error) from error

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def write_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self.connected() as connection:
            connection.executemany(sql, rows)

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
        if self._is_writing or (self._connection and self._connection.in_transaction):
            self.rows("SELECT 1")  # Fails if SQLite has undone it.
            yield
            return
        with self.connected() as connection:
            self.rows(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            try:
                self.rows("BEGIN IMMEDIATE")
                self._is_writing = True
                # A newer release may have migrated the store since this program opened it.
                refuse_if_newer(self.value("PRAGMA user_version"), self.path)
                yield
                self.rows("COMMIT")
            except BaseException as error:
                with suppress(sqlite3.Error):
                    connection.rollback()
                    if isinstance(error, NoRoomError):  # The log can then be used again from its start.
                        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                raise
            finally:
                self._is_writing = False
                self.rows("PRAGMA synchronous = FULL")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads inside it agree with one another, whatever other processes write meanwhile."""
        with self.connected() as connection:
            self.rows("SAVEPOINT snapshot")
            try:
                yield
            finally:
                if connection.in_transaction:
                    self.rows("RELEASE snapshot")

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """SQLite's errors inside it are explained."""
        with self._explained():
            if self._connection:
                yield self._connection
                return
            self._connection = self._open()
            try:
                yield self._connection
            finally:
                if self._is_cramped:
                    self._connection.close()
                    self._connection = None

    def copy_to(self, path: Path, progress: Callable[[int, int], None]) -> None:
        """As it is at one moment. Other programs go on writing."""
        with self.snapshot(), self.connected() as connection:
            self.rows("SELECT 1 FROM meta LIMIT 1")  # Without a read under way, each write would restart the copy.
            copy_pages(connection, path, progress)

    def empty_log(self) -> bool:
        """False if a reader holds on to it. SQLite waits for readers, but not for another program's checkpoint."""
        deadline = time.monotonic() + WAIT_SECONDS
        while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
        return True

    def revision(self) -> tuple[int, int]:
        """It differs after any write, by this process or another."""
        with self.connected() as connection:
            # Between two openings, others may have written anything.
            return connection.total_changes, (self._openings << 32) + self.value("PRAGMA data_version")

    def close(self) -> None:
        self._connection = self._connection or connect(":memory:")  # So that it is not opened again.
        self._connection.close()

    def _open(self) -> sqlite3.Connection:
        self._openings += 1
        self._is_cramped, deadline = False, time.monotonic() + WAIT_SECONDS
        while True:
            connection = connect(self.path)
            try:
                if self._is_cramped:
                    # Two that waited for this lock would each hold what the other needs.
                    connection.execute("PRAGMA busy_timeout = 0")
                    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                self._configure(connection)
                return connection
            except BaseException as error:
                connection.close()
                if not isinstance(error, sqlite3.OperationalError):
                    raise
                if not self._is_cramped and isinstance(self._explain(error), NoRoomError):
                    self._is_cramped = True
                # SQLite does not wait for the lock that a change to WAL needs, as it does for other statements.
                elif (
                    getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY and time.monotonic() < deadline
                ):
                    self._is_cramped = False
                    time.sleep(random.SystemRandom().uniform(0.002, 0.03))
                else:
                    raise

    def _configure(self, connection: sqlite3.Connection) -> None:
        format_of(connection, self.path)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    def _migrate(self) -> None:
        if self.value("PRAGMA user_version") < len(MIGRATIONS):
            with self.transaction():
                # Asked again under the write lock: another process may have got there first.
                for statements in MIGRATIONS[self.value("PRAGMA user_version") :]:
                    for statement in statements:
                        self.rows(statement)
                self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
                self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error | OSError | UnicodeDecodeError) -> StoreError:
        if isinstance(error, UnicodeDecodeError):  # SQLite's message quotes the garbage that it met.
            return DamagedError("its list of tables cannot be read", self.path)
        return explained(error, self.path)


def connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def format_of(connection: sqlite3.Connection, path: Path) -> int:
    """Refuses what this release must not touch."""
    try:
        [(version, application, tables)] = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version, pragma_application_id"
        )
    except UnicodeDecodeError:
        raise DamagedError("its list of tables cannot be read", path) from None
    if tables and application != APPLICATION_ID:
        raise StoreError(f"{path}: this database was not made by egocue")
    refuse_if_newer(version, path)
    return int(version)


def refuse_if_newer(version: int, path: Path) -> None:
    if version > len(MIGRATIONS):
        raise StoreError(
            f"{path}: written by a newer egocue (format {version}; this one reads up to {len(MIGRATIONS)}). "
            "Upgrade egocue. Nothing was changed."
        )


def copy_pages(source: sqlite3.Connection, path: Path, progress: Callable[[int, int], None]) -> None:
    """To a new file that only its owner can read. Damage is copied too."""
    try:
        path.touch(mode=0o600, exist_ok=False)
        with closing(connect(path)) as copy:
            source.backup(copy, pages=1024, progress=lambda _, left, pages: progress(pages - left, pages))
    except (sqlite3.Error, OSError) as error:
        raise explained(error, path) from error
