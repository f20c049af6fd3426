"""Derives again, for a store that is being rebuilt, all that takes a model."""

from collections.abc import Sequence

import numpy as np

from egocue.core.memories import Entry
from egocue.core.progress import Progress, in_batches, silent
from egocue.core.settings import Settings
from egocue.memory_graph.compiler import compile_entries
from egocue.memory_graph.corrections import with_corrections
from egocue.memory_graph.intents.interpreter import Changes
from egocue.memory_graph.linking import Linker
from egocue.memory_graph.memory import Memory
from egocue.memory_graph.program.choice import Choice
from egocue.memory_graph.program.construction import BUILT_BY
from egocue.memory_graph.writer import allowing_for
from egocue.models.suite import Models
from egocue.store.store import Store

_BATCH = 512


class Rederiver:
    def __init__(self, store: Store, models: Models, settings: Settings, program: Choice, progress: Progress) -> None:
        self._store, self._models, self._zone, self._progress = store, models, settings.zone, progress
        self._writer = Memory(store, models, settings, progress, program).writer
        self._constructions: set[str] = set()

    def index(self) -> list[Entry]:
        """Gives vectors, keys and mentions to all that has none, and returns those entries."""
        store, encoder, entries = self._store, self._models.text_encoder, self._store.entries.without_vectors()
        with store.transaction():
            for batch in in_batches(entries, _BATCH, "Indexing", self._progress):
                store.entries.replace_vectors([e.id for e in batch], encoder.encode([e.text for e in batch]))
                built = self._writer.construction.build(batch, silent)
                store.entries.add_mentions(batch, built.names(batch))
                store.keys.add({entry.id: built.keys[entry] for entry in batch}, built.vectors)
                self._constructions.add(built.construction)
            for notes in in_batches(store.notes.without_vectors(), _BATCH, "Indexing notes", self._progress):
                store.notes.replace_vectors([n.id for n in notes], encoder.encode([n.text for n in notes]))
            store.set_meta(BUILT_BY, min(self._constructions) if len(self._constructions) == 1 else "")
            store.set_meta("text_encoder", encoder.fingerprint)
        return entries

    def read(self, entries: Sequence[Entry]) -> None:
        """Adds the notes that these lack, as the wearer has corrected them, and links all notes anew.

        Reminders are of the truth, so none is made or changed.
        """
        store, models = self._store, self._models
        entries = sorted((entry for entry in entries if entry.source in ("history", "told")), key=lambda e: e.time)
        vectors = store.entries.vectors_of([entry.id for entry in entries], None)
        found = compile_entries(entries, np.array([vectors[e.id] for e in entries]), models, self._zone, self._progress)
        corrections = store.notes.corrections()
        notes = allowing_for(Changes(revisions=store.intents.revisions()), found.notes)
        notes = with_corrections(notes, entries, corrections, models, self._zone)
        with store.transaction():
            store.notes.add(list(notes), np.array(list(notes.values())))
            store.notes.add_meanings(found.meanings)
            store.notes.add_corrections(corrections)
            linker = Linker(lambda pairs: models.reader.relate(pairs), store.notes.comparisons())
            every = store.notes.all()
            links = linker.link(every, store.notes.vectors(), [], every[0].time, self._progress) if every else []
            store.notes.replace_links(links)
            store.notes.add_comparisons(linker.fresh)

    def learn_looks(self) -> None:
        self._writer.learn_looks(self._writer.wanted_looks())
