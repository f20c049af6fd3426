"""Compiles entries into notes when they are written, so that watching only has to match."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import cast

import numpy as np

from egocue.core.memories import CUE_KINDS, Entry, Note, NoteKind, Vectors
from egocue.core.progress import Progress, in_batches
from egocue.memory_graph.entities import main_thing
from egocue.memory_graph.passages import passages
from egocue.memory_graph.schedules import read_schedule
from egocue.models.reader import Reading
from egocue.models.suite import Models

VERSION = 1
"""Raise it when the same entries would compile or link differently: cached evaluation histories are keyed by it."""

MIN_CONFIDENCE = 0.35
TOLD_DISCOUNT = 0.7
"""What the wearer troubles to tell is less likely than a diary line to mean nothing, by this share."""
CLOSE_SECOND = 2.0
"""How far, in log-odds, a further trigger may fall behind the best. It is twice that if only it is a known thing."""

_KIND_GROUPS = (("lesson", "rule"), ("request",), ("dormant",), ("state",), ("ending", "change"))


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
    notes = [note for entry, number, text in parts if (note := _note(entry, number, text, readings[text], zone))]
    return notes, np.array([known[note.text] for note in notes])


def _note(entry: Entry, number: int, text: str, reading: Reading, zone: tzinfo) -> Note | None:
    group = max(_KIND_GROUPS, key=lambda kinds: sum(reading.kinds[kind] for kind in kinds))
    discount = TOLD_DISCOUNT * reading.kinds["none"] if entry.source == "told" else 0.0
    confidence = sum(reading.kinds[kind] for kind in group) / (1 - discount)
    if confidence < MIN_CONFIDENCE:
        return None
    kind = cast(NoteKind, max(group, key=reading.kinds.__getitem__))

    def best(role: str, least: float = 0.0) -> str:
        return next((text[start:end] for (start, end), odds in reading.spans[role][:1] if odds > least), "")

    warns = kind in ("lesson", "rule", "dormant")
    # A warning is always about something. A request may have no trigger, and none is invented for it.
    triggers = _triggers(text, reading, -np.inf if warns else -1.0) if kind != "state" else ()
    if kind == "change" and len(triggers) == 1:
        # A change often names the old trigger as well as the new, and the reader may rank the old one first.
        others = [text[start:end] for (start, end), odds in reading.spans["trigger"][1:] if odds > -8.0]
        triggers += tuple(filter(main_thing, others))[:1]
    timed = kind in (*CUE_KINDS, "change")
    written = entry.time.astimezone(zone).date()
    return Note(
        id=f"{entry.id}#{number}",
        entry=entry.id,
        time=entry.time,
        text=text,
        kind=kind,
        confidence=round(min(confidence, 1.0), 3),
        triggers=triggers,
        reason=best("reason", -np.inf if warns or kind == "state" else 0.0),
        advice=best("advice", -np.inf if kind == "request" else 0.0) if kind in CUE_KINDS else "",
        subject=best("subject", -np.inf) if kind in ("dormant", "state") else "",
        schedule=read_schedule(best("time", -1.0), written, lapses=warns) if timed else None,
    )


def _triggers(text: str, reading: Reading, least: float) -> tuple[str, ...]:
    ranked = [(text[start:end], odds) for (start, end), odds in reading.spans["trigger"]]
    if not ranked or ranked[0][1] <= least:
        return ()
    best, best_odds = ranked[0]
    triggers = [best]
    for phrase, odds in ranked[1:]:
        stands_in = main_thing(phrase) and not any(map(main_thing, triggers))
        if odds > (max(-2.0, best_odds - 2 * CLOSE_SECOND) if stands_in else max(0.0, best_odds - CLOSE_SECOND)):
            triggers.append(phrase)
    return tuple(dict.fromkeys(triggers))
