"""What the notes may mean beyond their triggers: the reader's other guesses, and their likeness to one another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np

from egocue.core.memories import Note, Vectors
from egocue.memory_graph.cues import Match
from egocue.memory_graph.entities import things_handled
from egocue.memory_graph.phrases import cosines
from egocue.models.thesaurus import thesaurus

LEAST_CHANCE = 0.03
BEST_HUNCH = 0.45
"""The score of the surest hunch, which is still too little for the rules."""
ALIKE = 5


class Meanings:
    def __init__(
        self, notes: Sequence[Note], things: Mapping[str, Mapping[str, float]], vectors: Mapping[str, Vectors]
    ) -> None:
        # Another process may have added or erased notes between the reads.
        self._notes = [note for note in notes if note.id in vectors]
        self._rows = {note.id: row for row, note in enumerate(self._notes)}
        self._vectors = np.array([vectors[note.id] for note in self._notes])
        self._times = np.array([note.time.timestamp() for note in self._notes])
        self._kinds = np.array([note.kind for note in self._notes])
        self._things = {key: chances for key, chances in things.items() if key in self._rows}
        self._meant_by: dict[str, dict[str, float]] = defaultdict(dict)
        for key, chances in self._things.items():
            for thing, chance in chances.items():
                for one in (thing, *thesaurus().varieties(thing)) if thing and chance >= LEAST_CHANCE else ():
                    self._meant_by[one][key] = self._meant_by[one].get(key, 0.0) + chance

    def things(self, note: Note) -> Mapping[str, float]:
        """The probability that a cue is about each thing, where "" is any that the thesaurus lacks."""
        return self._things.get(note.id, {})

    def vector(self, note: Note) -> Vectors | None:
        return self._vectors[self._rows[note.id]] if note.id in self._rows else None

    def hunches(self, narration: str) -> dict[str, Match]:
        """By note id, the cues that may be about a thing that is handled."""
        found = [
            (key, Match(BEST_HUNCH * min(chance, 1.0), mention.thing, ""))
            for mention in things_handled(narration)
            for key, chance in self._meant_by.get(mention.thing, {}).items()
        ]
        return dict(sorted(found, key=lambda pair: pair[1].score))

    def alike(
        self, vector: Vectors, kinds: Sequence[str], after: datetime | None, as_of: datetime
    ) -> list[tuple[Note, float]]:
        """The few notes of these kinds that are closest to the vector, with their cosines."""
        written = (self._times > (after.timestamp() if after else -np.inf)) & (self._times <= as_of.timestamp())
        if not len(rows := np.flatnonzero(written & np.isin(self._kinds, kinds))):
            return []
        scores = cosines(self._vectors[rows], vector)
        return [(self._notes[rows[at]], float(scores[at])) for at in np.argsort(-scores)[:ALIKE]]
