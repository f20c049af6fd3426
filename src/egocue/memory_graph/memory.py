"""The wearer's memory, as the policies read it. Every query takes `as_of`; None means all that is stored."""

from dataclasses import replace
from datetime import date, datetime, tzinfo
from itertools import takewhile

import numpy as np

from egocue.core.memories import CUE_KINDS, FAINT, Entry, Fact, Intent, Note, Recollection, Vectors, short_id
from egocue.core.progress import Progress
from egocue.core.relative_days import day_meant
from egocue.memory_graph.consolidation import routine
from egocue.memory_graph.cues import Match, SightCues, TextCues
from egocue.memory_graph.entities import main_thing
from egocue.memory_graph.graph import MemoryGraph
from egocue.memory_graph.index import VectorIndex
from egocue.memory_graph.search import Search
from egocue.memory_graph.writer import Writer
from egocue.models.suite import Models
from egocue.store.store import Store

MIN_HISTORY = 200
"""With fewer episodes than this, nothing is taken to be common."""


class Memory:
    def __init__(self, store: Store, models: Models, zone: tzinfo, progress: Progress) -> None:
        self._store, self._models, self._zone = store, models, zone
        self._index = VectorIndex(store)
        self.writer = Writer(store, self._index, models, zone, progress)
        self._revision: str | None = None
        self._graph: MemoryGraph | None = None
        self._text_cues: TextCues | None = None
        self._sight_cues: SightCues | None = None

    @property
    def graph(self) -> MemoryGraph:
        """Derived from the store, and derived again whenever any process has changed the notes."""
        revision = self._store.meta("notes")
        if self._graph is None or revision != self._revision:
            self._revision, self._graph = revision, MemoryGraph(self._store)
            self._text_cues = self._sight_cues = None
        return self._graph

    def prepare(self, *, for_video: bool) -> None:
        """Builds now what the first step would otherwise have to."""
        self.match_text("")
        self._index.nearest(self._models.text_encoder.encode(["anything"]), 1)
        if for_video:
            self.match_views(self._models.image_encoder.views(np.zeros((8, 8, 3), np.uint8)), np.inf)

    def nearest(self, text: str, k: int, as_of: datetime | None) -> list[tuple[Entry, float]]:
        """The entries closest in meaning, with their cosines."""
        [found] = self._index.nearest(self._models.text_encoder.encode([text]), k, as_of)
        return [(entry, cosine) for entry_id, cosine in found if (entry := self.entry(entry_id))]

    def entry(self, entry_id: str) -> Entry | None:
        return self._store.entries.get(entry_id)

    def routine_of(self, entry_id: str) -> str:
        """The id of the first episode that this one repeats, or its own."""
        return self._store.entries.routine_of(entry_id)

    def search(self, query: str, k: int, as_of: datetime | None, *, today: date | None = None) -> list[Recollection]:
        """The best entries for a query. With `today`, a "yesterday" in it puts that day's entries first."""
        if not self._store.entries.count(as_of):
            return []
        self.writer.match_encoder()
        today = today or (as_of.astimezone(self._zone).date() if as_of else None)
        return Search(self._store, self._index, self.graph, self._models, self._zone)(query, k, as_of, today)

    def cues(self, as_of: datetime | None) -> list[Note]:
        """The notes that could give a hint, as amended. Repeats are left out; superseded ones are not."""
        graph = self.graph
        return [self.amended(note, as_of) for note in self._originals(graph, as_of) if note.kind in CUE_KINDS]

    def notes_between(self, start: datetime, end: datetime) -> list[Note]:
        newest_first = reversed(self.graph.notes.values())
        return [note for note in takewhile(lambda note: note.time >= start, newest_first) if note.time <= end]

    def amended(self, note: Note, as_of: datetime | None) -> Note:
        for change in self.graph.linked(note, "amends", as_of):
            # "Not the bike, the helmet" names both, and means the one that is new.
            old = {main_thing(trigger) or trigger.lower() for trigger in note.triggers}
            triggers = tuple(t for t in change.triggers if (main_thing(t) or t.lower()) not in old)[:1]
            note = replace(note, triggers=triggers or note.triggers, schedule=change.schedule or note.schedule)
        if not any(map(main_thing, note.triggers)):
            # A brand is recalled, and another note says which of the wearer's things is of that brand.
            owned = [trigger for state in self.graph.linked(note, "enables", as_of) for trigger in state.triggers]
            note = replace(note, triggers=(*note.triggers, *owned))
        return note

    def evidence(self, note: Note, as_of: datetime | None) -> tuple[str, ...]:
        """The ids of the entries that state a note: its own, its amendments, then its repeats, newest first."""
        graph = self.graph
        later = graph.linked(note, "amends", as_of)[::-1] + graph.linked(note, "repeats", as_of)[::-1]
        return tuple(dict.fromkeys(other.entry for other in [note, *later]))

    def intents(self, as_of: datetime | None) -> list[Intent]:
        fulfilled = {hint.memory: hint.time for hint in self._store.hints.delivered_reminders()}
        intents = []
        for note in self.cues(as_of):
            if note.kind == "request":
                goal = f"not to {note.advice}" if note.is_negated else note.advice or note.text
                evidence = self.evidence(note, as_of)
                intent = Intent(short_id("i", note.id), goal, "pending", note.triggers, evidence, note.time)
                if note.id in fulfilled and (as_of is None or fulfilled[note.id] <= as_of):
                    intent = replace(intent, status="done")
                elif endings := self.graph.linked(note, "supersedes", as_of):
                    intent = replace(intent, status="closed", evidence=(*evidence, endings[0].entry))
                intents.append(intent)
        return intents

    def facts(self, as_of: datetime | None) -> list[Fact]:
        graph, facts = self.graph, []
        for note in self._originals(graph, as_of):
            if note.kind in ("lesson", "rule", "dormant", "state"):
                until = next(map(self._held_from, graph.linked(note, "supersedes", as_of)), None)
                evidence, since = self.evidence(note, as_of), self._held_from(note)
                facts.append(Fact(short_id("f", note.id), "stated", note.text, evidence, since, note.time, until))
        firsts = [first for first in self._store.entries.routines() if not graph.notes_of(first)]
        return facts + [fact for first in firsts if (fact := routine(self._store, first, self._zone, as_of))]

    def match_text(self, text: str) -> dict[str, Match]:
        graph = self.graph
        self._text_cues = self._text_cues or TextCues(graph.watched())
        return self._text_cues.match(text)

    def match_views(self, views: Vectors, least: float) -> dict[str, Match]:
        graph = self.graph
        if self._sight_cues is None:
            notes = graph.watched()
            self.writer.add_looks(notes)
            encoder = self._models.image_encoder
            self._sight_cues = SightCues(notes, self._store.sights.looks(encoder.fingerprint), encoder)
        return self._sight_cues.match(views, least)

    def commonness(self, thing: str, as_of: datetime | None) -> float:
        """The share of all episodes that mention a thing."""
        entries = self._store.entries
        if (total := entries.count(as_of)) < MIN_HISTORY:
            return 0.0
        return (entries.mention_count(thing, as_of) or entries.phrase_count(thing, as_of)) / total

    def _originals(self, graph: MemoryGraph, as_of: datetime | None) -> list[Note]:
        return [
            note
            for note in graph.notes.values()
            if (as_of is None or note.time <= as_of)
            and (note.confidence >= FAINT or graph.linked(note, "enables", as_of))
            and not any(graph.linked(note, relation, as_of, forward=True) for relation in ("repeats", "amends"))
        ]

    def _held_from(self, note: Note) -> datetime:
        """When it was written, moved to the day that its "yesterday" or "tomorrow" means."""
        local = note.time.astimezone(self._zone)
        return datetime.combine(day_meant(note.text, local.date()), local.timetz()).astimezone(note.time.tzinfo)
