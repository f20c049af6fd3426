"""Oracle controls. They read the labels, to show how much each stage loses; they are no results of egocue's."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from egocue.core.decisions import Candidate
from egocue.core.events import Observation
from egocue.core.memories import CUE_KINDS, Entry, Link, Note
from egocue.core.progress import silent
from egocue.core.settings import Settings
from egocue.datasets.cases import Label
from egocue.memory_graph.compiler import compile_given
from egocue.memory_graph.cues import Match
from egocue.memory_graph.intents.statements import read_statement
from egocue.memory_graph.memory import Memory
from egocue.models.suite import Models
from egocue.policies.protocols import Context
from egocue.policies.retriever import walk_from
from egocue.store.store import Store


def write_given_memory(label: Label, history: Path, home: Path, models: Models, settings: Settings) -> None:
    """Makes a home of the labelled entries alone, as one cue that stands. A silent case is given nothing.

    That takes out the screen, the reading of kinds, the linker and all other entries. The trigger is still to be read.
    """
    with closing(Store(history)) as source:
        found = [entry for key in label.evidence if label.window and (entry := source.entries.get(key))]
    entries = sorted(found, key=lambda entry: entry.time)
    with closing(Store(home)) as store:
        if not entries:
            return
        vectors = models.text_encoder.encode([entry.text for entry in entries])
        store.entries.add(entries, vectors, [() for _ in entries])
        if label.kind == "intent":
            _write_intent(entries, Memory(store, models, settings, silent))
        else:
            notes, links = _as_one_cue(compile_given(entries, models, settings.zone), label)
            store.notes.add(notes, models.text_encoder.encode([note.text for note in notes]))
            store.notes.replace_links(links)


def _write_intent(entries: Sequence[Entry], memory: Memory) -> None:
    """The first entry is taken for a request, and each later one for a move of it."""
    texts = [entry.text for entry in entries]
    rows = zip(entries, memory.models.intent_reader.read(texts), memory.models.reader.read(texts), strict=True)
    request, *moves = (
        read_statement(f"{entry.id}#0", entry, entry.text, reading, note_reading, act="move" if number else "request")
        for number, (entry, reading, note_reading) in enumerate(rows)
    )
    interpreter = memory.clerk.interpreter()
    [heard] = interpreter.interpret([request]).heard
    for move in moves:
        heard = interpreter.amend(move, heard.states)
    memory.clerk.file(interpreter.changes)


def _as_one_cue(notes: Sequence[Note], label: Label) -> tuple[list[Note], list[Link]]:
    cue = next((note for note in notes if note.kind in CUE_KINDS), notes[0])
    is_hop = label.kind == "hop"
    others = [replace(note, kind="state") for note in notes if note is not cue]
    if is_hop or cue.kind not in ("lesson", "rule"):
        cue = replace(cue, kind="dormant" if is_hop else "rule")
    links = [Link(other.id, cue.id, "enables" if is_hop else "repeats", other.time) for other in others]
    return [replace(cue, confidence=1.0), *others], links


class GivenMoment:
    """Offers the given memory once, at the first observation in the window. Only the wording is left to get right."""

    def __init__(self, opens: datetime | None) -> None:
        self._opens = opens

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        if self._opens is None or context.now < self._opens:
            return []
        self._opens = None
        memory = context.memory
        cues = [(cue, next(iter(cue.triggers), "this")) for cue in memory.cues(context.now)]
        return [
            Candidate(cue, 1.0, trigger, tuple(filter(None, map(memory.entry, state.evidence))))
            if (state := memory.book.standing(context.now).get(cue.id))
            else walk_from(cue, Match(1.0, trigger, trigger), context)
            for cue, trigger in cues
        ]
