"""Quick checks, made before an index is first trusted. One that has lost rows raises no error: it just finds less."""

from collections.abc import Callable

from egocue.store.database import Database, Row
from egocue.store.failures import DamagedError

COVERED = {
    "entry_words": ("entries", "TRUE"),
    "key_words": ("keys", "kind = 'words'"),
    "step_words": ("step_words", "TRUE"),
}
"""For each text index, the table and the rows that it covers."""
_COMPLETE = {
    "entry_words": "(SELECT count(*) FROM entry_words_docsize) = (SELECT count(*) FROM entries)",
    "key_words": "TRUE",  # Only a scan of all keys would tell.
    "step_words": "(SELECT count(DISTINCT task) FROM step_words) = (SELECT count(*) FROM current_versions)",
}
_SAMPLES, _WORDS = 8, 3


class Glance:
    """Once it has passed, it costs nothing."""

    def __init__(self, database: Database, fault: str, is_sound: Callable[[], bool]) -> None:
        self._db, self._fault, self._is_sound, self._has_passed = database, fault, is_sound, False

    def __call__(self) -> None:
        if not self._has_passed:
            with self._db.snapshot():
                self._has_passed = self._is_sound()
            if not self._has_passed:
                raise DamagedError(self._fault, self._db.path)


def at_counts(db: Database) -> Glance:
    def is_sound() -> bool:
        [(entries, mentions, own, all_)] = db.rows(
            "SELECT (SELECT count(*) FROM entries), (SELECT count(*) FROM mentions), "
            "(SELECT total(count) FROM tallies WHERE entity = ''), (SELECT total(count) FROM tallies)"
        )
        return (entries, entries + mentions) == (own, all_)

    return Glance(db, "its entries are not those that it has counted", is_sound)


def at_entries(db: Database) -> Glance:
    def is_sound() -> bool:
        by_id, by_time = "entries INDEXED BY sqlite_autoindex_entries_1", "entries INDEXED BY entries_by_time"
        samples = _samples(db, "id", "entries", "TRUE")
        is_found = all(db.value(f"SELECT 1 FROM {by_id} WHERE id = ?", key) for _, key in samples)
        return is_found and db.value(f"SELECT (SELECT count(id) FROM {by_id}) = (SELECT count(time) FROM {by_time})")

    return Glance(db, "an index has lost entries", is_sound)


def at_words(db: Database, index: str) -> Glance:
    table, condition = COVERED[index]

    def is_sound() -> bool:
        found = f"SELECT 1 FROM {index} WHERE {index} MATCH ? AND rowid = ?"
        for row, text in _samples(db, "text", table, condition):
            words = [word for word in str(text).split(" ") if word.isascii() and word.isalnum() and len(word) < 40]
            if not all(db.value(found, f'"{word}"', row) for word in words[:_WORDS]):
                return False
        return bool(db.value(f"SELECT {_COMPLETE[index]}"))

    return Glance(db, f"the text index {index} has lost words", is_sound)


def _samples(db: Database, column: str, table: str, condition: str) -> list[Row]:
    """Rows from the first to the last."""
    last = db.value(f"SELECT max(rowid) FROM {table}") or 0
    sql = f"SELECT rowid, {column} FROM {table} WHERE rowid BETWEEN ?1 AND ?1 + 200 AND {condition} ORDER BY 1 LIMIT 1"
    return [row for start in {last * n // _SAMPLES for n in range(_SAMPLES + 1)} for row in db.rows(sql, start)]
