"""Keeps an entry's keys true to the program that runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from egocue.core.memories import Entry, Vectors
from egocue.core.program import Key
from egocue.core.progress import Progress, in_batches, silent
from egocue.memory_graph.program.choice import Choice, Program
from egocue.memory_graph.program.tools import LanguageTools, episode
from egocue.models.suite import Models
from egocue.store.store import Store

BUILDING = "Building keys"
BUILT_BY = "construction"
"""The store's note of which construction made its keys. It is empty where more than one has."""


@dataclass(frozen=True, slots=True)
class Built:
    construction: str
    keys: dict[Entry, list[Key]] = field(default_factory=dict)
    vectors: dict[str, Vectors] = field(default_factory=dict)

    def names(self, entries: Sequence[Entry]) -> list[list[str]]:
        return [[key.text for key in self.keys[entry] if key.kind == "name"] for entry in entries]


class Construction:
    def __init__(self, store: Store, choice: Choice, models: Models, zone: tzinfo, progress: Progress) -> None:
        self._store, self._choice, self._models, self._zone, self._progress = store, choice, models, zone, progress

    def build(self, entries: Sequence[Entry], progress: Progress) -> Built:
        """The slow part of storing them, for before the transaction."""
        return self._choice.run(lambda program: self._extend(Built(program.construction), program, entries, progress))

    def save(self, built: Built, entries: Sequence[Entry]) -> None:
        """Call it once they are stored, with their names."""
        self._store.keys.add({entry.id: built.keys[entry] for entry in entries}, built.vectors)
        if self._store.meta(BUILT_BY) != built.construction:
            self._store.set_meta(BUILT_BY, built.construction if self._store.entries.count() == len(entries) else "")

    def match(self, program: Program) -> bool:
        """Derives all keys again if another construction made any, and tells whether it did. All or nothing."""
        store = self._store
        # A stand-in makes do with the keys that there are, or each failure would cost two rebuilds.
        if store.meta(BUILT_BY) == program.construction or self._choice.has_fallen_back or not store.entries.count():
            return False
        built = self._extend(Built(program.construction), program, store.entries.all(), self._progress)
        with store.transaction():
            # Another process may have added or erased some meanwhile.
            entries = store.entries.all()
            self._extend(built, program, [entry for entry in entries if entry not in built.keys], silent)
            store.entries.replace_mentions(entries, built.names(entries))
            store.keys.clear()
            store.keys.add({entry.id: built.keys[entry] for entry in entries}, built.vectors)
            store.set_meta(BUILT_BY, program.construction)
            store.mark_changed("vectors")
        return True

    def _extend(self, built: Built, program: Program, entries: Sequence[Entry], progress: Progress) -> Built:
        tools, meanings = LanguageTools(), list[str]()
        for [entry] in in_batches(entries, 1, BUILDING, progress):
            keys = program.construct(episode(entry, self._zone), tools)
            built.keys[entry] = [key for key in dict.fromkeys(keys) if key.text.strip()]
            meanings += [key.text for key in built.keys[entry] if key.kind == "meaning"]
        if meanings:
            built.vectors.update(zip(meanings, self._models.text_encoder.encode(meanings, progress), strict=True))
        return built
