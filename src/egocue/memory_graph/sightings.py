"""Finds a thing in the remembered frames, and the last occasions on which it was seen."""

import heapq
import itertools
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np

from egocue.core.memories import Entry, Vectors
from egocue.memory_graph.entities import entities
from egocue.models.image_encoder import COARSE_VIEWS, ImageEncoder
from egocue.models.suite import Models
from egocue.store.store import Store

CLEARLY_SEEN, PERHAPS_SEEN = 3.6, 2.0
NEARLY_AS_CLEAR = 1.0
OCCASION = timedelta(minutes=2)
OCCASIONS, MENTIONS = 3, 50
SCENE_BATCH, MAIN_DIRECTIONS, ROUNDING = 32, 47, 1e-4


def last_seen(
    store: Store, models: Models, query: str, phrase: str, sightings: Mapping[str, float], as_of: datetime | None
) -> list[str]:
    """The last few occasions on which it was named or clearly seen, and then the likeliest other sightings."""

    def has_frame(entry: Entry) -> bool:
        scene = store.sights.scene(entry.id)
        return scene is not None and scene[0] == models.image_encoder.fingerprint

    entries, wanted = store.entries, entities(query)
    if wanted:
        named = [e for e in entries.mentioning(min(wanted), MENTIONS, as_of) if wanted <= entities(e.text)]
    else:
        named = entries.with_words([phrase], MENTIONS, as_of)
    seen = {entry: presence for key, presence in sightings.items() if (entry := entries.get(key))}
    least = max(CLEARLY_SEEN, max(seen.values(), default=0) - NEARLY_AS_CLEAR)
    # A caption often names the wrong thing, so it needs its frame's word too.
    sure = [entry for entry in named if seen.get(entry, 0) >= least - NEARLY_AS_CLEAR or not has_frame(entry)]
    sure += [entry for entry, presence in seen.items() if presence >= least]
    found: list[Entry] = []
    for entry in [*sorted(sure, key=lambda entry: entry.time, reverse=True), *seen]:
        if len(found) < OCCASIONS and all(abs(entry.time - other.time) >= OCCASION for other in found):
            found.append(entry)
    return [entry.id for entry in found]


def sightings_of(
    store: Store, encoder: ImageEncoder, phrase: str, as_of: datetime | None, least: float, most: int | None = None
) -> list[tuple[str, float]]:
    """The entries whose frames show the phrase with at least this presence, best first.

    Every scene gets a cheap ceiling, and only those whose ceiling could win them a place are scored in full.
    """
    look = encoder.looks([phrase.lower()])[phrase.lower()]
    axes, hopefuls = _axes(look, encoder), list[tuple[float, int, str]]()
    scenes = ((key, views) for key, model, views in store.sights.scenes(as_of) if model == encoder.fingerprint)
    while batch := list(itertools.islice(scenes, SCENE_BATCH)):
        for (key, _), ceiling in zip(batch, _ceilings([views for _, views in batch], axes), strict=True):
            if ceiling >= least:
                hopefuls.append((ceiling, -len(hopefuls), key))
    best: list[tuple[float, int, str]] = []
    for ceiling, order, key in sorted(hopefuls, reverse=True):
        if len(best) == most and ceiling < best[0][0]:
            break
        if (scene := store.sights.scene(key)) and (score := float(encoder.presence(scene[1], look[None])[0])) >= least:
            (heapq.heappushpop if len(best) == most else heapq.heappush)(best, (score, order, key))
    return [(key, score) for score, _, key in sorted(best, reverse=True)]


def _axes(look: Vectors, encoder: ImageEncoder) -> Vectors:
    """As columns: the look's lead over the backdrop, and then the main directions of the backdrop's spread."""
    centre, spread = _backdrop_spread(encoder)
    return np.column_stack([look - centre, spread])


@lru_cache(maxsize=1)
def _backdrop_spread(encoder: ImageEncoder) -> tuple[Vectors, Vectors]:
    backdrop = np.array(list(encoder.backdrop.values()))
    centre = backdrop.mean(axis=0)
    centred = (backdrop - centre) / len(backdrop) ** 0.5
    _, mixes = np.linalg.eigh(centred @ centred.T)
    return centre, centred.T @ mixes[:, -MAIN_DIRECTIONS:]


def _ceilings(scenes: Sequence[Vectors], axes: Vectors) -> list[float]:
    """No scene's presence is above these, as a part of the spread that it divides by is less than the whole."""
    along = np.concatenate(scenes) @ axes
    scores = np.maximum(along[:, 0], 0) / np.maximum(np.linalg.norm(along[:, 1:], axis=1), ROUNDING)
    sizes = np.array([len(views) for views in scenes])
    starts, has_small = np.cumsum(sizes) - sizes, sizes > COARSE_VIEWS
    is_small = np.arange(len(scores)) - np.repeat(starts, sizes) >= COARSE_VIEWS
    large, small = (np.maximum.reduceat(scores * among, starts) for among in (~is_small, is_small))
    ceilings: list[float] = (np.where(has_small, (large + small) / 2, large) + ROUNDING).tolist()
    return ceilings
