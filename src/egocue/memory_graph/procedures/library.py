"""The current procedures, and finding them: by BM25 and by meaning."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from egocue.core.errors import InputError
from egocue.core.memories import Vectors
from egocue.core.procedures import Procedure, Version, task_key
from egocue.memory_graph.phrases import cosines
from egocue.memory_graph.procedures.matcher import Matcher
from egocue.models.thesaurus import content_words
from egocue.store.store import Store

FUSION = 10
"""The constant of reciprocal rank fusion."""


@dataclass(frozen=True, slots=True)
class Handle:
    """A text by which a procedure is known: a step's, or with no `step`, its name or when it applies."""

    task: str
    step: str
    text: str


class Library:
    def __init__(self, store: Store, matcher: Matcher) -> None:
        self._store, self._matcher = store, matcher
        self._revision: str | None = None
        self._current: dict[str, Version] = {}
        self._handles: list[Handle] = []
        self._rows: dict[tuple[str, str], list[int]] = {}
        self._vectors: Vectors | None = None

    @property
    def current(self) -> dict[str, Version]:
        """By task. It is another object whenever any process has changed one."""
        if (revision := self._store.meta("procedures")) != self._revision:
            self._revision, self._vectors = revision, None
            self._current = {version.procedure.key: version for version in self._store.versions.current()}
            self._handles = [handle for version in self._current.values() for handle in handles(version.procedure)]
            self._rows = defaultdict(list)
            for row, handle in enumerate(self._handles):
                self._rows[handle.task, handle.step].append(row)
        return self._current

    def named(self, name: str) -> Version:
        """By its name in any case, or by a part of it that no other has."""
        current, key = self.current, task_key(name)
        fits = [current[key]] if key in current else [version for task, version in current.items() if key in task]
        if len(fits) != 1 or not key:
            names = "; ".join(version.procedure.name for version in fits[:5])
            raise InputError(
                f"{name!r} may be any of: {names}."
                if key and fits
                else f"There is no procedure {name!r}; `egocue procedures list` names them."
            )
        return fits[0]

    def prepare(self) -> Vectors:
        if self.current and self._vectors is None:
            self._vectors = self._matcher.vectors([handle.text for handle in self._handles], save=True)
        return np.zeros((0, 0), np.float32) if self._vectors is None else self._vectors

    def nearest(self, words: str, count: int, least: float) -> list[Handle]:
        """The best by both searches, of those whose cosine is at `least` this."""
        if not len(vectors := self.prepare()):
            return []
        alike = cosines(vectors, self._matcher.vector(words))
        if alike.max() < least:
            return []
        by_words = self._store.versions.with_words(content_words(words), 2 * count)
        scores = defaultdict[int, float](float)
        for ranking in (
            np.argsort(-alike)[: 2 * count].tolist(),
            [row for key in by_words for row in self._rows.get(key, ())],
        ):
            for rank, row in enumerate(ranking):
                scores[row] += 1 / (FUSION + rank)
        ranked = sorted((row for row in scores if alike[row] >= least), key=lambda row: -scores[row])
        return [self._handles[row] for row in ranked[:count]]

    def find(self, situation: str) -> list[tuple[Version, str]]:
        """Best first, each with the exclusion that rules it out in this situation, if one does."""
        found = []
        for task in dict.fromkeys(handle.task for handle in self.nearest(situation, 12, 0.3)):
            procedure = self._current[task].procedure
            excluded = (words for words in self._matcher.conditions(procedure, situation) if words in procedure.unless)
            found.append((self._current[task], next(excluded, "")))
        return sorted(found, key=lambda pair: bool(pair[1]))


def handles(procedure: Procedure) -> list[Handle]:
    whole = [Handle(procedure.key, "", text) for text in dict.fromkeys(filter(None, (procedure.name, procedure.when)))]
    return [*whole, *(Handle(procedure.key, step.id, step.text) for step in procedure.steps)]
