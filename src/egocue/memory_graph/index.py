"""A FAISS index over all entries or their keys. The first search loads it, and it follows the store from then on."""

from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from egocue.core.memories import Vectors
from egocue.store.columns import seconds
from egocue.store.entries import Entries
from egocue.store.keys import Keys
from egocue.store.store import Store

if TYPE_CHECKING:
    import faiss

EXPIRED_SHARE = 0.05
"""Expired entries are dropped from the index once they are this much of it, or when a search finds one."""


class VectorIndex:
    def __init__(self, store: Store, rows: Entries | Keys) -> None:
        self._store, self._rows = store, rows
        self._reset(None)

    def _reset(self, revision: str | None) -> None:
        self._revision, self._dating = revision, self._store.meta("times")
        self._index: faiss.IndexFlatIP | None = None
        self._keys, self._times = np.empty(0, np.int64), np.empty(0)
        self._last_key = 0

    def nearest(
        self, queries: Vectors, k: int, as_of: datetime | None = None, since: datetime | None = None
    ) -> list[list[tuple[str, float]]]:
        """For each query, the ids and cosines of the nearest entries between those times."""
        self._catch_up()
        while (found := self._search(queries, k, as_of, since)) is None:
            self._reconcile()
        return found

    def _search(
        self, queries: Vectors, k: int, as_of: datetime | None, since: datetime | None
    ) -> list[list[tuple[str, float]]] | None:
        """None if one of the nearest is no longer stored."""
        import faiss

        if self._index is None:
            return [[] for _ in queries]
        is_within = (self._times <= seconds(as_of)) & (self._times >= (seconds(since) if since else -np.inf))
        allowed = np.packbits(is_within, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        options = faiss.SearchParameters()
        if as_of or since:
            options.sel = selector
        # FAISS and torch each bring an OpenMP runtime. With one thread it starts no pool, and one query needs no more.
        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)
        try:
            scores, rows = self._index.search(queries, k, params=options)
        finally:
            faiss.omp_set_num_threads(threads)
        ids = {}
        for row in np.unique(rows[rows >= 0]):
            if (entry := self._rows.with_key(int(self._keys[row]))) is None:
                return None
            ids[row] = entry.id
        return [
            [(ids[row], float(score)) for row, score in zip(found, cosines, strict=True) if row >= 0]
            for found, cosines in zip(rows, scores, strict=True)
        ]

    def _catch_up(self) -> None:
        import faiss

        if (revision := self._store.meta("vectors")) != self._revision:
            self._reset(revision)
        for keys, times, vectors in self._rows.vectors_after(self._last_key):
            self._index = self._index or faiss.IndexFlatIP(vectors.shape[1])
            self._index.add(vectors)
            self._keys, self._times = np.append(self._keys, keys), np.append(self._times, times)
            self._last_key = int(keys[-1])
        is_bloated = self._rows.count() < (1 - EXPIRED_SHARE) * len(self._keys)
        if is_bloated or self._store.meta("times") != self._dating:
            self._reconcile()

    def _reconcile(self) -> None:
        """Drops what has expired and takes over new times, without reading any vector again."""
        import faiss

        self._dating, stored = self._store.meta("times"), self._rows.times()
        times = np.array([stored.get(key, np.nan) for key in self._keys.tolist()])
        gone = np.isnan(times)
        if self._index is not None and gone.any():
            self._index.remove_ids(faiss.IDSelectorBatch(np.flatnonzero(gone)))
        self._keys, self._times = self._keys[~gone], times[~gone]
