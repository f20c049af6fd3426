"""The queue of what the camera saw, in the order in which it was stored. Only what is in it can expire."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from egocue.store.database import Database

_SELECT = "SELECT id, bytes FROM expiry JOIN entries USING (key)"


class Stamp(NamedTuple):
    """When something was seen, in seconds: as it was dated, and by a clock that neither leaps nor runs backwards."""

    dated: float
    steady: float


class ExpiryQueue:
    """An entry is `inherited` if it came from an earlier format or from an export, and not from watching."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, entry_id: str, stamp: Stamp, *, inherited: bool) -> None:
        """Call it once the entry's scene and frame are stored, as they count towards its size."""
        self._db.rows(
            "INSERT OR IGNORE INTO expiry SELECT key, ?, ?, ?, bytes FROM entry_sizes WHERE id = ?",
            *stamp,
            inherited,
            entry_id,
        )

    def spare_evidence(self) -> None:
        """For an import, which may bring a hint before the entry that it cites. Otherwise a trigger sees to it."""
        self._db.rows("DELETE FROM expiry WHERE key IN (SELECT key FROM entries WHERE id IN cited_entries)")

    def last_stamp(self) -> Stamp | None:
        rows = self._db.rows("SELECT dated, steady FROM expiry ORDER BY key DESC LIMIT 1")
        return Stamp(*rows[0]) if rows else None

    def size(self, *, with_inherited: bool) -> int:
        """In bytes."""
        return int(self._db.value("SELECT total(bytes) FROM expiry_totals WHERE inherited <= ?", with_inherited))

    def oldest(self, limit: int, *, with_inherited: bool) -> list[tuple[str, int]]:
        """The id and size of each."""
        return self._db.rows(f"{_SELECT} {'' if with_inherited else 'WHERE inherited = 0'} ORDER BY key LIMIT ?", limit)

    def older_than(self, stamp: Stamp, present: float, limit: int) -> list[tuple[str, int]]:
        """Those that are so by both clocks. A date after the `present` is wrong, and has no say."""
        where = "WHERE steady < ?2 AND (dated < ?1 OR dated > ?3)"
        return self._db.rows(f"{_SELECT} {where} ORDER BY steady LIMIT ?4", *stamp, present, limit)

    def redate(self, ids: Sequence[str]) -> None:
        """Takes over the times that these entries have now."""
        self._db.rows(
            "UPDATE expiry SET dated = (SELECT time FROM entries WHERE key = expiry.key) "
            "WHERE key IN (SELECT key FROM entries WHERE id IN (SELECT value FROM json_each(?)))",
            json.dumps(list(ids)),
        )
