"""Repeated episodes become one fact: a routine that links back to them."""

import statistics
from collections.abc import Sequence
from datetime import datetime, tzinfo

import faiss
import numpy as np

from egocue.core.memories import Entry, Fact, Vectors, short_id
from egocue.core.progress import Progress, in_batches
from egocue.memory_graph.index import VectorIndex
from egocue.store.store import Store

SAME_EPISODE = 0.88
MIN_DAYS = 3


def find_repeats(
    entries: Sequence[Entry], vectors: Vectors, index: VectorIndex, store: Store, progress: Progress
) -> dict[str, str]:
    """For each new entry that repeats an episode, the id of that routine's first one.

    New entries are held against the first of a routine, not the latest, so that a routine does not drift.
    """
    firsts = faiss.IndexFlatIP(vectors.shape[1])
    first_ids: list[str] = []
    repeats = {}
    for batch in in_batches(range(len(entries)), 256, "Consolidating", progress):
        block = vectors[list(batch)]
        stored, (scores, rows), within = index.nearest(block, 1), firsts.search(block, 1), block @ block.T
        opened: list[int] = []
        for row, position in enumerate(batch):
            options = [(float(within[row, other]), entries[batch[other]].id) for other in opened]
            options += [(float(scores[row, 0]), first_ids[rows[row, 0]])] if first_ids else []
            options += [(cosine, store.entries.routine_of(entry_id)) for entry_id, cosine in stored[row]]
            cosine, first = max(options, default=(0.0, ""))
            if cosine >= SAME_EPISODE:
                repeats[entries[position].id] = first
            else:
                opened.append(row)
        firsts.add(block[np.array(opened, int)])
        first_ids += [entries[batch[row]].id for row in opened]
    return repeats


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
