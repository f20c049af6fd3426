"""Puts searches and scenes to the program, and holds what it answers to what is stored."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, tzinfo
from typing import TYPE_CHECKING

from egocue.core.errors import ModelError
from egocue.core.events import Observation
from egocue.core.memories import Entry, Recollection
from egocue.core.program import Query, Scores
from egocue.memory_graph.cues import Match
from egocue.memory_graph.entities import things_handled
from egocue.memory_graph.index import VectorIndex
from egocue.memory_graph.program.choice import Choice, Program
from egocue.memory_graph.program.tools import InView, MemoryTools, Sources
from egocue.store.store import Store

if TYPE_CHECKING:
    from egocue.memory_graph.memory import Memory

log = logging.getLogger(__name__)

SCENE_DEPTH = 10


class Retrieval:
    def __init__(self, memory: "Memory", store: Store, index: VectorIndex, choice: Choice, zone: tzinfo) -> None:
        self._memory, self._store, self._choice, self._zone = memory, store, choice, zone
        self._sources = Sources(store, zone, index, VectorIndex(store, store.keys), self._relevance)
        self._can_rerank = True

    def search(self, text: str, k: int, as_of: datetime | None, today: date | None) -> list[Recollection]:
        best, tools = self.ranked(Query(text, k, today), as_of)[:k], MemoryTools(self._memory, self._sources, as_of)
        return [Recollection(entry, round(score, 4), tools.successor(entry.id)) for entry, score in best]

    def ranked(self, query: Query, as_of: datetime | None) -> list[tuple[Entry, float]]:
        """All that the program scores, best first, and of equals the newest."""

        def retrieve(program: Program) -> Scores:
            self._memory.writer.construction.match(program)
            return program.retrieve(query, MemoryTools(self._memory, self._sources, as_of))

        scores = self._choice.run(retrieve)
        found = [(entry, scores[entry.id]) for entry in self._store.entries.each_of(list(scores), as_of)]
        return sorted(found, key=lambda pair: (pair[1], pair[0].time), reverse=True)

    def bring_up(self, observation: Observation, matches: dict[str, Match], now: datetime) -> dict[str, Match]:
        """The matches, by note id, as the program scores them. Only a narration can bring up what none matched."""
        if not (matches or observation.text):
            return {}
        narration = observation.text if observation.views is None else ""
        tools = MemoryTools(self._memory, self._sources, now, InView(narration, matches))
        query = Query(observation.text, SCENE_DEPTH, now.astimezone(self._zone).date(), is_scene=True)
        given, graph = tools.cues(), self._memory.graph
        scores = {key: min(x, 1.0) for key, x in self._choice.run(lambda p: p.retrieve(query, tools)).items() if x > 0}
        kept = {
            key: replace(match, score=match.score * (scores[note.entry] / given[note.entry]))
            for key, match in matches.items()
            if (note := graph.notes.get(key)) and note.entry in scores and given.get(note.entry)
        }
        if not (narration and (added := [key for key in scores if key not in given])):
            return kept
        hunches = self._memory.meanings.hunches(narration)
        handled = next((mention.thing for mention in things_handled(narration)), narration)
        return kept | {
            note.id: Match(scores[key], hunches[note.id].seen if note.id in hunches else handled, "")
            for key in added
            for note in graph.notes_of(key)
        }

    def _relevance(self, text: str, passages: Sequence[str]) -> list[float]:
        """A device that is offline, or has a model folder from before the reranker, must still be able to search."""
        if self._can_rerank and passages:
            try:
                return self._memory.models.reranker.relevance(text, passages)
            except ModelError as error:
                if self._choice.strict:
                    raise
                log.warning("Searching without the reranker, which finds a little less. %s", error)
                self._can_rerank = False
        return [0.0] * len(passages)
