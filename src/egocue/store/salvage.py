"""Reads what can be read of a table whose pages may be garbage. It uses no index."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from egocue.store.database import Row
from egocue.store.failures import DamagedError, explained

_TRIES = 256
"""Past a bad page, the rows are sought in steps that double after so many misses."""
_LAST_ROWID = 2**40


class Salvage:
    """Once the rows have been read, `is_whole` tells whether those were all."""

    def __init__(self, connection: sqlite3.Connection, path: Path, table: str, columns: Sequence[str]) -> None:
        self._connection, self._path, self._table = connection, path, table
        self._columns = ", ".join(f'"{column}"' for column in columns)
        self.is_whole = True

    def by_rowid(self) -> Iterator[Row]:
        select = f"SELECT rowid, {self._columns} FROM {self._table} NOT INDEXED WHERE rowid > ?"
        last = 0
        while True:
            failed: list[bool] = []
            for row in self._read(f"{select} ORDER BY rowid", (last,), failed):
                self.is_whole &= row[0] > last
                last = max(last, row[0])
                yield row[1:]
            if not (failed and (found := self._next_readable(select, last))):
                return
            # A long step may have passed over some.
            passed = self._read(f"{select} AND rowid < ? ORDER BY rowid DESC", (last, found[0]), [])
            yield from (row[1:] for row in (*reversed(list(passed)), found))
            last = found[0]

    def by_key(self, key: Sequence[str]) -> Iterator[Row]:
        """For a table without rowids, which is read from both ends. Some rows may come twice."""
        select = f"SELECT {self._columns} FROM {self._table} INDEXED BY sqlite_autoindex_{self._table}_1 ORDER BY"
        yield from self._read(f"{select} {', '.join(key)}", (), [])
        if not self.is_whole:
            yield from self._read(f"{select} {' DESC, '.join(key)} DESC", (), [])

    def listed(self) -> int:
        """How many rows the table's first index knows of, or 0 if that cannot be told."""
        index, was_whole = f"sqlite_autoindex_{self._table}_1", self.is_whole
        count = 0
        for (column,) in self._read("SELECT name FROM pragma_index_info(?) LIMIT 1", (index,), []):
            sql = f'SELECT count("{column}") FROM {self._table} INDEXED BY {index}'
            count = sum(number for (number,) in self._read(sql, (), []))
        self.is_whole = was_whole
        return count

    def _next_readable(self, select: str, last: int) -> Row | None:
        misses = 0
        while last < _LAST_ROWID:
            failed: list[bool] = []
            rows = list(self._read(f"{select} ORDER BY rowid LIMIT 1", (last,), failed))
            if not failed and (not rows or rows[0][0] > last):
                return next(iter(rows), None)
            last, misses = last + 2 ** (misses // _TRIES), misses + 1
        return None

    def _read(self, sql: str, parameters: Row, failed: list[bool]) -> Iterator[Row]:
        try:
            with closing(self._connection.execute(sql, parameters)) as rows:
                yield from rows
        except sqlite3.Error as error:
            # A bad sector is damage too.
            is_unreadable = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_READ
            if not (is_unreadable or isinstance(explained(error, self._path), DamagedError)):
                raise
            self.is_whole = False
            failed.append(True)
