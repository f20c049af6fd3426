"""Which tables are the truth and which are derived, and how to tell that a row makes sense."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from egocue.core.controls import Controls
from egocue.store.columns import moment
from egocue.store.database import Database, Row
from egocue.store.entries import entry_of
from egocue.store.failures import DamagedError, decoder
from egocue.store.held import held_of
from egocue.store.hints import hint_of
from egocue.store.intents import request_of, revision_of, statement_of
from egocue.store.journal import line_of
from egocue.store.notes import chances_of, note_of, triggers_of
from egocue.store.procedures import version_of
from egocue.store.sights import views_of

# In each, a table comes after those that it refers to.
TRUTH = (
    *("meta", "entries", "scenes", "frames", "hints", "held", "requests", "revisions", "loose_ends"),
    *("versions", "journal", "corrections", "reworded"),
)
"""Nothing can bring these back."""
READ = ("notes", "meanings", "comparisons", "links")
"""What the readers made of the entries. It is slow to make, so it is kept unless it is damaged."""
COPIED = (*TRUTH, *READ, "expiry")
REBUILT = ("mentions", "keys", "looks", "tallies", "expiry_totals", "entry_words", "key_words", "step_words")

_PAGE = 1024
_TYPES = {"TEXT": str, "REAL": float, "INTEGER": int, "BLOB": bytes}


@lru_cache(maxsize=4)
@decoder("the state of the controls")
def controls_of(stored: str) -> Controls:
    return Controls.model_validate_json(stored)


_DECODERS: dict[str, Callable[[Row], object]] = {
    "meta": lambda row: row[0] == "controls" and controls_of(row[1]),
    "entries": lambda row: entry_of(row[1:5]),
    "scenes": lambda row: views_of(row[3], row[2]),
    "hints": hint_of,
    "held": held_of,
    "requests": request_of,
    "revisions": revision_of,
    "loose_ends": lambda row: statement_of(row[2]),
    "versions": lambda row: version_of(row[4]),
    "journal": lambda row: line_of(row[6]),
    "corrections": lambda row: triggers_of(row[2]),
    "notes": note_of,
    "meanings": lambda row: chances_of(row[1]),
    "comparisons": lambda row: chances_of(row[2]),
    "links": lambda row: moment(row[3]),
}


def key_of(db: Database, table: str) -> list[str]:
    return [name for (name,) in db.rows("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)]


def has_rowid(db: Database, table: str) -> bool:
    return "WITHOUT ROWID" not in (db.value("SELECT sql FROM sqlite_master WHERE name = ?", table) or "")


def senseless_rows(db: Database, table: str) -> Iterator[Row]:
    """The key of each."""
    columns = db.rows('SELECT name, type, "notnull" FROM pragma_table_info(?)', table)
    places = [[name for name, *_ in columns].index(name) for name in key_of(db, table)]
    types = [(_TYPES.get(kind, object), *(() if needed else (type(None),))) for _, kind, needed in columns]
    for row in _every_row(db, table):
        try:
            if not all(map(isinstance, row, types)):
                raise DamagedError("a value of the wrong type")
            _DECODERS.get(table, len)(row)
        except DamagedError:
            yield tuple(row[place] for place in places)


def _every_row(db: Database, table: str) -> Iterator[Row]:
    if not has_rowid(db, table):
        yield from db.rows(f"SELECT * FROM {table}")
        return
    last = 0
    while rows := db.rows(f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?", last, _PAGE):
        yield from (row[1:] for row in rows)
        last = max(last + 1, rows[-1][0])  # Damage can put them out of order.
