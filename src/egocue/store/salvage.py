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
        self._faults = 0

    @property
    def is_whole(self) -> bool:
        return not self._faults

    def by_rowid(self) -> Iterator[Row]:
        select = f"SELECT rowid, {self._columns} FROM {self._table} NOT INDEXED WHERE rowid >= ?"
        first = 1
        while True:
            faults = self._faults
            for row in self._scan(f"{select} ORDER BY rowid", first):
                self._faults += row[0] < first
                first = max(first, row[0] + 1)
                yield row[1:]
            if self._faults == faults or not (found := self._next_readable(select, first)):
                return
            # A long step may have passed over some.
            passed = list(self._scan(f"{select} AND rowid <= ? ORDER BY rowid DESC", first, found[0] - 1))
            yield from (row[1:] for row in (*reversed(passed), found))
            first = found[0] + 1

    def by_key(self, key: Sequence[str]) -> Iterator[Row]:
        """For a table without rowids, which is read from both ends. Some rows may come twice."""
        select = f"SELECT {self._columns} FROM {self._table} INDEXED BY sqlite_autoindex_{self._table}_1 ORDER BY"
        yield from self._scan(f"{select} {', '.join(key)}")
        if not self.is_whole:
            yield from self._scan(f"{select} {' DESC, '.join(key)} DESC")

    def listed(self) -> int:
        """How many rows the table's first index knows of, or 0 if that cannot be told."""
        index, faults, count = f"sqlite_autoindex_{self._table}_1", self._faults, 0
        for (column,) in list(self._read("SELECT name FROM pragma_index_info(?) LIMIT 1", index)):
            count = sum(n for (n,) in self._read(f'SELECT count("{column}") FROM {self._table} INDEXED BY {index}'))
        self._faults = faults
        return count

    def _next_readable(self, select: str, first: int) -> Row | None:
        misses = 0
        while first < _LAST_ROWID:
            faults = self._faults
            rows = list(self._read(f"{select} ORDER BY rowid LIMIT 1", first))
            if self._faults == faults and (not rows or rows[0][0] >= first):
                return next(iter(rows), None)
            first, misses = first + 2 ** (misses // _TRIES), misses + 1
        return None

    def _scan(self, sql: str, *parameters: object) -> Iterator[Row]:
        faults, count = self._faults, 0
        for row in self._read(sql, *parameters):
            count += 1
            yield row
        if self._faults != faults:  # Python reads a row ahead, and drops the last good one with the error.
            yield from self._read(f"{sql} LIMIT 1 OFFSET {count}", *parameters)

    def _read(self, sql: str, *parameters: object) -> Iterator[Row]:
        try:
            with closing(self._connection.execute(sql, parameters)) as rows:
                yield from rows
        except sqlite3.Error as error:
            # A bad sector is damage too.
            is_unreadable = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_IOERR_READ
            if not (is_unreadable or isinstance(explained(error, self._path), DamagedError)):
                raise
            self._faults += 1
