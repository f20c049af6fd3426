"""Checks the wearer's corrections to an entry or its cue."""

from collections.abc import Sequence
from dataclasses import replace

from egocue.core.errors import InputError, NotFoundError
from egocue.core.memories import CUE_KINDS, OF_PROCEDURES, Entry
from egocue.core.text_files import clean_text
from egocue.memory_graph.corrections import clean_triggers
from egocue.memory_graph.memory import Memory
from egocue.store.store import Store


def reworded(entry_id: str, text: str, store: Store, memory: Memory) -> Entry:
    entry = _stored(entry_id, memory)
    # Read again, a reminder that has been given would be due once more.
    if state := next((state for state in memory.book.as_of(None).values() if entry.id in state.evidence), None):
        raise InputError(f"{entry.id} belongs to the reminder {state.id}; edit that, or forget the entry.")
    if lines := store.lines.of_entries([entry.id]):
        raise InputError(f"{entry.id} is a step in a run of {lines[0].record.task}; it can be forgotten, not reworded.")
    return replace(entry, text=clean_text(text, "The correction"))


def set_triggers(entry_id: str, note_id: str | None, triggers: Sequence[str], store: Store, memory: Memory) -> None:
    """The same thing said twice is one cue, so its repeats change with it."""
    entry, triggers, graph = _stored(entry_id, memory), clean_triggers(triggers, "The triggers"), memory.graph
    if entry.source == "seen":
        raise InputError(f"{entry.id} is something that was seen, and only your own words give hints.")
    own = graph.notes_of(entry.id)
    if note_id is not None:
        if not (own := [note for note in own if note.id == note_id]):
            raise NotFoundError(f"{entry.id} has no note {note_id!r}.")
    elif triggers:
        own = [note for note in own if note.kind in CUE_KINDS] or own[:1]
        if len(own) > 1:
            raise InputError(f"{entry.id} holds several cues; name one of {', '.join(note.id for note in own)}.")
    firsts = [first for note in own for first in graph.linked(note, "repeats", None, forward=True) or [note]]
    notes = [note for first in firsts for note in (first, *graph.linked(first, "repeats", None))]
    corrections: dict[str, dict[str, Sequence[str]]] = {} if notes else {entry.id: {f"{entry.id}#0": triggers}}
    for note in notes:
        corrections.setdefault(note.entry, {})[note.id] = triggers
    vectors = store.notes.vectors()
    memory.writer.correct({note: vectors[note.id] for note in notes}, [] if notes else [entry], corrections)


def _stored(entry_id: str, memory: Memory) -> Entry:
    if (entry := memory.entry(entry_id)) is None:
        raise NotFoundError(f"There is no entry {entry_id!r}.")
    if entry.source in OF_PROCEDURES:
        raise InputError(f"{entry_id} belongs to a procedure; add a new version of that instead.")
    return entry
