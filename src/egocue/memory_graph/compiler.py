"""Compiles entries into notes and statements when they are written, so that watching only has to match."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import NamedTuple, cast

import numpy as np

from egocue.core.intents import Statement
from egocue.core.memories import CUE_KINDS, ENDING_KINDS, Entry, Note, NoteKind, Schedule, Vectors
from egocue.core.progress import Progress, in_batches
from egocue.memory_graph.cues import is_cue
from egocue.memory_graph.intents.statements import lacks_goal, matters, may_bear_on_requests, read_statement
from egocue.memory_graph.passages import is_quoted, passages
from egocue.memory_graph.triggers import choose_triggers
from egocue.memory_graph.when.schedules import read_schedule
from egocue.models.reader import Reading
from egocue.models.suite import Models
from egocue.models.thesaurus import stems

FAINTEST = 0.1
"""A note this doubtful is still kept: "the new kettle came" means little until it is set beside the old one's fault."""
ALSO_A_FACT = 0.3
"""A state can end an earlier one and still stand, so a note this likely to be one is no mere ending."""
TOLD_DISCOUNT = 0.7
"""What the wearer troubles to tell is less likely than a diary line to mean nothing, by this share."""

_KIND_GROUPS = (("lesson", "rule"), ("dormant",), ("state",), ENDING_KINDS)


class _Part(NamedTuple):
    """A passage of an entry, or one matter in a passage."""

    id: str
    entry: Entry
    text: str


@dataclass(frozen=True, slots=True)
class Compiled:
    notes: dict[Note, Vectors]
    statements: list[Statement]
    meanings: dict[str, dict[str, float]]


def compile_entries(
    entries: Sequence[Entry], vectors: Vectors, models: Models, zone: tzinfo, progress: Progress
) -> Compiled:
    """What the camera saw is data, and gives neither notes nor statements. A request gives no note."""
    known = {entry.text: vector for entry, vector in zip(entries, vectors, strict=True)}

    def encoded(parts: Sequence[_Part]) -> Vectors:
        if new := [part.text for part in parts if part.text not in known]:
            known.update(zip(new, models.text_encoder.encode(new, progress), strict=True))
        return np.array([known[part.text] for part in parts])

    parts = [
        _Part(f"{entry.id}#{number}", entry, text)
        for [entry] in in_batches(entries, 1, "Splitting long entries", progress)
        if entry.source in ("history", "told")
        for number, text in enumerate(passages(entry.text, models.text_encoder.encode))
    ]
    if not parts:
        return Compiled({}, [], {})
    # In a passage of a long entry, idle sentences would hide the one that matters from the screen.
    parts = [
        part
        for part, passes in zip(parts, models.text_encoder.screen(encoded(parts)), strict=True)
        if passes or part.entry.source == "told" or part.text != part.entry.text
    ]
    readings = _read(parts, lambda texts: models.reader.read(texts, progress))
    statements = _statements(parts, readings, models, progress)
    noted = [matter for part in parts for matter in _besides_requests(part, statements.get(part, ()))]
    notes = [_note(part, readings[part.text], zone) for part in noted]
    if models.cue_finder:
        cues = [note.text for note in notes if is_cue(note)]
        things = models.cue_finder.things(cues, progress, in_bulk=len(entries) > 1)
        notes = [_also_set_off_by(things[note.text], note) if is_cue(note) else note for note in notes]
    kept = {note: vector for note, vector in zip(notes, encoded(noted), strict=True) if note.confidence >= FAINTEST}
    meanings = {note.id: readings[note.text].things for note in kept if is_cue(note)}
    return Compiled(kept, [statement for found in statements.values() for statement in found], meanings)


def compile_given(entries: Sequence[Entry], models: Models, zone: tzinfo) -> list[Note]:
    """A note for each entry, taking it on trust that each matters."""
    readings = models.reader.read([entry.text for entry in entries])
    parts = [_Part(f"{entry.id}#0", entry, entry.text) for entry in entries]
    return [_note(part, reading, zone) for part, reading in zip(parts, readings, strict=True)]


def _read(parts: Iterable[_Part], read: Callable[[list[str]], list[Reading]]) -> dict[str, Reading]:
    texts = list(dict.fromkeys(part.text for part in parts))
    return dict(zip(texts, read(texts), strict=True)) if texts else {}


def _statements(
    parts: Sequence[_Part], readings: dict[str, Reading], models: Models, progress: Progress
) -> dict[_Part, list[Statement]]:
    """Adds to `readings` those of the matters that it cuts passages into."""
    parts = [part for part in parts if part.entry.source == "told" or may_bear_on_requests(readings[part.text])]
    # Cut off from who said it, someone else's request would pass for the wearer's.
    parts = [part for part in parts if not is_quoted(part.text, part.entry.text)]
    asked = _read(parts, lambda texts: models.intent_reader.read(texts, progress))
    split = {
        part: [
            _Part(f"{part.id}.{number}" if number else part.id, part.entry, text)
            for number, text in enumerate(matters(part.text, asked[part.text]))
        ]
        for part in parts
    }
    cut = [matter for found in split.values() for matter in found if matter.text not in asked]
    readings |= _read(cut, lambda texts: models.reader.read(texts, progress))
    asked |= _read(cut, lambda texts: models.intent_reader.read(texts, progress))
    # "Catch me at the gate. I need to oil it." is one matter after all.
    split |= {part: [part] for part, found in split.items() if any(lacks_goal(asked[matter.text]) for matter in found)}
    return {
        part: [read_statement(*matter, asked[matter.text], readings[matter.text]) for matter in found]
        for part, found in split.items()
    }


def _besides_requests(part: _Part, statements: Sequence[Statement]) -> list[_Part]:
    others = [_Part(s.id, part.entry, s.text) for s in statements if s.act != "request"]
    return [part] if len(others) == len(statements) else others


def _note(part: _Part, reading: Reading, zone: tzinfo) -> Note:
    note_id, entry, text = part
    group = max(_KIND_GROUPS, key=lambda kinds: sum(reading.kinds[kind] for kind in kinds))
    if group == ENDING_KINDS and reading.kinds["state"] >= ALSO_A_FACT:
        group = ("state", "ending")
    discount = TOLD_DISCOUNT * reading.kinds["none"] if entry.source == "told" else 0.0
    confidence = sum(reading.kinds[kind] for kind in group) / (1 - discount)
    kind = cast(NoteKind, "state" if "state" in group else max(group, key=reading.kinds.__getitem__))

    def best(role: str, least: float = 0.0) -> str:
        return next((text[start:end] for (start, end), odds in reading.spans[role][:1] if odds > least), "")

    warns = kind in CUE_KINDS
    return Note(
        id=note_id,
        entry=entry.id,
        time=entry.time,
        text=text,
        kind=kind,
        confidence=round(min(confidence, 1.0), 3),
        triggers=choose_triggers(text, reading, kind),
        reason=best("reason", -np.inf if warns or kind == "state" else 0.0),
        advice=best("advice") if warns else "",
        subject=best("subject", -np.inf if kind in ("dormant", "state") else 0.0),
        schedule=_schedule(entry, text, reading, zone) if warns else None,
    )


def _also_set_off_by(things: Sequence[str], note: Note) -> Note:
    known = set(map(stems, note.triggers))
    new = {key: thing for thing in things if (key := stems(thing)) not in known}
    return replace(note, triggers=(*note.triggers, *new.values()))


def _schedule(entry: Entry, text: str, reading: Reading, zone: tzinfo) -> Schedule | None:
    written = entry.time.astimezone(zone).date()
    for role in sorted(("time", "exempt"), key=lambda role: -max((o for _, o in reading.spans[role]), default=-np.inf)):
        spans = sorted(span for rank, (span, odds) in enumerate(reading.spans[role]) if odds > (0.0 if rank else -1.5))
        phrase = ", ".join(text[start:end] for start, end in spans)
        if schedule := read_schedule(phrase, written, lapses=True, exempt=role == "exempt"):
            return schedule
    return None
