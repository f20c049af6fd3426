"""Oracle controls. They read the labels, to show how much each stage loses; they are no results of egocue's."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path

from egocue.core.decisions import Candidate
from egocue.core.events import Observation
from egocue.core.memories import CUE_KINDS, Link, Note
from egocue.datasets.cases import Label
from egocue.memory_graph.compiler import compile_given
from egocue.memory_graph.cues import Match
from egocue.models.suite import Models
from egocue.policies.protocols import Context
from egocue.policies.retriever import walk_from
from egocue.store.store import Store


def write_given_memory(label: Label, history: Path, home: Path, models: Models, zone: tzinfo) -> None:
    """Makes a home of the labelled entries alone, as one cue that stands. A silent case is given nothing.

    That takes out the screen, the reading of kinds, the linker and all other entries. The trigger is still to be read.
    """
    with closing(Store(history)) as source:
        found = [entry for key in label.evidence if label.window and (entry := source.entries.get(key))]
    entries = sorted(found, key=lambda entry: entry.time)
    notes, links = _as_one_cue(compile_given(entries, models, zone), label) if entries else ([], [])
    with closing(Store(home)) as store:
        if entries:
            vectors = models.text_encoder.encode([entry.text for entry in entries])
            store.entries.add(entries, vectors, [() for _ in entries])
            store.notes.add(notes, models.text_encoder.encode([note.text for note in notes]))
            store.notes.replace_links(links)


def _as_one_cue(notes: Sequence[Note], label: Label) -> tuple[list[Note], list[Link]]:
    cue = next((note for note in notes if note.kind in CUE_KINDS), notes[0])
    is_hop = label.kind == "hop"
    others = [replace(note, kind="state" if is_hop else "change") for note in notes if note is not cue]
    if is_hop or label.kind == "intent" or cue.kind not in ("lesson", "rule"):
        cue = replace(cue, kind="dormant" if is_hop else "request" if label.kind == "intent" else "rule")
    links = [Link(other.id, cue.id, "enables" if is_hop else "amends", other.time) for other in others]
    return [replace(cue, confidence=1.0), *others], links


class GivenMoment:
    """Offers the given memory once, at the first observation in the window. Only the wording is left to get right."""

    def __init__(self, opens: datetime | None) -> None:
        self._opens = opens

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        if self._opens is None or context.now < self._opens:
            return []
        self._opens = None
        cues = [(cue, next(iter(cue.triggers), "this")) for cue in context.memory.cues(context.now)]
        return [walk_from(cue, Match(1.0, trigger, trigger), context) for cue, trigger in cues]
