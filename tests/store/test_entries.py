from contextlib import closing
from datetime import timedelta

import numpy as np
import pytest

from egocue.core.memories import Entry
from egocue.core.progress import silent
from egocue.memory_graph import consolidation
from egocue.memory_graph.recent import RecentEpisodes
from egocue.store.columns import moment
from egocue.store.store import Store

AXES = np.eye(8, dtype=np.float32)


@pytest.fixture
def store(home):
    with closing(Store(home)) as opened:
        yield opened


def episodes(*names):
    return [Entry(name, moment(0), name, "seen") for name in names]


def test_counts_are_exact_at_any_time_and_after_any_change(store):
    edge, table = 2**19, store.entries
    times = [-edge - 0.5, -edge, -0.5, 0, 5, edge - 0.5, edge, edge + 0.5, 9 * edge]
    entries = [Entry(f"e{n}", moment(time), "a red pan" if n % 2 else "red", "seen") for n, time in enumerate(times)]
    table.add(entries, np.zeros((len(times), 2), np.float32), [entry.text.split()[2:] for entry in entries])
    for change in (list, table.expire, lambda _: table.redate(["e1", "e4"], timedelta(days=7))):
        change(["e3", "e6"])
        for as_of in [*map(moment, times), None]:
            texts = [entry.text for entry in table.all() if as_of is None or entry.time <= as_of]
            counts = table.count(as_of), table.mention_count("pan", as_of), table.phrase_count("red pan", as_of)
            assert counts == (len(texts), texts.count("a red pan"), texts.count("a red pan"))


def test_only_the_last_episodes_are_held_and_expired_ones_are_passed_over(store):
    recent = RecentEpisodes(store, size=3)

    def found():
        return [entry.id for axis in AXES if (entry := recent.nearest(axis, 0.9))]

    store.entries.add(episodes(*"abcde"), AXES[:5], [()] * 5)
    assert found() == ["c", "d", "e"]
    store.entries.add(episodes("f"), AXES[4:5], [()])
    assert found() == ["d", "f"]
    store.entries.expire(["f"])
    assert found() == ["d", "e"]


def test_a_long_history_keeps_the_routines_that_recur_and_joins_stored_ones(store, monkeypatch):
    monkeypatch.setattr(consolidation, "WINDOW", 2)
    monkeypatch.setattr(consolidation, "_BATCH", 1)
    store.entries.add(episodes("z0", "z1"), AXES[[7, 7]], [()] * 2)
    store.entries.join_routines({"z1": "z0"})
    entries, vectors = episodes("a0", "b0", "a1", "c0", "a2", "b1", "z2"), AXES[[0, 1, 0, 2, 0, 1, 7]]
    repeats = consolidation.find_repeats(entries, vectors, RecentEpisodes(store), store, silent)
    assert repeats == {"a1": "a0", "a2": "a0", "z2": "z0"}
