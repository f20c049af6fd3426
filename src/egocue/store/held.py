"""The newest of the hints that were held back."""

import json
from collections.abc import Sequence
from datetime import datetime

from egocue.core.decisions import Held
from egocue.store.columns import moment, seconds
from egocue.store.database import Database, Row
from egocue.store.failures import decoder

KEPT = 2000


class HeldLog:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, held: Sequence[Held]) -> None:
        """Those whose evidence is not stored are left out, as no `forget` could reach them."""
        if not held:
            return
        with self._db.transaction(synced=False):
            self._db.write_many(
                "INSERT OR IGNORE INTO held SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE ?7 != '[]' AND NOT EXISTS "
                "(SELECT 1 FROM json_each(?7) WHERE value NOT IN (SELECT id FROM entries))",
                ((h.id, seconds(h.time), h.kind, h.text, h.seen, h.reason, json.dumps(h.evidence)) for h in held),
            )
            self._db.rows("DELETE FROM held WHERE rowid <= (SELECT max(rowid) FROM held) - ?", KEPT)

    def latest(self, before: datetime | None = None) -> list[Held]:
        """Newest first."""
        sql = "SELECT * FROM held WHERE time < ? ORDER BY time DESC, id LIMIT ?"
        return list(map(held_of, self._db.rows(sql, seconds(before), KEPT)))

    def erase(self, ids: Sequence[str]) -> None:
        self._db.write_many("DELETE FROM held WHERE id = ?", ((key,) for key in ids))


@decoder("a hint that was held back")
def held_of(row: Row) -> Held:
    key, time, kind, text, seen, reason, evidence = row
    return Held(key, moment(time), kind, text, seen, reason, tuple(json.loads(evidence)))
