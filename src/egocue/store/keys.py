"""The tags, words and meanings by which the memory program has entries found. All can be derived again."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from egocue.core.memories import Entry, Vectors
from egocue.core.program import Key
from egocue.store import glance
from egocue.store.columns import pack, seconds
from egocue.store.database import Database
from egocue.store.entries import Page, any_of, entry_of, vector_pages

_WITH_ENTRIES = "keys JOIN entries ON id = entry"


class Keys:
    def __init__(self, database: Database) -> None:
        self._db, self._check_words = database, glance.at_words(database, "key_words")

    def add(self, keys: Mapping[str, Sequence[Key]], vectors: Mapping[str, Vectors]) -> None:
        """By entry id, with the vector of each meaning. Names are kept as mentions."""
        rows = [(entry, *key) for entry, own in keys.items() for key in own if key.kind != "name"]
        self._db.insert_many(
            "INSERT INTO keys (entry, kind, text, vector)",
            ((entry, kind, text, pack(vectors[text]) if kind == "meaning" else None) for entry, kind, text in rows),
        )

    def clear(self) -> None:
        self._db.rows("DELETE FROM keys")
        self.optimize()

    def optimize(self) -> None:
        """Drops the words of deleted keys from the text index."""
        self._check_words()
        self._db.rows("INSERT INTO key_words (key_words) VALUES ('optimize')")

    def tags(self, ids: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {entry: [] for entry in ids}
        sql = "SELECT entry, text FROM keys WHERE entry IN (SELECT value FROM json_each(?)) AND kind = 'tag'"
        for entry, text in self._db.rows(f"{sql} ORDER BY key", json.dumps(list(found))):
            found[entry].append(text)
        return found

    def by_words(
        self, phrases: Sequence[str], limit: int, as_of: datetime | None, since: datetime | None
    ) -> list[tuple[str, float]]:
        self._check_words()
        sql = (
            f"SELECT id, -rank FROM {_WITH_ENTRIES} JOIN key_words ON key_words.rowid = keys.key WHERE key_words "
            "MATCH ?1 AND time <= ?2 AND (?3 IS NULL OR time >= ?3) ORDER BY rank, time DESC LIMIT ?4"
        )
        return self._db.rows(sql, any_of(phrases), seconds(as_of), since and seconds(since), limit) if phrases else []

    # The rest is of the meanings alone, for their vector index.

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM keys WHERE kind = 'meaning'"))

    def with_key(self, key: int) -> Entry | None:
        rows = self._db.rows(f"SELECT id, time, entries.text, source FROM {_WITH_ENTRIES} WHERE keys.key = ?", key)
        return next(map(entry_of, rows), None)

    def times(self) -> dict[int, float]:
        return dict(self._db.rows(f"SELECT keys.key, time FROM {_WITH_ENTRIES} WHERE kind = 'meaning'"))

    def vectors_after(self, key: int) -> Iterator[Page]:
        rows = f"SELECT keys.key, time, keys.vector FROM {_WITH_ENTRIES} WHERE kind = 'meaning' AND keys.key > ?"
        return vector_pages(self._db, rows, key)
