"""Compiled notes, and the links between them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from egocue.core.memories import Link, Note, Schedule, Vectors
from egocue.store.columns import moment, pack, seconds, unpack
from egocue.store.database import Database, Row
from egocue.store.failures import decoder

Comparisons = dict[tuple[str, str], dict[str, float]]


class Notes:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, notes: Sequence[Note], vectors: Vectors) -> None:
        self._db.write_many(
            "INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((*_row(note), pack(vector)) for note, vector in zip(notes, vectors, strict=True)),
        )

    def all(self) -> list[Note]:
        """In time order."""
        return [note_of(row) for row in self._db.rows("SELECT * FROM notes ORDER BY time, rowid")]

    def vectors(self) -> dict[str, Vectors]:
        rows = self._db.rows("SELECT id, vector FROM notes")
        return dict(zip((row[0] for row in rows), unpack([row[1] for row in rows]), strict=True))

    def without_vectors(self) -> list[Note]:
        """In a store that is being rebuilt, those that are still to be indexed."""
        return list(map(note_of, self._db.rows("SELECT * FROM notes WHERE length(vector) = 0")))

    def replace_vectors(self, ids: Sequence[str], vectors: Vectors) -> None:
        self._db.write_many("UPDATE notes SET vector = ? WHERE id = ?", zip(map(pack, vectors), ids, strict=True))

    def rewrite(self, notes: Sequence[Note]) -> None:
        """Their kinds, confidence and triggers."""
        rows = ((note.kind, note.confidence, json.dumps(note.triggers), note.id) for note in notes)
        self._db.write_many("UPDATE notes SET kind = ?, confidence = ?, triggers = ? WHERE id = ?", rows)

    def corrections(self) -> dict[str, dict[str, list[str]]]:
        """The triggers that the wearer has set, by entry and note."""
        found: dict[str, dict[str, list[str]]] = {}
        for entry, note, triggers in self._db.rows("SELECT * FROM corrections"):
            found.setdefault(entry, {})[note] = triggers_of(triggers)
        return found

    def add_corrections(self, corrections: Mapping[str, Mapping[str, Sequence[str]]]) -> None:
        rows = [(entry, note, json.dumps(own[note])) for entry, own in corrections.items() for note in own]
        self._db.write_many("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?)", rows)
        # What the reader took them to be about would still bring them up.
        self._db.write_many(
            "INSERT OR REPLACE INTO meanings SELECT id, '{}' FROM notes WHERE id = ?", ((note,) for _, note, _ in rows)
        )

    def meanings(self) -> dict[str, dict[str, float]]:
        """By note, the things that it may be about. A note from before format 4 has none until it is read again."""
        return {note: chances_of(things) for note, things in self._db.rows("SELECT * FROM meanings")}

    def add_meanings(self, meanings: Mapping[str, Mapping[str, float]]) -> None:
        self._db.write_many(
            "INSERT OR IGNORE INTO meanings SELECT id, ?2 FROM notes WHERE id = ?1",
            ((note, json.dumps(things)) for note, things in meanings.items()),
        )

    def links(self) -> list[Link]:
        rows = self._db.rows("SELECT * FROM links ORDER BY time, source, target")
        return [Link(source, target, relation, moment(time)) for source, target, relation, time in rows]

    def replace_links(self, links: Sequence[Link]) -> None:
        self._db.rows("DELETE FROM links")
        self._db.write_many(
            "INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?)",
            ((link.source, link.target, link.relation, seconds(link.time)) for link in links),
        )

    def comparisons(self) -> Comparisons:
        """What the reader made of each pair that it was asked about, kept so that relinking is cheap."""
        rows = self._db.rows("SELECT * FROM comparisons")
        return {(first, second): chances_of(odds) for first, second, odds in rows}

    def add_comparisons(self, comparisons: Mapping[tuple[str, str], Mapping[str, float]]) -> None:
        self._db.write_many(
            "INSERT OR IGNORE INTO comparisons SELECT ?1, ?2, ?3 "
            "WHERE (SELECT count(*) FROM notes WHERE id IN (?1, ?2)) = 2",
            ((*pair, json.dumps(odds)) for pair, odds in comparisons.items()),
        )


def _row(note: Note) -> Row:
    schedule = json.dumps(asdict(note.schedule)) if note.schedule else None
    head = (note.id, note.entry, seconds(note.time), note.text, note.kind, note.confidence)
    return (*head, json.dumps(note.triggers), note.reason, note.advice, note.subject, schedule)


@decoder("a note")
def note_of(row: Row) -> Note:
    note_id, entry, time, text, kind, confidence, triggers, reason, advice, subject, stored_schedule, _ = row
    schedule = None
    if stored_schedule:
        fields = json.loads(stored_schedule)
        schedule = Schedule(**fields | {"days": tuple(fields["days"]), "minutes": tuple(map(tuple, fields["minutes"]))})
    triggers = tuple(json.loads(triggers))
    return Note(note_id, entry, moment(time), text, kind, confidence, triggers, reason, advice, subject, schedule)


@decoder("a correction")
def triggers_of(stored: str) -> list[str]:
    return list(json.loads(stored))


@decoder("a reading of a note")
def chances_of(stored: str) -> dict[str, float]:
    return dict(json.loads(stored))
