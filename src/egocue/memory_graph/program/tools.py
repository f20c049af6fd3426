"""The tools of `egocue.core.program`, on a real store. Nothing after `as_of` comes out of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING

from egocue.core.memories import CUE_KINDS, Entry
from egocue.core.program import Episode, Period, Scores
from egocue.memory_graph import passages
from egocue.memory_graph.cues import Match
from egocue.memory_graph.entities import entities
from egocue.memory_graph.graph import Node
from egocue.memory_graph.index import VectorIndex
from egocue.memory_graph.meanings import BEST_HUNCH
from egocue.memory_graph.sightings import PERHAPS_SEEN, last_seen, sightings_of
from egocue.memory_graph.when import past
from egocue.models.dictionary import inflections
from egocue.models.thesaurus import content_words, roots, thesaurus
from egocue.store.store import Store

if TYPE_CHECKING:
    from egocue.memory_graph.memory import Memory

MOST_DEPTH, MOST_PASSAGES, MOST_HOPS, MOST_PHRASES = 100_000, 200, 5, 5_000


def episode(entry: Entry, zone: tzinfo) -> Episode:
    return Episode(entry.id, entry.time.astimezone(zone).replace(tzinfo=None), entry.text, entry.source)


class LanguageTools:
    def words(self, text: str) -> list[str]:
        return content_words(text)

    def sentences(self, text: str) -> list[str]:
        return passages.sentences(text)

    def names(self, text: str) -> list[str]:
        return sorted(entities(text))

    def synonyms(self, text: str) -> list[str]:
        return [name for mention in thesaurus().mentions(text) for name in thesaurus().names(mention.thing)]

    def members(self, text: str) -> list[str]:
        return sorted({one for mention in thesaurus().mentions(text) for one in thesaurus().varieties(mention.thing)})

    def forms(self, words: Sequence[str]) -> list[str]:
        return sorted({form for word in words for form in inflections(word) if roots(form) - roots(word)})

    def days(self, text: str, today: date) -> list[Period]:
        return past.days(text, today)

    def periods(self, text: str, today: date) -> list[Period]:
        return past.periods(text, today)


@dataclass(frozen=True, slots=True)
class Sources:
    store: Store
    zone: tzinfo
    entry_index: VectorIndex
    key_index: VectorIndex
    relevance: Callable[[str, Sequence[str]], list[float]]


@dataclass(frozen=True, slots=True)
class InView:
    narration: str
    matches: dict[str, Match]
    """By note id."""


class MemoryTools(LanguageTools):
    def __init__(self, memory: "Memory", sources: Sources, as_of: datetime | None, scene: InView | None = None) -> None:
        self._memory, self._sources, self._as_of, self._scene = memory, sources, as_of, scene or InView("", {})
        self._store, self._models, self._graph = sources.store, memory.models, memory.graph

    def by_words(self, phrases: Sequence[str], depth: int, during: Period | None = None, keys: bool = False) -> Scores:
        rows, distinct = self._store.keys if keys else self._store.entries, list(dict.fromkeys(phrases))
        return _best_of_each(rows.by_words(distinct[:MOST_PHRASES], _within(depth), *self._bounds(during)))

    def by_meaning(self, text: str, depth: int, during: Period | None = None, keys: bool = False) -> Scores:
        index = self._sources.key_index if keys else self._sources.entry_index
        [found] = index.nearest(self._models.text_encoder.encode([text]), _within(depth), *self._bounds(during))
        return _best_of_each(found)

    def containing(self, fragment: str, depth: int) -> list[str]:
        return [entry.id for entry in self._store.entries.containing(fragment, _within(depth), self._as_of)]

    def sightings(self, phrase: str, depth: int) -> Scores:
        if not phrase or not self._store.sights.has_scenes():
            return {}
        encoder = self._models.image_encoder
        return dict(sightings_of(self._store, encoder, phrase, self._as_of, PERHAPS_SEEN, _within(depth)))

    def last_seen(self, text: str, words: Sequence[str], sightings: Scores) -> list[str]:
        return last_seen(self._store, self._models, text, " ".join(words), self._known(sightings), self._as_of)

    def episodes(self, ids: Sequence[str]) -> list[Episode]:
        return [episode(entry, self._sources.zone) for entry in self._store.entries.each_of(ids, self._as_of)]

    def tags(self, ids: Sequence[str]) -> dict[str, list[str]]:
        return self._store.keys.tags(self._known(dict.fromkeys(ids, 0.0)))

    def beside(self, ids: Sequence[str]) -> dict[str, tuple[Episode | None, Episode | None]]:
        def shown(entry: Entry | None) -> Episode | None:
            is_known = entry and (self._as_of is None or entry.time <= self._as_of)
            return episode(entry, self._sources.zone) if entry and is_known else None

        pairs = {key: self._store.entries.beside(key) for key in self._known(dict.fromkeys(ids, 0.0))}
        return {key: (shown(before), shown(after)) for key, (before, after) in pairs.items()}

    def walk(self, seeds: Scores, hops: int) -> Scores:
        nodes = {Node("entry", key): score for key, score in self._known(seeds).items()}
        reached = self._graph.walk(nodes, self._as_of, _within(hops, MOST_HOPS))
        return {each.node.id: each.score for each in reached if each.node.kind == "entry"}

    def successors(self, ids: Sequence[str]) -> dict[str, list[str]]:
        chains: dict[str, list[str]] = {}
        for key in ids:
            later: str | None = key
            while later and (later := self.successor(later)) and later not in (key, *chains.get(key, ())):
                chains.setdefault(key, []).append(later)
        return chains

    def likeness(self, text: str, ids: Sequence[str]) -> Scores:
        [asked], vectors = self._models.text_encoder.encode([text]), self._store.entries.vectors_of(ids, self._as_of)
        return _best_of_each((key, float(vector @ asked)) for key, vector in vectors.items())

    def relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        if len(passages) > MOST_PASSAGES:
            raise ValueError(f"it takes {MOST_PASSAGES} passages at most, not {len(passages)}")
        return self._sources.relevance(text, passages)

    def cues(self) -> Scores:
        return self._by_entry((key, match.score) for key, match in self._scene.matches.items())

    def hunches(self) -> Scores:
        found = self._memory.meanings.hunches(self._scene.narration)
        return self._by_entry((key, match.score / BEST_HUNCH) for key, match in found.items())

    def cues_like(self, text: str) -> Scores:
        [vector], until = self._models.text_encoder.encode([text]), self._as_of or datetime.max.replace(tzinfo=UTC)
        return self._by_entry(
            (n.id, cosine) for n, cosine in self._memory.meanings.alike(vector, CUE_KINDS, None, until)
        )

    def successor(self, entry_id: str) -> str | None:
        """Not one of the program's tools."""
        for note in self._graph.notes_of(entry_id):
            if later := self._graph.successor(note, self._as_of):
                return later
        return ending if (ending := self._ended.get(entry_id)) != entry_id else None

    @cached_property
    def _ended(self) -> dict[str, str]:
        """For the entry of each request that words closed, the entry of those words."""
        states = self._memory.book.as_of(self._as_of).values()
        return {state.request.entry: state.ended_by for state in states if state.ended_by}

    def _by_entry(self, by_note: Iterable[tuple[str, float]]) -> Scores:
        notes = ((self._graph.notes.get(key), score) for key, score in by_note)
        return _best_of_each((n.entry, score) for n, score in notes if n and (not self._as_of or n.time <= self._as_of))

    def _known(self, scores: Scores) -> Scores:
        return {entry.id: scores[entry.id] for entry in self._store.entries.each_of(list(scores), self._as_of)}

    def _bounds(self, during: Period | None) -> tuple[datetime | None, datetime | None]:
        """The latest time, and the earliest."""
        if during is None:
            return self._as_of, None
        end = datetime.combine(during.last, time.max, self._sources.zone)
        return min(end, self._as_of or end), datetime.combine(during.first, time.min, self._sources.zone)


def _within(count: int, most: int = MOST_DEPTH) -> int:
    return max(1, min(count, most))


def _best_of_each(scored: Iterable[tuple[str, float]]) -> Scores:
    scores: Scores = {}
    for key, score in sorted(scored, key=lambda pair: -pair[1]):
        scores.setdefault(key, score)
    return scores
