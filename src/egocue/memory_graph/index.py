"""The FAISS index over all entries. It lives in memory, and follows the store as that grows."""

from datetime import datetime

import faiss
import numpy as np

from egocue.core.memories import Vectors
from egocue.store.columns import seconds
from egocue.store.store import Store


class VectorIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reset(None)

    def _reset(self, revision: str | None) -> None:
        self._revision = revision
        self._index: faiss.IndexFlatIP | None = None
        self._ids: list[str] = []
        self._times = np.empty(0)
        self._last_key = 0

    def nearest(self, queries: Vectors, k: int, as_of: datetime | None = None) -> list[list[tuple[str, float]]]:
        """For each query, the ids and cosines of the nearest entries up to that time."""
        self._catch_up()
        if self._index is None:
            return [[] for _ in queries]
        allowed = np.packbits(self._times <= seconds(as_of), bitorder="little")
        selector = faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        options = faiss.SearchParameters()
        if as_of is not None:
            options.sel = selector
        scores, rows = self._index.search(queries, k, params=options)
        return [
            [(self._ids[row], float(score)) for row, score in zip(found, cosines, strict=True) if row >= 0]
            for found, cosines in zip(rows, scores, strict=True)
        ]

    def _catch_up(self) -> None:
        if (revision := self._store.meta("vectors")) != self._revision:
            self._reset(revision)
        rows, vectors = self._store.entries.vectors_after(self._last_key)
        if rows:
            self._index = self._index or faiss.IndexFlatIP(vectors.shape[1])
            self._index.add(vectors)
            self._ids += [entry_id for _, entry_id, _ in rows]
            self._times = np.append(self._times, [time for _, _, time in rows])
            self._last_key = rows[-1][0]
