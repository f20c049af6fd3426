"""Every change to the memory: adding entries, erasing them and re-indexing."""

import logging
from collections.abc import Mapping, Sequence
from datetime import tzinfo

from egocue.core.decisions import Hint
from egocue.core.errors import InputError, StoreError
from egocue.core.memories import Entry, Link, Note, Vectors
from egocue.core.progress import Progress, silent
from egocue.memory_graph.compiler import compile_notes
from egocue.memory_graph.consolidation import find_repeats
from egocue.memory_graph.cues import all_look_phrases, is_cue
from egocue.memory_graph.entities import entities
from egocue.memory_graph.index import VectorIndex
from egocue.memory_graph.linking import Linker
from egocue.models.suite import Models
from egocue.store.store import Store

log = logging.getLogger(__name__)


class Writer:
    def __init__(self, store: Store, index: VectorIndex, models: Models, zone: tzinfo, progress: Progress) -> None:
        self._store, self._index, self._models, self._zone, self._progress = store, index, models, zone, progress

    def add(
        self,
        entries: Sequence[Entry],
        scenes: Mapping[str, tuple[str, Vectors]] | None = None,
        hints: Sequence[Hint] = (),
        *,
        with_looks: bool = False,
    ) -> list[Note]:
        """Stores all of it or nothing, and returns the new notes. `scenes` has an image model and views by entry id.

        The slow work is done before the transaction, so that other processes are kept waiting only briefly.
        """
        store, progress = self._store, self._progress if len(entries) > 1 else silent
        entries = sorted((entry for entry in entries if not store.entries.get(entry.id)), key=lambda entry: entry.time)
        if not entries:
            store.hints.add(hints)
            return []
        self.match_encoder()
        vectors = self._models.text_encoder.encode([entry.text for entry in entries], progress)
        named = [entities(entry.text) for entry in entries]
        repeats = find_repeats(entries, vectors, self._index, store, progress)
        notes, note_vectors = compile_notes(entries, vectors, self._models, self._zone, progress)
        linker = self._linker() if notes else None
        if linker:
            self._links(linker, dict(zip(notes, note_vectors, strict=True)), hints, progress)
        looks = self._missing_looks(list(filter(is_cue, notes)), progress) if with_looks else {}
        with store.transaction():
            # Another process may have stored some of the same entries meanwhile.
            new = [row for row, entry in enumerate(entries) if not self._is_stored(entry)]
            store.entries.add([entries[row] for row in new], vectors[new], [named[row] for row in new])
            store.entries.join_routines({key: first for key, first in repeats.items() if store.entries.get(first)})
            for entry_id, (model, views) in (scenes or {}).items():
                store.sights.add_scene(entry_id, model, views)
            store.hints.add(hints)
            if looks:
                store.sights.add_looks(self._models.image_encoder.fingerprint, looks)
            if linker:
                store.notes.add(notes, note_vectors)
                self._relink(linker)
        return notes

    def add_looks(self, notes: Sequence[Note]) -> None:
        """Learns what these cues look like, where that was not done when they were written."""
        if looks := self._missing_looks(notes, self._progress):
            self._store.sights.add_looks(self._models.image_encoder.fingerprint, looks)

    def erase(self, ids: Sequence[str]) -> None:
        store = self._store
        with store.transaction():
            for entry_id in ids:
                if (entry := store.entries.get(entry_id)) is None:
                    raise InputError(f"There is no entry {entry_id!r}; nothing was erased.")
                store.hints.erase_citing(entry.id, entry.text)
            store.entries.erase(ids)
            store.sights.keep_looks(all_look_phrases(store.notes.all()))
            self._relink(self._linker())
            store.mark_changed("vectors")
        if not store.scrub():
            log.warning("Erased, but a copy stays in the write-ahead log until other programs close this store.")

    def match_encoder(self) -> None:
        """Re-indexes the store if another text encoder wrote it."""
        store, encoder = self._store, self._models.text_encoder
        if store.meta("text_encoder") == encoder.fingerprint:
            return
        with store.transaction():
            if entries := store.entries.all():
                log.warning("The store was indexed with another text encoder; indexing it again.")
                notes = store.notes.all()
                vectors = encoder.encode([entry.text for entry in entries], self._progress)
                store.entries.replace_vectors([entry.id for entry in entries], vectors)
                store.notes.replace_vectors([note.id for note in notes], encoder.encode([n.text for n in notes]))
            store.set_meta("text_encoder", encoder.fingerprint)
            store.mark_changed("vectors")

    def _is_stored(self, entry: Entry) -> bool:
        stored = self._store.entries.get(entry.id)
        if stored and (stored.time, stored.text) != (entry.time, entry.text):
            raise StoreError(f"Another program has just stored a different entry as {entry.id!r}; nothing was stored.")
        return stored is not None

    def _linker(self) -> Linker:
        return Linker(lambda pairs: self._models.reader.relate(pairs), self._store.notes.comparisons())

    def _links(
        self, linker: Linker, new: Mapping[Note, Vectors], hints: Sequence[Hint], progress: Progress
    ) -> list[Link]:
        store = self._store
        notes = store.notes.all()
        vectors = store.notes.vectors() | {note.id: vector for note, vector in new.items()}
        delivered = [hint for hint in hints if hint.closes_request]
        return linker.link([*notes, *new], vectors, store.hints.delivered_reminders() + delivered, progress)

    def _relink(self, linker: Linker) -> None:
        self._store.notes.replace_links(self._links(linker, {}, (), silent))
        self._store.notes.add_comparisons(linker.fresh)
        self._store.mark_changed("notes")

    def _missing_looks(self, notes: Sequence[Note], progress: Progress) -> dict[str, Vectors]:
        if not (phrases := all_look_phrases(notes)):
            return {}
        encoder = self._models.image_encoder
        return encoder.looks(sorted(phrases - self._store.sights.looks(encoder.fingerprint).keys()), progress)
