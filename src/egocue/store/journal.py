"""The journal's lines, in the order in which they were written."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from pydantic import TypeAdapter

from egocue.core.journal import Line
from egocue.core.procedures import task_key
from egocue.store.columns import seconds
from egocue.store.database import Database
from egocue.store.failures import decoder

LINE = TypeAdapter(Line)


class Lines:
    """Rows are only added, until their entry is erased or expires."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, lines: Sequence[Line], *, synced: bool = True) -> None:
        if not lines:
            return
        rows = (
            (
                line.id,
                line.run,
                task_key(line.record.task),
                seconds(line.time),
                line.entry,
                LINE.dump_json(line).decode(),
            )
            for line in lines
        )
        with self._db.transaction(synced=synced):
            self._db.write_many("INSERT OR IGNORE INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)

    def last_key(self) -> int:
        return int(self._db.value("SELECT max(key) FROM journal") or 0)

    def has(self, line_id: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM journal WHERE id = ?", line_id))

    def all(self) -> list[Line]:
        return self._select("")

    def of_task(self, task: str) -> list[Line]:
        return self._select("WHERE task = ?", task)

    def of_runs_between(self, start: datetime, end: datetime) -> list[Line]:
        """All the lines of each run that has one in this time."""
        runs = "SELECT run FROM journal WHERE time BETWEEN ? AND ?"
        return self._select(f"WHERE run IN ({runs})", seconds(start), seconds(end))

    def of_entries(self, entry_ids: Sequence[str]) -> list[Line]:
        return self._select("WHERE entry IN (SELECT value FROM json_each(?))", json.dumps(list(entry_ids)))

    def erase_between(self, start: datetime, end: datetime) -> None:
        """For those that came from frames, and have no entry to go with."""
        self._db.rows("DELETE FROM journal WHERE time BETWEEN ? AND ?", seconds(start), seconds(end))

    def _select(self, where: str, *parameters: object) -> list[Line]:
        rows = self._db.rows(f"SELECT body FROM journal {where} ORDER BY key", *parameters)
        return [line_of(body) for (body,) in rows]


@lru_cache(maxsize=2048)
@decoder("a line of the journal")
def line_of(body: str) -> Line:
    """Cached, as the runs in progress are read again after each write."""
    return LINE.validate_json(body)
