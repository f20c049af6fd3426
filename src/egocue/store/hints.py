"""The persistent log of interventions."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from egocue.core.decisions import Feedback, Hint, HintStatus, Situation
from egocue.core.errors import NotFoundError
from egocue.store.columns import moment, seconds
from egocue.store.database import Database, Row
from egocue.store.failures import decoder


class Mark(NamedTuple):
    """How the log stood when a step began."""

    last_row: int
    erasure: str | None


class HintLog:
    """Every hint that was proposed, and what became of it. Lists come oldest first."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Hint]:
        return self._select("")

    def get(self, hint_id: str) -> Hint | None:
        return next(iter(self._select("WHERE id = ?", hint_id)), None)

    def named(self, hint_id: str) -> Hint:
        if (hint := self.get(hint_id)) is None:
            raise NotFoundError(f"There is no hint {hint_id!r}; `egocue log` lists them.")
        return hint

    def about(self, memory: str) -> list[Hint]:
        """The hints that came from the note with this id."""
        return self._select("WHERE memory = ?", memory)

    def between(self, start: datetime, end: datetime) -> list[Hint]:
        return self._select("WHERE time BETWEEN ? AND ?", seconds(start), seconds(end))

    def latest(self, limit: int, before: datetime | None = None) -> list[Hint]:
        """Newest first."""
        sql = "SELECT * FROM hints WHERE time < ? ORDER BY time DESC, rowid DESC LIMIT ?"
        return list(map(hint_of, self._db.rows(sql, seconds(before), limit)))

    def with_feedback(self, memory: str) -> list[Hint]:
        """Those of this note that the wearer has reacted to, in the order of the reactions."""
        sql = "SELECT * FROM hints WHERE memory = ? AND reaction IS NOT NULL ORDER BY reacted, rowid"
        return list(map(hint_of, self._db.rows(sql, memory)))

    def add(self, hints: Sequence[Hint]) -> None:
        self._db.write_many(f"INSERT OR REPLACE INTO hints VALUES ({', '.join('?' * 15)})", map(_row, hints))

    def mark(self) -> Mark:
        [row] = self._db.rows(
            "SELECT ifnull(max(rowid), 0), (SELECT value FROM meta WHERE name = 'erasure') FROM hints"
        )
        return Mark(*row)

    def add_unless_overtaken(self, hint: Hint, since: Mark) -> bool:
        """Not if another program has meanwhile brought up the same memory, or erased some of the evidence."""
        with self._db.transaction():
            if self._db.value("SELECT 1 FROM hints WHERE rowid > ? AND +memory = ?", since.last_row, hint.memory):
                return False
            lost = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT id FROM entries)"
            if self.mark().erasure != since.erasure and self._db.value(lost, json.dumps(hint.evidence)):
                return False
            self.add([hint])
        return True

    def set_feedback(self, hint_id: str, feedback: Feedback) -> None:
        sql = "UPDATE hints SET reaction = ?, reacted = ? WHERE id = ?"
        self._db.rows(sql, feedback.reaction, seconds(feedback.time), hint_id)

    def set_status(self, hint_id: str, status: HintStatus) -> None:
        """A delivery is final."""
        self._db.rows("UPDATE hints SET status = ? WHERE id = ? AND status != 'delivered'", status, hint_id)

    def redate(self, ids: Sequence[str], by: timedelta) -> None:
        sql = "UPDATE hints SET time = time + ? WHERE id IN (SELECT value FROM json_each(?))"
        self._db.rows(sql, by.total_seconds(), json.dumps(list(ids)))

    def erase(self, ids: Sequence[str]) -> None:
        self._db.rows("DELETE FROM hints WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def rewrite(self, hints: Sequence[Hint]) -> None:
        """Their texts, traces and situations."""
        rows = ((hint.text, json.dumps(hint.trace), _situation(hint), hint.id) for hint in hints)
        self._db.write_many("UPDATE hints SET text = ?, trace = ?, situation = ? WHERE id = ?", rows)

    def _select(self, where: str, *parameters: object) -> list[Hint]:
        return list(map(hint_of, self._db.rows(f"SELECT * FROM hints {where} ORDER BY time, rowid", *parameters)))


def _row(hint: Hint) -> Row:
    said = (hint.id, seconds(hint.time), hint.t, hint.kind, hint.text, json.dumps(hint.evidence), hint.memory)
    delivery = (hint.status, hint.action, hint.key, hint.is_question)
    feedback = (hint.feedback.reaction, seconds(hint.feedback.time)) if hint.feedback else (None, None)
    return (*said, json.dumps(hint.trace), *delivery, _situation(hint), *feedback)


def _situation(hint: Hint) -> str | None:
    return json.dumps(asdict(hint.situation)) if hint.situation else None


@lru_cache(maxsize=1024)
@decoder("a hint")
def hint_of(row: Row) -> Hint:
    """Cached, as the gate reads the last hour's hints again for every candidate."""
    hint_id, time, t, kind, text, cited, memory, trace, status, action, key, is_question, seen, reaction, reacted = row
    said = (hint_id, moment(time), kind, text, tuple(json.loads(cited)), memory, tuple(json.loads(trace)), t)
    situation = Situation(**(fields := json.loads(seen)) | {"features": tuple(fields["features"])}) if seen else None
    feedback = Feedback(reaction, moment(reacted)) if reaction else None
    return Hint(*said, status, action, key, bool(is_question), situation, feedback)
