from datetime import UTC, datetime

import numpy as np
from support import photograph

from egocue import Entry
from egocue.memory_graph.sightings import sightings_of
from egocue.store.store import Store


def test_the_ceilings_lose_no_sighting(home, models):
    encoder, store, random = models.image_encoder, Store(home), np.random.default_rng(0)
    cat, coffee = (encoder.views(photograph(name)) for name in ("chelsea", "coffee"))
    entries = [Entry(f"s{n}", datetime(2026, 6, 1, tzinfo=UTC), "A new scene.", "seen") for n in range(40)]
    with store.transaction():
        store.entries.add(entries, np.zeros((len(entries), 384), np.float32), [()] * len(entries))
        for entry in entries:
            share, kept = random.random(), random.choice([1, 10, 22])
            store.sights.add_scene(entry.id, encoder.fingerprint, (share * cat + (1 - share) * coffee)[:kept])
    look = encoder.looks(["cat"])["cat"][None]
    scores = [(key, float(encoder.presence(views, look)[0])) for key, _, views in store.sights.scenes()]
    expected = sorted((pair for pair in scores if pair[1] >= 2), key=lambda pair: -pair[1])
    assert 5 < len(expected) < len(entries)
    assert sightings_of(store, encoder, "cat", None, 2) == expected
    assert sightings_of(store, encoder, "cat", None, 2, most=5) == expected[:5]
    store.close()
