"""Repeated episodes become one fact: a routine that links back to them."""

import statistics
from collections import OrderedDict
from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np

from egocue.core.memories import Entry, Fact, Vectors, short_id
from egocue.core.progress import Progress, in_batches
from egocue.memory_graph.recent import WINDOW, RecentEpisodes
from egocue.store.store import Store

SAME_EPISODE = 0.88
MIN_DAYS = 3
_BATCH = 256


def find_repeats(
    entries: Sequence[Entry], vectors: Vectors, recent: RecentEpisodes, store: Store, progress: Progress
) -> dict[str, str]:
    """For each new entry that repeats an episode, the id of that routine's first one.

    One entry, as watching stores them, is held against recent episodes only. A history is held against all.
    """
    if len(entries) == 1:
        same = recent.nearest(vectors[0], SAME_EPISODE)
        return {entries[0].id: store.entries.routine_of(same.id)} if same else {}
    stored, firsts, repeats = _stored_routines(vectors, store, progress), _Firsts(vectors), {}
    for batch in in_batches(range(len(entries)), _BATCH, "Consolidating", progress):
        block = vectors[batch[0] : batch[-1] + 1]
        earlier, within = firsts.nearest(block), block @ block.T
        opened: list[int] = []
        for row, position in enumerate(batch):
            rivals = [batch[other] for other in opened if within[row, other] >= SAME_EPISODE]
            options = [(float(within[row, rival - batch[0]]), rival) for rival in rivals] + earlier[row]
            named = [(cosine, entries[at].id, at) for cosine, at in options]
            named += [(*stored[position], -1)] if position in stored else []
            if named:
                _, repeats[entries[position].id], first = max(named)
                firsts.keep(first)
            else:
                opened.append(row)
        firsts.open([batch[row] for row in opened])
    return repeats


class _Firsts:
    """The new entries that began a routine. Others are held against these, not the latest, so that none drifts.

    Only the `WINDOW` that were last repeated are kept, or the work would grow with the square of a history.
    """

    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._held = np.empty((min(WINDOW, len(vectors)), vectors.shape[1]), np.float32)
        self._positions = np.zeros(len(self._held), np.intp)
        self._slots: OrderedDict[int, int] = OrderedDict()

    def nearest(self, block: Vectors) -> list[list[tuple[float, int]]]:
        """For each vector, the cosine and position of the first that it repeats, if there is one."""
        if not self._slots:
            return [[] for _ in block]
        cosines = block @ self._held[: len(self._slots)].T
        best = zip(cosines.max(axis=1).tolist(), self._positions[cosines.argmax(axis=1)].tolist(), strict=True)
        return [[(cosine, position)] if cosine >= SAME_EPISODE else [] for cosine, position in best]

    def keep(self, position: int) -> None:
        if position in self._slots:
            self._slots.move_to_end(position)

    def open(self, positions: Sequence[int]) -> None:
        for position in positions:
            is_full = len(self._slots) == len(self._held)
            slot = self._slots.popitem(last=False)[1] if is_full else len(self._slots)
            self._slots[position], self._positions[slot], self._held[slot] = slot, position, self._vectors[position]


def _stored_routines(vectors: Vectors, store: Store, progress: Progress) -> dict[int, tuple[float, str]]:
    """By the position of each vector that repeats a stored episode: their cosine, and the first of its routine."""
    best, keys = np.zeros(len(vectors), np.float32), np.zeros(len(vectors), np.int64)
    done, total = 0, store.entries.count()
    for page in store.entries.vectors_after(0):
        for start in range(0, len(vectors), 4 * _BATCH):
            rows = slice(start, start + 4 * _BATCH)
            cosines = vectors[rows] @ page.vectors.T
            nearest = cosines.max(axis=1)
            keys[rows] = np.where(nearest > best[rows], page.keys[cosines.argmax(axis=1)], keys[rows])
            best[rows] = np.maximum(nearest, best[rows])
        done += len(page.keys)
        progress("Comparing with what is stored", min(done, total), total)
    return {
        position: (float(best[position]), store.entries.routine_of(entry.id))
        for position in np.flatnonzero(best >= SAME_EPISODE).tolist()
        if (entry := store.entries.with_key(int(keys[position])))
    }


def routine(store: Store, first: str, zone: tzinfo, as_of: datetime | None) -> Fact | None:
    """The fact that a group of repeats amounts to, once it has happened on enough days."""
    episodes = store.entries.in_routine(first, as_of)
    days = {entry.time.astimezone(zone).date(): entry for entry in reversed(episodes)}
    if len(days) < MIN_DAYS:
        return None
    hours = [entry.time.astimezone(zone).hour for entry in days.values()]
    usual = statistics.median_low(hours)
    punctual = sum(abs(hour - usual) <= 1 for hour in hours) >= 0.75 * len(hours)
    text = f"Happened on {len(days)} days{f', usually around {usual:02}:00' if punctual else ''}: {episodes[0].text}"
    learnt = days[sorted(days)[MIN_DAYS - 1]].time
    return Fact(short_id("f", first), "routine", text, tuple(e.id for e in episodes), episodes[0].time, learnt)
