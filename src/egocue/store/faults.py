"""The thorough search for damage. It reads the whole store, changes nothing, and keeps no other program waiting."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from egocue.core.progress import Progress, in_batches
from egocue.store import glance
from egocue.store.columns import unpack
from egocue.store.database import Database, connect
from egocue.store.failures import DamagedError
from egocue.store.procedures import Versions, step_words
from egocue.store.tables import COPIED, senseless_rows

_PERIOD = "CAST(time AS INTEGER) >> 19"
_TOTALS = {
    "tallies": (
        "SELECT * FROM tallies",
        f"SELECT '', {_PERIOD}, count(*) FROM entries GROUP BY 2 "
        f"UNION ALL SELECT entity, {_PERIOD}, count(*) FROM mentions GROUP BY 1, 2",
    ),
    "expiry_totals": (
        "SELECT * FROM expiry_totals",
        "SELECT value, (SELECT total(bytes) FROM expiry WHERE inherited = value) FROM json_each('[0, 1]')",
    ),
}
_VECTORS = {"entries": "TRUE", "notes": "TRUE", "keys": "kind = 'meaning'", "looks": "TRUE"}
_SCHEMA = "SELECT type, name FROM sqlite_master"


def find_faults(db: Database, progress: Progress) -> list[str]:
    checks: dict[str, Callable[[], Iterator[str]]] = {
        "its pages": partial(_pages, db),
        "its list of tables": partial(_schema, db),
        "its references": partial(_references, db),
        **{f"the table {table}": partial(_rows, db, table) for table in COPIED},
        **{f"the text index {index}": partial(_words, db, index) for index in glance.COVERED},
        "the words of procedures": partial(_steps, db),
        **{f"the {table}": partial(_totals, db, table) for table in _TOTALS},
        **{f"the vectors of {table}": partial(_vectors, db, table) for table in _VECTORS},
    }
    faults: list[str] = []
    for [part] in in_batches(list(checks), 1, "Checking the store", progress):
        try:
            with db.snapshot():
                faults += [f"{part}: {fault}" for fault in checks[part]()]
        except DamagedError as error:
            faults.append(f"{part}: {error.fault}")
    return faults


def _pages(db: Database) -> Iterator[str]:
    """Unlike a quick check, this holds each b-tree index against its table."""
    if (report := db.value("PRAGMA integrity_check(1)")) != "ok":
        yield re.sub(r"^\*\*\*.*\n", "", report).splitlines()[0]


def _schema(db: Database) -> Iterator[str]:
    with closing(Database(db.path, scratch=connect(":memory:"))) as fresh:
        missing = set(fresh.rows(_SCHEMA)) - set(db.rows(_SCHEMA))
    yield from (f"the {kind} {name} is missing" for kind, name in sorted(missing))


def _references(db: Database) -> Iterator[str]:
    for table, parent in db.rows('SELECT DISTINCT "table", parent FROM pragma_foreign_key_check'):
        yield f"some {table} belong to {parent} that are missing"


def _rows(db: Database, table: str) -> Iterator[str]:
    yield from ("a row makes no sense" for _ in islice(senseless_rows(db, table), 1))


def _words(db: Database, index: str) -> Iterator[str]:
    """Indexes the text again, in a temporary file that has no name, and compares the words.

    FTS5's own check takes the write lock, and cannot see that an index without content has lost rows.
    """
    glance.at_words(db, index)()
    made = {
        "fresh": "fts5 (text, content = '', tokenize = 'porter unicode61 remove_diacritics 2')",
        "fresh_terms": "fts5vocab (temp, fresh, 'row')",
        "stored_terms": f"fts5vocab (main, {index}, 'row')",
    }
    with db.connected() as connection:
        connection.execute("SAVEPOINT words")
        try:
            for name, module in made.items():
                db.rows(f"CREATE VIRTUAL TABLE temp.{name} USING {module}")
            table, condition = glance.COVERED[index]
            db.rows(f"INSERT INTO temp.fresh (rowid, text) SELECT rowid, text FROM {table} WHERE {condition}")
            differs = _differ(db, "SELECT * FROM temp.fresh_terms", "SELECT * FROM temp.stored_terms")
            # A search does not read the words in order, but seeks each.
            sought = "SELECT doc FROM temp.stored_terms WHERE term = own.term"
            differs |= bool(db.value(f"SELECT 1 FROM temp.fresh_terms AS own WHERE doc IS NOT ({sought}) LIMIT 1"))
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK TO words")
                connection.execute("RELEASE words")
    if differs:
        yield "it does not match the text"


def _steps(db: Database) -> Iterator[str]:
    wanted = {row for version in Versions(db).current() for row in step_words(version)}
    if wanted != set(db.rows("SELECT * FROM step_words")):
        yield "they are not those of the current versions"


def _totals(db: Database, table: str) -> Iterator[str]:
    if _differ(db, *_TOTALS[table]):
        yield "they do not add up"


def _vectors(db: Database, table: str) -> Iterator[str]:
    """Of each model, they must be equally long."""
    model, lengths = "model" if table == "looks" else "''", dict[str, int]()
    with db.connected() as connection:
        rows = connection.execute(f"SELECT {model}, vector FROM {table} WHERE {_VECTORS[table]}")
        with closing(rows):
            for made_by, blob in rows:
                if lengths.setdefault(made_by, length := unpack([blob]).shape[1]) != length:
                    yield "they differ in length"
                    return


def _differ(db: Database, one: str, other: str) -> bool:
    only = "EXISTS (SELECT * FROM ({}) EXCEPT SELECT * FROM ({}))"
    return bool(db.value(f"SELECT {only.format(one, other)} OR {only.format(other, one)}"))
