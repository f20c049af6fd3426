"""Hybrid search: words, meaning, entities and remembered frames, fused by rank and widened by the graph."""

import heapq
import itertools
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from egocue.core.memories import Entry, Note, Recollection, Vectors
from egocue.core.relative_days import day_meant, relative_days
from egocue.memory_graph.entities import entities
from egocue.memory_graph.graph import MemoryGraph, Node
from egocue.memory_graph.index import VectorIndex
from egocue.models.image_encoder import COARSE_VIEWS, ImageEncoder
from egocue.models.suite import Models
from egocue.models.thesaurus import content_words, thesaurus
from egocue.store.store import Store

DEPTH = 50
RANK_OFFSET = 10
"""The constant of reciprocal rank fusion."""
SEEDS = 3
MAX_SEED = 0.3
"""So that the neighbours of a runaway winner do not crowd out direct matches."""
CLEARLY_SEEN, PERHAPS_SEEN = 3.6, 2.0
NEARLY_AS_CLEAR = 1.0
OCCASION = timedelta(minutes=2)
SCENE_BATCH, MAIN_DIRECTIONS, ROUNDING = 32, 47, 1e-4

_ASKS_WHERE_OR_WHEN = re.compile(r"\b(?:where|when)\b", re.IGNORECASE)
_ASKS_FOR_LATEST = re.compile(r"\blast (?:see|saw|seen|time|use|put|had|have)|\b(?:last|recently)\W*$", re.IGNORECASE)
_ASKING_WORDS = frozenset(("last", "see", "saw", "seen", "leave", "left", "put"))
_UNINDEXED = re.compile("[\u0e00-\u0eff\u2190-\ud7ff\U0001f000-\U0002ffff]+")


class Search:
    def __init__(
        self,
        store: Store,
        index: VectorIndex,
        graph: MemoryGraph,
        ended: Mapping[str, str],
        models: Models,
        zone: tzinfo,
    ) -> None:
        """`ended` has, for the entry of each request that words closed, the entry of those words."""
        self._ended = ended
        self._store, self._index, self._graph, self._models, self._zone = store, index, graph, models, zone

    def __call__(self, query: str, k: int, as_of: datetime | None, today: date | None) -> list[Recollection]:
        days = list(relative_days(query, today)) if today else []
        if days:
            query = query[: days[0].start] + query[days[0].end :] or query
        depth = max(k, DEPTH) * (10 if days else 1)
        asking = bool(_ASKS_WHERE_OR_WHEN.search(query) or _ASKS_FOR_LATEST.search(query))
        terms = [word for word in content_words(query) if not (asking and word.lower() in _ASKING_WORDS)]
        scores: dict[str, float] = defaultdict(float)
        for weight, ranking in self._rankings(query, terms, depth, as_of, asking):
            for rank, entry_id in enumerate(dict.fromkeys(ranking)):
                scores[entry_id] += weight / (RANK_OFFSET + rank)
        seeds = {
            Node("entry", key): min(scores[key], MAX_SEED) for key in sorted(scores, key=scores.__getitem__)[-SEEDS:]
        }
        for reached in self._graph.walk(seeds, as_of, hops=3):
            if reached.node.kind == "entry":
                scores[reached.node.id] = max(scores[reached.node.id], reached.score)
        successors = {key: later for key in scores if (later := self._successor(key, as_of))}
        for key in successors:
            # What is true now comes before what was true once.
            later = key
            while later := successors.get(later) or self._successor(later, as_of) or "":
                scores[later] = max(scores[later], scores[key])
            scores[key] *= 0.9
        found = [entry for key in scores if (entry := self._store.entries.get(key))]

        def rank_of(entry: Entry) -> tuple[bool, float, datetime]:
            on_the_day = bool(days) and day_meant(entry.text, entry.time.astimezone(self._zone).date()) == days[0].day
            return on_the_day, scores[entry.id], entry.time

        best = sorted(found, key=rank_of, reverse=True)[:k]
        return [Recollection(entry, round(scores[entry.id], 4), successors.get(entry.id)) for entry in best]

    def _rankings(
        self, query: str, terms: list[str], depth: int, as_of: datetime | None, asking: bool
    ) -> list[tuple[float, list[str]]]:
        entries = self._store.entries
        things = [mention.thing for mention in thesaurus().mentions(query)]
        synonyms = [name for thing in things for name in thesaurus().names(thing)]
        by_words = entries.with_words(list(dict.fromkeys([*(terms or query.split()), *synonyms])), depth, as_of)
        by_fragment = [e for part in _UNINDEXED.findall(query)[:8] for e in entries.containing(part, depth, as_of)]
        [by_meaning] = self._index.nearest(self._models.text_encoder.encode([query]), depth, as_of)
        sightings = self._sightings(" ".join(terms), depth, as_of)
        rankings = [
            (1.0, [entry.id for entry in by_words]),
            (2.0, [entry.id for entry in by_fragment]),
            (1.0, [entry_id for entry_id, _ in by_meaning]),
            (2.0 if asking else 0.7, [entry_id for entry_id, _ in sightings]),
        ]
        if asking:
            # Asked for the last time, the newest outweighs all the other rankings together.
            weight = 100.0 if _ASKS_FOR_LATEST.search(query) else 1.0
            rankings.append((weight, self._last_seen(query, terms, sightings, as_of)))
        return rankings

    def _last_seen(
        self, query: str, terms: list[str], sightings: Sequence[tuple[str, float]], as_of: datetime | None
    ) -> list[str]:
        """The last few occasions on which it was named or clearly seen, and then the likeliest other sightings."""
        entries, wanted = self._store.entries, entities(query)
        if wanted:
            named = [e for e in entries.mentioning(min(wanted), DEPTH, as_of) if wanted <= entities(e.text)]
        else:
            named = entries.with_words([" ".join(terms)], DEPTH, as_of)
        seen = {entry: presence for key, presence in sightings if (entry := entries.get(key))}
        least = max(CLEARLY_SEEN, max(seen.values(), default=0) - NEARLY_AS_CLEAR)
        # A caption often names the wrong thing, so it needs its frame's word too.
        sure = [entry for entry in named if seen.get(entry, 0) >= least - NEARLY_AS_CLEAR or not self._has_frame(entry)]
        sure += [entry for entry, presence in seen.items() if presence >= least]
        found: list[Entry] = []
        for entry in [*sorted(sure, key=lambda entry: entry.time, reverse=True), *seen]:
            if len(found) < SEEDS and all(abs(entry.time - other.time) >= OCCASION for other in found):
                found.append(entry)
        return [entry.id for entry in found]

    def _has_frame(self, entry: Entry) -> bool:
        scene = self._store.sights.scene(entry.id)
        return scene is not None and scene[0] == self._models.image_encoder.fingerprint

    def _sightings(self, phrase: str, most: int, as_of: datetime | None) -> list[tuple[str, float]]:
        """Remembered frames that seem to show the phrase, best first. They hold what their captions left out."""
        if not phrase or not self._store.sights.has_scenes():
            return []
        return sightings_of(self._store, self._models.image_encoder, phrase, as_of, PERHAPS_SEEN, most)

    def _successor(self, entry_id: str, as_of: datetime | None) -> str | None:
        for note in self._graph.notes_of(entry_id):
            if later := successor_of(note, self._graph, as_of):
                return later
        return ending if (ending := self._ended.get(entry_id)) != entry_id else None


def successor_of(note: Note, graph: MemoryGraph, as_of: datetime | None) -> str | None:
    """The other entry that superseded the note, or the one that the note repeats."""
    firsts = graph.linked(note, "repeats", as_of, forward=True) or [note]
    laters = (later.entry for first in firsts for later in graph.linked(first, "supersedes", as_of))
    return next((later for later in laters if later != note.entry), None)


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
