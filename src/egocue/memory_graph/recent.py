"""The vectors of the episodes that were stored last, in a ring of fixed size."""

import numpy as np

from egocue.core.memories import Entry, Vectors
from egocue.memory_graph.phrases import cosines
from egocue.store.store import Store

WINDOW = 20_000
"""A year of narrations, or sixteen hours of busy video."""


class RecentEpisodes:
    """A routine that recurs is found through its latest episode, so watching needs no older ones."""

    def __init__(self, store: Store, size: int = WINDOW) -> None:
        self._store, self._size = store, size
        self._reset(None)

    def _reset(self, revision: str | None) -> None:
        self._revision = revision
        self._vectors: Vectors | None = None
        self._keys = np.zeros(self._size, np.int64)
        self._taken = self._last_key = 0

    def nearest(self, vector: Vectors, least: float) -> Entry | None:
        """The most alike of those with at least this cosine."""
        self.catch_up()
        if self._vectors is None:
            return None
        scores = cosines(self._vectors[: self._taken], vector)
        slots = np.flatnonzero(scores >= least)
        # Of equals the newest comes first, as it is the least likely to have expired.
        for slot in slots[np.lexsort((-self._keys[slots], -scores[slots]))]:
            if entry := self._store.entries.with_key(int(self._keys[slot])):
                return entry
            self._vectors[slot] = 0
        return None

    def catch_up(self) -> None:
        entries = self._store.entries
        if (revision := self._store.meta("vectors")) != self._revision:
            self._reset(revision)
        if entries.last_key() - self._last_key > self._size:
            self._last_key = max(self._last_key, entries.key_before_last(self._size))
        for keys, _, vectors in entries.vectors_after(self._last_key):
            if self._vectors is None:
                self._vectors = np.zeros((self._size, vectors.shape[1]), np.float32)
            slots = (self._taken + np.arange(len(keys))) % self._size
            self._keys[slots], self._vectors[slots] = keys, vectors
            self._taken, self._last_key = self._taken + len(keys), int(keys[-1])
