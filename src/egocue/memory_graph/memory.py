"""The wearer's memory, as the policies read it. Every query takes `as_of`; None means all that is stored."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime

import numpy as np

from egocue.core.memories import CUE_KINDS, FAINT, Entry, Fact, Note, Recollection, Vectors, short_id
from egocue.core.progress import Progress
from egocue.core.relative_days import day_meant
from egocue.core.settings import Settings
from egocue.memory_graph.consolidation import routine
from egocue.memory_graph.cues import SightCues, Watchlist, is_cue
from egocue.memory_graph.entities import main_thing
from egocue.memory_graph.graph import MemoryGraph
from egocue.memory_graph.index import VectorIndex
from egocue.memory_graph.intents.book import Book
from egocue.memory_graph.intents.clerk import Clerk
from egocue.memory_graph.intents.conditions import Reader
from egocue.memory_graph.meanings import Meanings
from egocue.memory_graph.phrases import Phrases
from egocue.memory_graph.procedures.knowledge import Knowledge
from egocue.memory_graph.program.choice import Choice
from egocue.memory_graph.program.retrieval import Retrieval
from egocue.memory_graph.writer import Writer
from egocue.models.suite import Models
from egocue.store.store import Store

MIN_HISTORY = 200
"""With fewer episodes than this, nothing is taken to be common."""


class Memory:
    def __init__(
        self, store: Store, models: Models, settings: Settings, progress: Progress, program: Choice | None = None
    ) -> None:
        self._store, self.models, self._zone = store, models, settings.zone
        self._index = VectorIndex(store, store.entries)
        self.program = program or Choice(store.path.parent, settings.memory.program)
        self.retrieval = Retrieval(self, store, self._index, self.program, self._zone)
        self.book, self.phrases = Book(store, self._zone), Phrases(store, models)
        self.clerk = Clerk(store, self.book, models, self.phrases, Reader(self._zone, settings.intents))
        self.writer = Writer(store, self.clerk, self.program, models, settings, progress)
        self.procedures = Knowledge(store, models, self.phrases, settings.procedures)
        self._revision: str | None = None
        self._graph: MemoryGraph | None = None
        self._watched_cues: Watchlist | None = None
        self._meanings: Meanings | None = None
        self._counted_at: object = None
        self._episodes, self._mentions = 0, dict[str, int]()

    @property
    def graph(self) -> MemoryGraph:
        """Derived from the store, and derived again whenever any process has changed the notes."""
        revision = self._store.meta("notes")
        if self._graph is None or revision != self._revision:
            self._revision, self._graph = revision, MemoryGraph(self._store)
            self._watched_cues = self._meanings = None
        return self._graph

    @property
    def watched_cues(self) -> Watchlist:
        graph = self.graph
        self._watched_cues = self._watched_cues or self.watchlist(graph.watched())
        return self._watched_cues

    @property
    def meanings(self) -> Meanings:
        notes, stored = list(self.graph.notes.values()), self._store.notes
        if self._meanings is None:
            self.writer.match_encoder()
            self.writer.add_meanings(list(filter(is_cue, notes)))
            self._meanings = Meanings(notes, stored.meanings(), stored.vectors())
        return self._meanings

    def watchlist(self, notes: Iterable[Note]) -> Watchlist:
        return Watchlist(notes, self._sight_cues)

    def prepare(self, *, for_video: bool) -> None:
        """Builds now what the first step would otherwise have to."""
        cues, _ = self.watched_cues, self.meanings
        self.writer.prepare()
        self.program.run(self.writer.construction.match)
        self.program.run(lambda program: program.prompts)
        if for_video:
            self.prepare_sight(cues)

    def prepare_sight(self, watched: Watchlist) -> None:
        watched.in_views(self.models.image_encoder.views(np.zeros((8, 8, 3), np.uint8)), np.inf)

    def looks(self, phrases: Sequence[str]) -> Vectors:
        known = self.writer.learn_looks(set(phrases))
        return np.array([known[phrase] for phrase in phrases])

    def nearest(self, text: str, k: int, as_of: datetime | None) -> list[tuple[Entry, float]]:
        """The entries closest in meaning, with their cosines."""
        [found] = self._index.nearest(self.models.text_encoder.encode([text]), k, as_of)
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
        return self.retrieval.search(query, k, as_of, today)

    def cues(self, as_of: datetime | None) -> list[Note]:
        """The notes that could give a hint, and the pending requests. Repeats are left out; superseded ones are not."""
        cues = [self.completed(note, as_of) for note in self._originals(self.graph, as_of) if note.kind in CUE_KINDS]
        return cues + [state.note for state in self.book.as_of(as_of).values() if not state.outcome]

    def completed(self, note: Note, as_of: datetime | None) -> Note:
        """A brand is recalled, and another note says which of the wearer's things is of that brand."""
        if any(map(main_thing, note.triggers)):
            return note
        owned = [trigger for state in self.graph.linked(note, "enables", as_of) for trigger in state.triggers]
        return replace(note, triggers=(*note.triggers, *owned))

    def evidence(self, note: Note, as_of: datetime | None) -> tuple[str, ...]:
        """The ids of the entries that state a note: its own, then its repeats, newest first."""
        return tuple(dict.fromkeys(other.entry for other in [note, *self.graph.linked(note, "repeats", as_of)[::-1]]))

    def facts(self, as_of: datetime | None) -> list[Fact]:
        graph, facts = self.graph, []
        for note in self._originals(graph, as_of):
            if note.kind in ("lesson", "rule", "dormant", "state"):
                until = next(map(self._held_from, graph.linked(note, "supersedes", as_of)), None)
                evidence, since = self.evidence(note, as_of), self._held_from(note)
                facts.append(Fact(short_id("f", note.id), "stated", note.text, evidence, since, note.time, until))
        firsts = [first for first in self._store.entries.routines() if not graph.notes_of(first)]
        return facts + [fact for first in firsts if (fact := routine(self._store, first, self._zone, as_of))]

    def commonness(self, thing: str, as_of: datetime | None) -> float:
        """The share of all episodes that mention a thing."""
        entries = self._store.entries
        if not self.has_routine(as_of):
            return 0.0
        if thing not in self._mentions:
            self._mentions[thing] = entries.mention_count(thing, as_of) or entries.phrase_count(thing, as_of)
        return self._mentions[thing] / self._episodes

    def has_routine(self, as_of: datetime | None) -> bool:
        """Whether there are episodes enough to tell what is common."""
        # The candidates of one step ask about the same few things.
        if (moment := (as_of, self._store.revision())) != self._counted_at:
            self._counted_at, self._episodes, self._mentions = moment, self._store.entries.count(as_of), {}
        return self._episodes >= MIN_HISTORY

    def _sight_cues(self, notes: list[Note]) -> SightCues:
        return SightCues(notes, self.writer.add_looks(notes), self.models.image_encoder)

    def _originals(self, graph: MemoryGraph, as_of: datetime | None) -> list[Note]:
        return [
            note
            for note in graph.notes.values()
            if (as_of is None or note.time <= as_of)
            and (note.confidence >= FAINT or graph.linked(note, "enables", as_of))
            and not graph.linked(note, "repeats", as_of, forward=True)
        ]

    def _held_from(self, note: Note) -> datetime:
        """When it was written, moved to the day that its "yesterday" or "tomorrow" means."""
        local = note.time.astimezone(self._zone)
        return datetime.combine(day_meant(note.text, local.date()), local.timetz()).astimezone(note.time.tzinfo)
