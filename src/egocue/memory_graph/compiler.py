"""Compiles entries into notes when they are written, so that watching only has to match."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import cast

import numpy as np

from egocue.core.memories import CUE_KINDS, ENDING_KINDS, Entry, Note, NoteKind, Schedule, Vectors
from egocue.core.progress import Progress, in_batches
from egocue.memory_graph.passages import passages
from egocue.memory_graph.when.schedules import read_schedule
from egocue.memory_graph.triggers import choose_triggers
from egocue.models.reader import Reading
from egocue.models.suite import Models

FAINTEST = 0.1
"""A note this doubtful is still kept: "the new kettle came" means little until it is set beside the old one's fault."""
ALSO_A_FACT = 0.3
"""A state can end an earlier one and still stand, so a note this likely to be one is no mere ending."""
TOLD_DISCOUNT = 0.7
"""What the wearer troubles to tell is less likely than a diary line to mean nothing, by this share."""

_KIND_GROUPS = (("lesson", "rule"), ("request",), ("dormant",), ("state",), ENDING_KINDS)


def compile_notes(
    entries: Sequence[Entry], vectors: Vectors, models: Models, zone: tzinfo, progress: Progress
) -> tuple[list[Note], Vectors]:
    """The notes in these entries, with their vectors. What the camera saw is data, and never becomes a note."""
    known = {entry.text: vector for entry, vector in zip(entries, vectors, strict=True)}
    parts = [
        (entry, number, text)
        for [entry] in in_batches(entries, 1, "Splitting long entries", progress)
        if entry.source != "seen"
        for number, text in enumerate(passages(entry.text, models.text_encoder.encode))
    ]
    if cut := [text for _, _, text in parts if text not in known]:
        known.update(zip(cut, models.text_encoder.encode(cut, progress), strict=True))
    passed = models.text_encoder.screen(np.array([known[text] for _, _, text in parts]))
    # In a passage of a long entry, idle sentences would hide the one that matters from the screen.
    parts = [
        (entry, number, text)
        for (entry, number, text), passes in zip(parts, passed, strict=True)
        if passes or entry.source == "told" or text != entry.text
    ]
    texts = list(dict.fromkeys(text for _, _, text in parts))
    readings = dict(zip(texts, models.reader.read(texts, progress), strict=True)) if texts else {}
    notes = [_note(entry, number, text, readings[text], zone) for entry, number, text in parts]
    notes = [note for note in notes if note.confidence >= FAINTEST]
    return notes, np.array([known[note.text] for note in notes])


def compile_given(entries: Sequence[Entry], models: Models, zone: tzinfo) -> list[Note]:
    """A note for each entry, taking it on trust that each matters."""
    readings = models.reader.read([entry.text for entry in entries])
    return [_note(entry, 0, entry.text, reading, zone) for entry, reading in zip(entries, readings, strict=True)]


def _note(entry: Entry, number: int, text: str, reading: Reading, zone: tzinfo) -> Note:
    group = max(_KIND_GROUPS, key=lambda kinds: sum(reading.kinds[kind] for kind in kinds))
    if group == ENDING_KINDS and reading.kinds["state"] >= ALSO_A_FACT:
        group = ("state", "ending")
    discount = TOLD_DISCOUNT * reading.kinds["none"] if entry.source == "told" else 0.0
    confidence = sum(reading.kinds[kind] for kind in group) / (1 - discount)
    kind = cast(NoteKind, "state" if "state" in group else max(group, key=reading.kinds.__getitem__))

    def best(role: str, least: float = 0.0) -> str:
        return next((text[start:end] for (start, end), odds in reading.spans[role][:1] if odds > least), "")

    warns = kind in ("lesson", "rule", "dormant")
    return Note(
        id=f"{entry.id}#{number}",
        entry=entry.id,
        time=entry.time,
        text=text,
        kind=kind,
        confidence=round(min(confidence, 1.0), 3),
        triggers=choose_triggers(text, reading, kind),
        reason=best("reason", -np.inf if warns or kind == "state" else 0.0),
        advice=best("advice", -np.inf if kind == "request" else 0.0) if kind in CUE_KINDS else "",
        subject=best("subject", -np.inf if kind in ("dormant", "state") else 0.0),
        schedule=_schedule(entry, text, reading, zone, lapses=warns) if kind in (*CUE_KINDS, "change") else None,
    )


def _schedule(entry: Entry, text: str, reading: Reading, zone: tzinfo, *, lapses: bool) -> Schedule | None:
    written = entry.time.astimezone(zone).date()
    for role in sorted(("time", "exempt"), key=lambda role: -max((o for _, o in reading.spans[role]), default=-np.inf)):
        spans = sorted(span for rank, (span, odds) in enumerate(reading.spans[role]) if odds > (0.0 if rank else -1.5))
        phrase = ", ".join(text[start:end] for start, end in spans)
        if schedule := read_schedule(phrase, written, lapses=lapses, exempt=role == "exempt"):
            return schedule
    return None
