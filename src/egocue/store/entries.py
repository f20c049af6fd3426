"""Episodes, with their vectors, their words and the entities that they mention."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from egocue.core.memories import Entry, Vectors
from egocue.store import glance
from egocue.store.columns import moment, pack, seconds, unpack
from egocue.store.database import Database, Row
from egocue.store.failures import decoder

_SELECT = "SELECT id, entries.time, entries.text, source FROM entries"
_LISTED = "(SELECT value FROM json_each(?1))"
_BY_WORDS = (
    "JOIN entry_words ON entry_words.rowid = key WHERE entry_words MATCH ?1 AND time <= ?2 "
    "AND (?3 IS NULL OR time >= ?3) ORDER BY rank, time DESC LIMIT ?4"
)
_PERIOD_BITS = 19
"""As in the table of tallies."""
_PAGE = 2048


class Page(NamedTuple):
    keys: NDArray[np.int64]
    times: NDArray[np.float64]
    vectors: Vectors


class Entries:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._check_counts, self._check_words = glance.at_counts(database), glance.at_words(database, "entry_words")
        self._check_indexes = glance.at_entries(database)

    def add(self, entries: Sequence[Entry], vectors: Iterable[Vectors], entities: Sequence[Iterable[str]]) -> None:
        self._db.insert_many(
            "INSERT INTO entries (id, time, text, source, vector)",
            ((e.id, seconds(e.time), e.text, e.source, pack(v)) for e, v in zip(entries, vectors, strict=True)),
        )
        self.add_mentions(entries, entities)

    def replace_mentions(self, entries: Sequence[Entry], entities: Sequence[Iterable[str]]) -> None:
        """Writes only what differs, since each row costs its tallies too."""
        wanted = {(name, e.id) for e, names in zip(entries, entities, strict=True) for name in names}
        stored = set(self._db.rows("SELECT entity, entry FROM mentions"))
        self._db.write_many("DELETE FROM mentions WHERE +entity = ? AND entry = ?", stored - wanted)
        self._db.write_many("INSERT INTO mentions SELECT ?, time, id FROM entries WHERE id = ?", wanted - stored)

    def get(self, entry_id: str) -> Entry | None:
        return next(iter(self._select("WHERE id = ?", entry_id)), None)

    def each_of(self, ids: Sequence[str], as_of: datetime | None) -> list[Entry]:
        """In the same order, without those that are unknown then."""
        found = self._select(f"WHERE id IN {_LISTED} AND +time <= ?2", json.dumps(list(ids)), seconds(as_of))
        by_id = {entry.id: entry for entry in found}
        return [by_id[entry_id] for entry_id in ids if entry_id in by_id]

    def find(self, time: datetime, text: str) -> Entry | None:
        return next(iter(self._select("WHERE time = ? AND text = ?", seconds(time), text)), None)

    def all(self) -> list[Entry]:
        """It needs no index, so that a damaged store can still be exported."""
        return list(map(entry_of, self._db.rows(f"{_SELECT} NOT INDEXED ORDER BY time, key")))

    def between(self, start: datetime, end: datetime) -> list[Entry]:
        return self._select("WHERE time BETWEEN ? AND ? ORDER BY time, key", seconds(start), seconds(end))

    def latest(self, limit: int) -> list[Entry]:
        return self._select("ORDER BY time DESC, key DESC LIMIT ?", limit)

    def reworded(self) -> set[str]:
        """The ids of those whose words the wearer has corrected."""
        return {entry_id for (entry_id,) in self._db.rows("SELECT entry FROM reworded")}

    def mark_reworded(self, ids: Iterable[str]) -> None:
        self._db.write_many("INSERT OR IGNORE INTO reworded VALUES (?)", ((entry_id,) for entry_id in ids))

    def count(self, as_of: datetime | None = None) -> int:
        return self._tally("", "entries WHERE", as_of)

    def with_key(self, key: int) -> Entry | None:
        """Keys rise in the order in which entries are stored, and none is used twice."""
        return next(iter(self._select("WHERE key = ?", key)), None)

    def last_key(self) -> int:
        return int(self._db.value("SELECT max(key) FROM entries") or 0)

    def key_before_last(self, count: int) -> int:
        """The key that so many entries come after, or 0 if there are no more than that."""
        return int(self._db.value("SELECT key FROM entries ORDER BY key DESC LIMIT 1 OFFSET ?", count) or 0)

    def times(self) -> dict[int, float]:
        """By key, in seconds."""
        return dict(self._db.rows("SELECT key, time FROM entries"))

    def vectors_after(self, key: int) -> Iterator[Page]:
        """Those of the entries stored after the one with this key."""
        return vector_pages(self._db, "SELECT key, time, vector FROM entries WHERE key > ?", key)

    def vectors_of(self, ids: Sequence[str], as_of: datetime | None) -> dict[str, Vectors]:
        sql = f"SELECT id, vector FROM entries WHERE id IN {_LISTED} AND +time <= ?2"
        return {key: unpack([blob])[0] for key, blob in self._db.rows(sql, json.dumps(list(ids)), seconds(as_of))}

    def without_vectors(self) -> list[Entry]:
        """In a store that is being rebuilt, those that are still to be indexed."""
        return self._select("WHERE length(vector) = 0 ORDER BY key")

    def add_mentions(self, entries: Sequence[Entry], entities: Sequence[Iterable[str]]) -> None:
        self._db.insert_many(
            "INSERT OR IGNORE INTO mentions",
            ((name, seconds(e.time), e.id) for e, names in zip(entries, entities, strict=True) for name in names),
        )

    def replace_vectors(self, ids: Sequence[str], vectors: Vectors) -> None:
        self._db.write_many("UPDATE entries SET vector = ? WHERE id = ?", zip(map(pack, vectors), ids, strict=True))

    def with_words(self, phrases: Sequence[str], limit: int, as_of: datetime | None) -> list[Entry]:
        """The best by BM25 that have any of the phrases."""
        self._check_words()
        return self._select(_BY_WORDS, any_of(phrases), seconds(as_of), None, limit) if phrases else []

    def by_words(
        self, phrases: Sequence[str], limit: int, as_of: datetime | None, since: datetime | None
    ) -> list[tuple[str, float]]:
        """The same, as ids and scores."""
        self._check_words()
        sql = f"SELECT id, -rank FROM entries {_BY_WORDS}"
        return self._db.rows(sql, any_of(phrases), seconds(as_of), since and seconds(since), limit) if phrases else []

    def containing(self, fragment: str, limit: int, as_of: datetime | None) -> list[Entry]:
        """For what FTS5 does not index as a word: emoji, and scripts written without spaces."""
        return self._select(
            "WHERE instr(text, ?) AND time <= ? ORDER BY time DESC LIMIT ?", fragment, seconds(as_of), limit
        )

    def mentioning(self, entity: str, limit: int, as_of: datetime | None) -> list[Entry]:
        """Newest first."""
        return self._select(
            "JOIN mentions ON entry = id WHERE entity = ? AND mentions.time <= ? ORDER BY mentions.time DESC LIMIT ?",
            entity,
            seconds(as_of),
            limit,
        )

    def mention_count(self, entity: str, as_of: datetime | None) -> int:
        return self._tally(entity, "mentions WHERE entity = ?1 AND", as_of) if entity else 0

    def phrase_count(self, phrase: str, as_of: datetime | None) -> int:
        """All that have it, less those after `as_of`. Looking up times is the slow part, and few need it."""
        self._check_words()
        sql = "SELECT count(*) FROM entry_words"
        count = int(self._db.value(f"{sql} WHERE entry_words MATCH ?", _quoted(phrase)))
        if count and (first := self._db.value("SELECT min(+key) FROM entries WHERE time > ?", seconds(as_of))):
            later = "JOIN entries ON key = entry_words.rowid WHERE entry_words MATCH ? AND entry_words.rowid >= ?"
            count -= self._db.value(f"{sql} {later} AND +time > ?", _quoted(phrase), first, seconds(as_of))
        return count

    def entities_of(self, entry_id: str) -> list[str]:
        return [name for (name,) in self._db.rows("SELECT entity FROM mentions WHERE entry = ?", entry_id)]

    def beside(self, entry_id: str) -> tuple[Entry | None, Entry | None]:
        """The entries just before and just after this one in time."""
        own = "(SELECT time, key FROM entries WHERE id = ?)"
        before = self._select(f"WHERE (time, key) < {own} ORDER BY time DESC, key DESC LIMIT 1", entry_id)
        after = self._select(f"WHERE (time, key) > {own} ORDER BY time, key LIMIT 1", entry_id)
        return next(iter(before), None), next(iter(after), None)

    def join_routines(self, firsts: dict[str, str]) -> None:
        """Marks each entry as a repeat of an earlier one."""
        self._db.write_many("UPDATE entries SET routine = ?2 WHERE id = ?1", firsts.items())

    def routine_of(self, entry_id: str) -> str:
        return str(self._db.value("SELECT routine FROM entries WHERE id = ?", entry_id) or entry_id)

    def routines(self) -> list[str]:
        """The first episode of each group of repeats."""
        sql = "SELECT id FROM entries WHERE id IN (SELECT routine FROM entries) ORDER BY time, key"
        return [first for (first,) in self._db.rows(sql)]

    def in_routine(self, first: str, as_of: datetime | None) -> list[Entry]:
        return self._select("WHERE (id = ?1 OR routine = ?1) AND +time <= ?2 ORDER BY time", first, seconds(as_of))

    def erase(self, ids: Sequence[str]) -> None:
        self._check_words()  # A damaged index might keep their words.
        erased = set(ids)
        for entry_id in ids:
            # A routine outlives its first episode: the next one takes over.
            repeats = [entry.id for entry in self.in_routine(entry_id, None) if entry.id not in erased]
            if len(repeats) > 1:
                self.join_routines(dict.fromkeys(repeats[1:], repeats[0]))
        self._db.rows(f"DELETE FROM entries WHERE id IN {_LISTED}", json.dumps(list(ids)))
        self._db.rows("INSERT INTO entry_words (entry_words) VALUES ('optimize')")

    def expire(self, ids: Sequence[str]) -> None:
        """Quick, unlike `erase`: their words leave the text index only as its segments come to be merged."""
        listed = json.dumps(list(ids))
        for entry_id in ids:
            # The newest takes a routine over, or it would change hands with every episode that expires.
            sql = f"SELECT id FROM entries WHERE routine = ?2 AND id NOT IN {_LISTED} ORDER BY key DESC LIMIT 1"
            if heir := self._db.value(sql, listed, entry_id):
                self._db.rows("UPDATE entries SET routine = nullif(?1, id) WHERE routine = ?2", heir, entry_id)
        self._db.rows(f"DELETE FROM entries WHERE id IN {_LISTED}", listed)

    def redate(self, ids: Sequence[str], by: timedelta) -> None:
        for table, column in (("entries", "id"), ("mentions", "entry")):
            sql = f"UPDATE {table} SET time = time + ?2 WHERE {column} IN {_LISTED}"
            self._db.rows(sql, json.dumps(list(ids)), by.total_seconds())

    def _tally(self, entity: str, rows: str, as_of: datetime | None) -> int:
        """The tallies up to the period of `as_of`, less the rows in that period that come after it."""
        self._check_counts()
        if as_of is None:
            return int(self._db.value("SELECT total(count) FROM tallies WHERE entity = ?", entity))
        period = int(seconds(as_of)) >> _PERIOD_BITS
        sql = (
            f"SELECT total(count) - (SELECT count(*) FROM {rows} time > ?3 AND time <= (?2 + 1) << {_PERIOD_BITS} "
            f"AND CAST(time AS INTEGER) >> {_PERIOD_BITS} = ?2) FROM tallies WHERE entity = ?1 AND period <= ?2"
        )
        return int(self._db.value(sql, entity, period, seconds(as_of)))

    def _select(self, clauses: str, *parameters: object) -> list[Entry]:
        self._check_indexes()
        return list(map(entry_of, self._db.rows(f"{_SELECT} {clauses}", *parameters)))


@decoder("an entry")
def entry_of(row: Row) -> Entry:
    entry_id, time, text, source = row
    if tuple(map(type, row)) != (str, float, str, str):
        raise TypeError("a value of the wrong type")
    return Entry(entry_id, moment(time), text, source)


def vector_pages(database: Database, rows_after: str, key: int) -> Iterator[Page]:
    """`rows_after` selects the key, time and vector of the rows after a key."""
    while rows := database.rows(f"{rows_after} ORDER BY 1 LIMIT ?", key, _PAGE):
        keys, times, blobs = zip(*rows, strict=True)
        yield Page(np.array(keys), np.array(times), unpack(blobs))
        key = keys[-1]


def any_of(phrases: Iterable[str]) -> str:
    return " OR ".join(map(_quoted, phrases))


def _quoted(phrase: str) -> str:
    """So that nothing in it is taken for FTS5 syntax."""
    return '"{}"'.format(phrase.replace('"', '""').replace("\0", " "))
