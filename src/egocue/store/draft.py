"""A new store, made from what can be read of the old one, that then takes its place in one transaction.

SQLite cannot drop or rebuild an index whose pages are garbage, so nothing is mended where it lies. The draft is in a
temporary file that has no name: however the program ends, no copy is left.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from egocue.core.errors import StoreError
from egocue.core.progress import Progress, in_batches, silent
from egocue.store.database import Database, Row, connect, copy_pages, format_of
from egocue.store.failures import DamagedError, explained
from egocue.store.migrations import MIGRATIONS
from egocue.store.salvage import Salvage
from egocue.store.store import STORE_FILE, Store
from egocue.store.tables import COPIED, READ, TRUTH, has_rowid, key_of, senseless_rows

_BATCH = 128


class OvertakenError(StoreError):
    """Something was forgotten while the draft was made, and its words must not come back."""


@dataclass(frozen=True, slots=True)
class Loss:
    """Of a table of the truth. `lost` is None where nothing tells how many rows there were."""

    table: str
    saved: int
    lost: int | None


class Draft:
    """Vectors, keys, mentions and looks are left out, for whoever has the models to fill in."""

    def __init__(self, home: Path) -> None:
        self.path = home / STORE_FILE
        with suppress(DamagedError):
            Database(self.path).close()  # Migrates it, if that can be done.
        with ExitStack() as stack, self._explained():
            self._old = stack.enter_context(closing(self._connect()))
            self._format = format_of(self._old, self.path)
            if self._format < 2:
                raise DamagedError("it cannot be brought to a later format")
            scratch = connect("")
            scratch.execute(f"PRAGMA page_size = {self._old.execute('PRAGMA page_size').fetchone()[0]}")
            self._db = stack.enter_context(closing(Database(self.path, scratch=scratch)))
            self.close = stack.pop_all().close
        # Rows come as they can be read, and those left without their entry are dropped afterwards.
        self._db.rows("PRAGMA foreign_keys = OFF")
        self.store = Store(home, database=self._db)
        self.damaged: set[str] = set()
        """The tables of which rows are missing."""
        self._hashes: dict[str, dict[Row, int]] = {table: {} for table in COPIED}
        self._listed: dict[str, int] = {}
        self._version = 0

    @property
    def are_notes_damaged(self) -> bool:
        return not self.damaged.isdisjoint(READ)

    @property
    def losses(self) -> list[Loss]:
        saved = {table: self._count(table) for table in TRUTH if table in self.damaged}
        known = {table: max(self._listed.get(table, 0), len(self._hashes[table])) for table in saved}
        return [Loss(table, count, max(known[table] - count, 0) or None) for table, count in saved.items()]

    def had_looks_besides(self, model: str) -> bool:
        with self._explained():
            looks = Salvage(self._old, self.path, "looks", ["model"])
            return any(row != (model,) for row in looks.by_rowid()) or not looks.is_whole

    def fill(self, progress: Progress) -> None:
        with self._db.transaction():
            self._copy(progress)
            for [table] in in_batches(COPIED, 1, "Checking what was read", progress):
                for key in list(senseless_rows(self._db, table)):
                    self._delete(table, key)
                    self.damaged.add(table)
            self._tidy()

    def install(self, finish: Callable[[bool], None], progress: Progress) -> None:
        """Takes the write lock, brings in what others wrote meanwhile, calls `finish`, and overwrites the store.

        `finish` is told whether there was anything new. Until the last page is written, nothing has changed.
        """
        is_locked = False

        def on_page(status: int, left: int, pages: int) -> None:
            nonlocal is_locked
            if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise StoreError(f"{self.path}: another program has been writing for a long time. Nothing was changed.")
            if status == sqlite3.SQLITE_OK and not is_locked:
                is_locked = True
                finish(self._catch_up())
                self.store.mark_changed("vectors", "notes", "procedures", "times", "erasure")
            if left and left % 256 == 0:
                progress("Writing the store", pages - left, pages)

        with self._db.connected() as draft, closing(self._connect()) as target:
            target.execute("PRAGMA synchronous = FULL")
            try:
                # It holds the lock from its first page on, and starts again by itself when the draft changes.
                draft.backup(target, pages=1, progress=on_page)
            finally:
                with suppress(sqlite3.Error):
                    target.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_original(self, path: Path, progress: Callable[[int, int], None]) -> None:
        copy_pages(self._old, path, progress)

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self.path)
        # The first lets SQLite open a file that is cut short, or in whose list of tables a row is garbage.
        for pragma in ("writable_schema", "cell_size_check"):
            with suppress(sqlite3.DatabaseError):
                connection.execute(f"PRAGMA {pragma} = ON")
        return connection

    def _catch_up(self) -> bool:
        if self._old.execute("PRAGMA data_version").fetchone()[0] == self._version:
            return False
        if format_of(self._old, self.path) != self._format:
            raise OvertakenError(f"{self.path}: another program has migrated it. Nothing was changed.")
        erasure = self.store.meta("erasure")
        with self._db.transaction():
            self._copy(silent)
            self._tidy()
        if self.store.meta("erasure") != erasure:
            raise OvertakenError(f"{self.path}: another program keeps erasing entries. Nothing was changed.")
        return True

    def _copy(self, progress: Progress) -> None:
        """The second time, only what has changed is written."""
        self._old.execute("BEGIN")
        try:
            self._version = self._old.execute("PRAGMA data_version").fetchone()[0]
            for table in COPIED:
                self._copy_table(table, progress)
            # No key may be used twice, even one whose row is gone.
            for name, last in Salvage(self._old, self.path, "sqlite_sequence", ["name", "seq"]).by_rowid():
                if name in COPIED and isinstance(last, int):
                    self._db.rows("DELETE FROM sqlite_sequence WHERE name = ? AND seq < ?", name, last)
                    self._db.rows(
                        "INSERT INTO sqlite_sequence SELECT ?1, ?2 WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)",
                        *(name, last),
                    )
        finally:
            self._old.rollback()

    def _copy_table(self, table: str, progress: Progress) -> None:
        names = "SELECT name FROM pragma_table_info(?) WHERE name != 'vector'"
        wanted = self._db.rows(names, table)
        columns = [name for (name,) in self._old.execute(names, (table,)) if (name,) in wanted]
        key = key_of(self._db, table)
        if not set(key) <= set(columns):
            if any(f"CREATE TABLE {table} " in sql for migration in MIGRATIONS[: self._format] for sql in migration):
                self.damaged.add(table)
            return
        salvage, places = Salvage(self._old, self.path, table, columns), [columns.index(name) for name in key]
        listed = self._listed[table] = salvage.listed()
        before, hashes, new, changed = self._hashes[table], dict[Row, int](), list[Row](), list[Row]()
        for row in salvage.by_rowid() if has_rowid(self._db, table) else salvage.by_key(key):
            if (own := tuple(row[place] for place in places)) in hashes:
                continue
            hashes[own] = hash(row)
            if before.get(own) != hashes[own]:
                (changed if own in before else new).append(row)
            if len(new) == _BATCH and not before:
                self._insert(table, columns, new)
                new = []
                progress(f"Reading {table}", len(hashes), max(listed, len(hashes) + 1))
        for own in before.keys() - hashes.keys():
            self._delete(table, own)
        for batch in in_batches(new, _BATCH):
            self._insert(table, columns, list(batch))
        # An entry that has been dated anew is indexed anew.
        settings = ", ".join([*(f'"{name}" = ?' for name in columns), *(["vector = x''"] * (table == "entries"))])
        for row in changed:
            self._db.rows(f"UPDATE {table} SET {settings} WHERE {_is(key)}", *row, *(row[place] for place in places))
        self._hashes[table] = hashes
        if not salvage.is_whole or listed > len(hashes):
            self.damaged.add(table)

    def _insert(self, table: str, columns: list[str], rows: list[Row]) -> None:
        blank = {"vector": b""} if table in ("entries", "notes") else {}
        names = ", ".join(f'"{name}"' for name in (*columns, *blank))
        # What has been derived for the draft gives way to what another program has written since.
        insert = f"INSERT {'OR REPLACE ' * (table in (*READ, 'meta'))}INTO {table} ({names})"
        try:
            self._db.insert_many(insert, ((*row, *blank.values()) for row in rows))
        except StoreError as error:
            if not isinstance(error.__cause__, sqlite3.IntegrityError) and "malformed JSON" not in str(error):
                raise
            if len(rows) == 1:
                self.damaged.add(table)
            for row in rows if len(rows) > 1 else ():
                self._insert(table, columns, [row])

    def _delete(self, table: str, key: Row) -> None:
        self._db.rows(f"DELETE FROM {table} WHERE {_is(key_of(self._db, table))}", *key)

    def _tidy(self) -> None:
        db = self._db
        for table in ("mentions", "keys"):
            db.rows(f"DELETE FROM {table} WHERE entry NOT IN (SELECT id FROM entries WHERE length(vector))")
        db.rows("UPDATE entries SET routine = NULL WHERE routine NOT IN (SELECT id FROM entries)")
        for table in COPIED:
            references = 'SELECT "from", "table", "to" FROM pragma_foreign_key_list(?) WHERE on_delete = \'CASCADE\''
            for column, parent, own in db.rows(references, table):
                db.rows(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT {own} FROM {parent}) AND {column} NOTNULL")
                if db.value("SELECT changes()"):
                    self.damaged.add(table)
        if "expiry" in self.damaged or self._format < 3:
            # As a migration queues them, so that only a limit which the wearer has chosen lets them go.
            db.rows(
                "INSERT OR IGNORE INTO expiry SELECT key, min(time, ?1), min(time, ?1), 1, bytes "
                "FROM entries JOIN entry_sizes USING (key, id) WHERE source = 'seen' AND id NOT IN cited_entries",
                time.time(),
            )
        for (task,) in db.rows("SELECT task FROM versions UNION SELECT task FROM step_words"):
            self.store.versions.index(task)

    def _count(self, table: str) -> int:
        return int(self._db.value(f"SELECT count(*) FROM {table}"))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise explained(error, self.path) from error


def _is(key: list[str]) -> str:
    return " AND ".join(f'"{name}" IS ?' for name in key)
