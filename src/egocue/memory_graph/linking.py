"""Works out which notes supersede, repeat or enable which."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from egocue.core.memories import CUE_KINDS, ENDING_KINDS, FAINT, Link, Note, Relation, Vectors
from egocue.core.progress import Progress, silent
from egocue.memory_graph.entities import topics, vocabulary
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


class Linker:
    """Replays the notes in time order, so the links do not depend on the order in which entries were stored.

    A note is compared with the few likeliest of those still standing.
    """

    def __init__(self, relate: Relate, known: Comparisons) -> None:
        self._relate = relate
        self._known = known
        self.fresh: Comparisons = {}

    def link(self, notes: Sequence[Note], vectors: Mapping[str, Vectors], progress: Progress = silent) -> list[Link]:
        notes = sorted(notes, key=lambda note: note.time)
        matrix = np.array([vectors[note.id] for note in notes])
        standing = np.zeros(len(notes), bool)
        clear = np.array([note.confidence >= FAINT for note in notes], bool)
        by_topic: dict[str, list[int]] = defaultdict(list)
        by_word: dict[str, list[int]] = defaultdict(list)
        links = []
        for position, note in enumerate(notes):
            progress("Linking", position, len(notes))
            cosines = matrix[:position] @ matrix[position]
            affinity = cosines.copy()
            sharing = {at for key in vocabulary(note) for at in by_topic.get(key, ())}
            sharing |= {at for key in topics(note) for at in by_word.get(key, ())}
            affinity[list(sharing)] += SHARED_TOPIC
            affinity[~standing[:position]] = -1
            order = np.argsort(-affinity)
            ends = note.kind in ENDING_KINDS
            least, most = (MIN_ENDING_AFFINITY, COMPARED_WITH_ENDING) if ends else (MIN_AFFINITY, COMPARED)
            near = {notes[at]: int(at) for at in order[(clear[order] & (affinity[order] >= least))][:most]}
            standing[position] = not ends
            if bearing := self._bearing(note, {other: float(cosines[at]) for other, at in near.items()}):
                relation, earlier = bearing
                links.append(Link(note.id, earlier.id, relation, note.time))
                standing[near[earlier] if relation == "supersedes" else position] = False
            if standing[position] or note.kind == "ending":
                alike = [notes[at] for at in order[affinity[order] >= MIN_ENABLING_AFFINITY] if standing[at]]
                enabling = self._enabling(note, alike)
                links += enabling
                # A faint note that has come to matter can be ended like any other.
                linked = {key for link in enabling for key in (link.source, link.target)}
                clear[[at for at in range(position + 1) if notes[at].id in linked] if linked else []] = True
            for key in topics(note):
                by_topic[key].append(position)
            for key in vocabulary(note):
                by_word[key].append(position)
        progress("Linking", len(notes), len(notes))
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

    def _enabling(self, note: Note, others: list[Note]) -> list[Link]:
        """Either may come first: the friend's allergy, or the friend's moving in."""
        pairs = [
            (cue, state)
            for other in others
            for cue, state in ((note, other), (other, note))
            if (cue.kind, state.kind) in _MAY_ENABLE
            and (_share_subject(cue, state) or (cue.kind, state.kind) == ("dormant", "state"))
        ][:COMPARED]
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
