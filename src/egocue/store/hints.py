"""The persistent log of interventions."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import lru_cache

from egocue.core.decisions import Feedback, Hint, HintStatus, Situation
from egocue.store.columns import moment, seconds
from egocue.store.database import Database, Row


class HintLog:
    """Every hint that was proposed, and what became of it. Lists come oldest first."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Hint]:
        return self._select("")

    def get(self, hint_id: str) -> Hint | None:
        return next(iter(self._select("WHERE id = ?", hint_id)), None)

    def about(self, memory: str) -> list[Hint]:
        """The hints that came from the note with this id."""
        return self._select("WHERE memory = ?", memory)

    def between(self, start: datetime, end: datetime) -> list[Hint]:
        return self._select("WHERE time BETWEEN ? AND ?", seconds(start), seconds(end))

    def with_feedback(self, memory: str) -> list[Hint]:
        """Those of this note that the wearer has reacted to, in the order of the reactions."""
        sql = "SELECT * FROM hints WHERE memory = ? AND reaction IS NOT NULL ORDER BY reacted, rowid"
        return list(map(_hint, self._db.rows(sql, memory)))

    def add(self, hints: Sequence[Hint]) -> None:
        self._db.write_many(f"INSERT OR REPLACE INTO hints VALUES ({', '.join('?' * 15)})", map(_row, hints))

    def set_feedback(self, hint_id: str, feedback: Feedback) -> None:
        sql = "UPDATE hints SET reaction = ?, reacted = ? WHERE id = ?"
        self._db.rows(sql, feedback.reaction, seconds(feedback.time), hint_id)

    def set_status(self, hint_id: str, status: HintStatus) -> None:
        """A delivery is final."""
        self._db.rows("UPDATE hints SET status = ? WHERE id = ? AND status != 'delivered'", status, hint_id)

    def redate(self, ids: Sequence[str], by: timedelta) -> None:
        sql = "UPDATE hints SET time = time + ? WHERE id IN (SELECT value FROM json_each(?))"
        self._db.rows(sql, by.total_seconds(), json.dumps(list(ids)))

    def erase_citing(self, entry_id: str, text: str) -> None:
        """Erases the hints that rest on an entry, and its words from what is kept of the others."""
        self._db.rows("DELETE FROM hints WHERE EXISTS (SELECT 1 FROM json_each(evidence) WHERE value = ?)", entry_id)
        self._db.rows(
            "UPDATE hints SET trace = (SELECT json_group_array(value) FROM json_each(trace) "
            "WHERE NOT instr(value, ?1) AND NOT instr(value, ?2)) "
            "WHERE EXISTS (SELECT 1 FROM json_each(trace) WHERE instr(value, ?1) OR instr(value, ?2))",
            f"[{entry_id}]",
            f'"{text}"',
        )
        self._db.rows("UPDATE hints SET situation = NULL WHERE instr(json_extract(situation, '$.seen'), ?)", text)

    def _select(self, where: str, *parameters: object) -> list[Hint]:
        return list(map(_hint, self._db.rows(f"SELECT * FROM hints {where} ORDER BY time, rowid", *parameters)))


def _row(hint: Hint) -> Row:
    said = (hint.id, seconds(hint.time), hint.t, hint.kind, hint.text, json.dumps(hint.evidence), hint.memory)
    delivery = (hint.status, hint.action, hint.key, hint.is_question)
    situation = json.dumps(asdict(hint.situation)) if hint.situation else None
    feedback = (hint.feedback.reaction, seconds(hint.feedback.time)) if hint.feedback else (None, None)
    return (*said, json.dumps(hint.trace), *delivery, situation, *feedback)


@lru_cache(maxsize=1024)
def _hint(row: Row) -> Hint:
    """Cached, as the gate reads the last hour's hints again for every candidate."""
    hint_id, time, t, kind, text, cited, memory, trace, status, action, key, is_question, seen, reaction, reacted = row
    said = (hint_id, moment(time), kind, text, tuple(json.loads(cited)), memory, tuple(json.loads(trace)), t)
    situation = Situation(**(fields := json.loads(seen)) | {"features": tuple(fields["features"])}) if seen else None
    feedback = Feedback(reaction, moment(reacted)) if reaction else None
    return Hint(*said, status, action, key, bool(is_question), situation, feedback)
