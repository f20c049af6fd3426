"""Requests, their revisions, and the later words that have not found their request."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import TypeAdapter

from egocue.core.intents import Condition, Request, Revision, Statement
from egocue.store.columns import moment, seconds
from egocue.store.database import Database, Row
from egocue.store.failures import decoder

_CONDITION, _STATEMENT = TypeAdapter(Condition), TypeAdapter(Statement)
_IS_EDIT = "entry IS NULL AND (act = 'reword' OR condition != '{}')"


class Intents:
    """Rows are only added, until an entry is erased. What another process has erased meanwhile is left out."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, requests: Sequence[Request] = (), revisions: Sequence[Revision] = ()) -> None:
        with self._db.transaction():
            self._db.write_many(
                "INSERT OR IGNORE INTO requests VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                ((r.id, r.entry, seconds(r.time), r.text, r.goal, r.reason, _json(r), r.told) for r in requests),
            )
            self._db.write_many(
                "INSERT OR IGNORE INTO revisions SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9 FROM requests "
                "WHERE id = ?2 AND (?5 IS NULL OR EXISTS (SELECT 1 FROM entries WHERE id = ?5))",
                map(_revision_row, revisions),
            )

    def last_keys(self) -> tuple[int, int]:
        """Those of the newest request and the newest revision."""
        [(request, revision)] = self._db.rows("SELECT (SELECT max(key) FROM requests), max(key) FROM revisions")
        return request or 0, revision or 0

    def requests(self, after: int = 0, last: float = float("inf")) -> list[Request]:
        rows = self._db.rows("SELECT * FROM requests WHERE key > ? AND key <= ? ORDER BY key", after, last)
        return list(map(request_of, rows))

    def revisions(self, after: int = 0, last: float = float("inf")) -> list[Revision]:
        rows = self._db.rows("SELECT * FROM revisions WHERE key > ? AND key <= ? ORDER BY key", after, last)
        return list(map(revision_of, rows))

    def edits(self) -> list[tuple[str, Revision]]:
        """The revisions that hold words of the wearer's but have no entry, each with its request's entry."""
        sql = f"SELECT (SELECT entry FROM requests WHERE id = request), * FROM revisions WHERE {_IS_EDIT}"
        return [(row[0], revision_of(row[1:])) for row in self._db.rows(sql)]

    def erase_edits_between(self, start: datetime, end: datetime) -> None:
        self._db.rows(f"DELETE FROM revisions WHERE {_IS_EDIT} AND time BETWEEN ? AND ?", seconds(start), seconds(end))

    def loose_ends(self) -> list[Statement]:
        return [statement_of(row[0]) for row in self._db.rows("SELECT statement FROM loose_ends")]

    def change_loose_ends(self, added: Sequence[Statement], tied: Sequence[str]) -> None:
        self._db.write_many("DELETE FROM loose_ends WHERE id = ?", ((key,) for key in tied))
        self._db.write_many(
            "INSERT OR REPLACE INTO loose_ends SELECT ?, id, ? FROM entries WHERE id = ?",
            ((statement.id, _STATEMENT.dump_json(statement).decode(), statement.entry) for statement in added),
        )


def _json(item: Request | Revision) -> str:
    return _CONDITION.dump_json(item.condition, exclude_defaults=True).decode()


def _revision_row(r: Revision) -> Row:
    return r.id, r.request, seconds(r.time), r.act, r.entry, _json(r), r.until and seconds(r.until), r.detail, r.told


@decoder("a reminder")
def request_of(row: Row) -> Request:
    _, key, entry, time, text, goal, reason, condition, told = row
    return Request(key, entry, moment(time), text, goal, reason, _CONDITION.validate_json(condition), bool(told))


@decoder("a change to a reminder")
def statement_of(stored: str) -> Statement:
    return _STATEMENT.validate_json(stored)


@decoder("a change to a reminder")
def revision_of(row: Row) -> Revision:
    _, key, request, time, act, entry, condition, until, detail, told = row
    until = None if until is None else moment(until)
    return Revision(
        key, request, moment(time), act, entry, _CONDITION.validate_json(condition), until, detail, bool(told)
    )
