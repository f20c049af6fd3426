"""Works out which notes supersede, repeat or enable which."""

import bisect
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice

import numpy as np

from egocue.core.memories import CUE_KINDS, ENDING_KINDS, FAINT, Link, Note, Relation, Vectors
from egocue.core.progress import Progress, silent
from egocue.memory_graph.entities import topics, vocabulary
from egocue.memory_graph.phrases import cosines as cosines_with
from egocue.models.thesaurus import roots
from egocue.store.notes import Comparisons

Relate = Callable[[Sequence[tuple[str, str]]], list[dict[str, float]]]

COMPARED, COMPARED_WITH_ENDING = 3, 8
SHARED_TOPIC = 0.2
"""Added to the cosine of two notes when one names what the other is about."""
MIN_AFFINITY = 0.45
MIN_ENDING_AFFINITY = 0.2
"""An ending often does not name what it ends, so it is compared with more notes, and less alike."""
MIN_ENABLING_AFFINITY = 0.3
UNLIKELY, LIKELY, SURE, CERTAIN = 0.15, 0.5, 0.75, 0.85

_MAY_ENABLE = {("dormant", "state"), ("dormant", "ending"), ("dormant", "rule"), ("rule", "state"), ("lesson", "state")}


class _Replay:
    """How notes in time order stand, as far as they have been admitted."""

    def __init__(self, notes: Sequence[Note], vectors: Mapping[str, Vectors]) -> None:
        self._notes, self._matrix = notes, np.array([vectors[note.id] for note in notes])
        self._positions = {note.id: position for position, note in enumerate(notes)}
        self._by_topic: dict[str, list[int]] = defaultdict(list)
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self.standing = np.zeros(len(notes), bool)
        self.clear = np.array([note.confidence >= FAINT for note in notes], bool)

    def admit(self, position: int) -> None:
        if (note := self._notes[position]).kind not in ENDING_KINDS:
            self.standing[position] = True
            for key in topics(note):
                self._by_topic[key].append(position)
            for key in vocabulary(note):
                self._by_word[key].append(position)

    def follow(self, links: list[Link]) -> list[Link]:
        for link in links:
            source, target = self._positions[link.source], self._positions[link.target]
            if link.relation == "enables":
                # A faint note that has come to matter can be ended like any other.
                self.clear[[source, target]] = True
            else:
                self.standing[target if link.relation == "supersedes" else source] = False
        return links

    def likeness(self, position: int) -> tuple[Vectors, Vectors]:
        """A note's cosine with each earlier one, and its affinity, which is -1 for those that no longer stand."""
        note, cosines = self._notes[position], cosines_with(self._matrix[:position], self._matrix[position])
        sharing = set[int]().union(
            *(self._by_topic.get(key, ()) for key in vocabulary(note)),
            *(self._by_word.get(key, ()) for key in topics(note)),
        )
        affinity = cosines.copy()
        affinity[list(sharing)] += SHARED_TOPIC
        affinity[~self.standing[:position]] = -1
        return cosines, affinity


class Linker:
    """Replays the notes in time order, so the links do not depend on the order in which entries were stored.

    A note is compared with the few likeliest of those still standing.
    """

    def __init__(self, relate: Relate, known: Comparisons) -> None:
        self._relate = relate
        self._known = known
        self.fresh: Comparisons = {}

    def link(
        self,
        notes: Sequence[Note],
        vectors: Mapping[str, Vectors],
        before: Sequence[Link],
        since: datetime,
        progress: Progress = silent,
    ) -> list[Link]:
        """All the links, given those from `before` notes were added or erased, none of which was older than `since`."""
        notes = sorted(notes, key=lambda note: note.time)
        links = [link for link in before if link.time < since]
        first = bisect.bisect_left(notes, since, key=lambda note: note.time)
        if first == len(notes):
            return links
        replay = _Replay(notes, vectors)
        for position in range(first):
            replay.admit(position)
        replay.follow(links)
        for position, note in enumerate(notes[first:], first):
            progress("Linking", position - first, len(notes) - first)
            cosines, affinity = replay.likeness(position)
            order = np.argsort(-affinity)
            ends = note.kind in ENDING_KINDS
            least, most = (MIN_ENDING_AFFINITY, COMPARED_WITH_ENDING) if ends else (MIN_AFFINITY, COMPARED)
            near = order[replay.clear[order] & (affinity[order] >= least)][:most]
            replay.admit(position)
            if bearing := self._bearing(note, {notes[at]: float(cosines[at]) for at in near}):
                relation, earlier = bearing
                links += replay.follow([Link(note.id, earlier.id, relation, note.time)])
            if replay.standing[position] or note.kind == "ending":
                alike = order[replay.standing[order] & (affinity[order] >= MIN_ENABLING_AFFINITY)]
                links += replay.follow(self._enabling(note, (notes[at] for at in alike)))
        progress("Linking", len(notes) - first, len(notes) - first)
        return links

    def _bearing(self, note: Note, cosines: dict[Note, float]) -> tuple[Relation, Note] | None:
        """A note ends or repeats one earlier note at most."""
        earlier = list(cosines)
        if twin := next((other for other in earlier if other.text.casefold() == note.text.casefold()), None):
            return "repeats", twin
        if note.kind in CUE_KINDS:
            # A warning does not replace a plain fact.
            earlier = [other for other in earlier if other.kind != "state"]
        options: list[tuple[float, Relation, Note]] = []
        for other, odds in zip(earlier, self._odds([(other, note) for other in earlier]), strict=True):
            ending = _chance_of_ending(other, note, odds["ends"], cosines[other])
            if ending >= (UNLIKELY if note.kind in ENDING_KINDS and note.confidence >= CERTAIN else SURE):
                options.append((ending, "supersedes", other))
            elif odds["same"] >= SURE and _adds_no_cue(note, other):
                options.append((odds["same"], "repeats", other))
        return max(options, key=lambda option: option[0])[1:] if options else None

    def _enabling(self, note: Note, others: Iterable[Note]) -> list[Link]:
        """Either may come first: the friend's allergy, or the friend's moving in."""
        possible = (
            (cue, state)
            for other in others
            for cue, state in ((note, other), (other, note))
            if (cue.kind, state.kind) in _MAY_ENABLE
            and (_share_subject(cue, state) or (cue.kind, state.kind) == ("dormant", "state"))
        )
        pairs = list(islice(possible, COMPARED))
        return [
            Link(state.id, cue.id, "enables", note.time)
            for (cue, state), odds in zip(pairs, self._odds(pairs), strict=True)
            if odds["enables"] >= _needed_to_enable(cue, state)
        ]

    def _odds(self, pairs: list[tuple[Note, Note]]) -> list[dict[str, float]]:
        if new := [(a, b) for a, b in pairs if (a.id, b.id) not in self._known]:
            for (a, b), odds in zip(new, self._relate([(a.text, b.text) for a, b in new]), strict=True):
                self._known[a.id, b.id] = self.fresh[a.id, b.id] = odds
        return [self._known[a.id, b.id] for a, b in pairs]


def _chance_of_ending(earlier: Note, later: Note, read: float, cosine: float) -> float:
    """The reader tells well whether a note ends such a matter, and less well whether it is the same matter."""
    if read < (UNLIKELY if later.kind in ENDING_KINDS else LIKELY):
        return 0.0
    ties = 0.75 * _share_subject(earlier, later) + 1.5 * bool(vocabulary(earlier) & vocabulary(later))
    log_odds = 0.75 * math.log(read / max(1 - read, 0.002)) + 15 * min(cosine, 0.5) + ties - 8.5
    return 1 / (1 + math.exp(-log_odds))


def _needed_to_enable(cue: Note, state: Note) -> float:
    if cue.kind == "dormant" and state.kind == "state" and roots(cue.subject) & roots(state.subject):
        return UNLIKELY
    return LIKELY if _share_subject(cue, state) else CERTAIN


def _adds_no_cue(note: Note, earlier: Note) -> bool:
    """A repeat is folded into the first note, which must not lose a warning that only the repeat would give."""
    if note.kind not in CUE_KINDS:
        return note.kind == "state"
    alike = note.kind == earlier.kind or {note.kind, earlier.kind} == {"lesson", "rule"}
    return (
        alike
        and earlier.confidence >= min(note.confidence, SURE)
        and (bool(topics(note) & topics(earlier)) or not note.triggers)
    )


def _share_subject(one: Note, other: Note) -> bool:
    return bool(topics(one) & vocabulary(other) or topics(other) & vocabulary(one))
