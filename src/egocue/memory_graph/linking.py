"""Works out which notes supersede, repeat, amend or enable which."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from egocue.core.decisions import Hint
from egocue.core.memories import CUE_KINDS, Link, Note, Relation, Vectors
from egocue.core.progress import Progress, silent
from egocue.memory_graph.entities import topics, vocabulary
from egocue.store.notes import Comparisons

Relate = Callable[[Sequence[tuple[str, str]]], list[dict[str, float]]]

COMPARED, COMPARED_WITH_ENDING = 3, 8
SHARED_TOPIC = 0.25
"""Added to the cosine of two notes when one names what the other is about."""
MIN_AFFINITY = 0.5
MIN_ENDING_AFFINITY = 0.2
"""An ending often does not name what it ends, so it is compared with more notes, and less alike."""
LIKELY, SURE, CERTAIN = 0.5, 0.75, 0.85

_ENDINGS = ("ending", "change")
_MAY_ENABLE = {("dormant", "state"), ("dormant", "ending"), ("rule", "state")}


class Linker:
    """Replays the notes in time order, so the links do not depend on the order in which entries were stored.

    A note is compared with the few likeliest of those still standing, and ends or repeats one of them at most.
    """

    def __init__(self, relate: Relate, known: Comparisons) -> None:
        self._relate = relate
        self._known = known
        self.fresh: Comparisons = {}

    def link(
        self,
        notes: Sequence[Note],
        vectors: Mapping[str, Vectors],
        delivered: Sequence[Hint],
        progress: Progress = silent,
    ) -> list[Link]:
        notes = sorted(notes, key=lambda note: note.time)
        matrix = np.array([vectors[note.id] for note in notes])
        standing = np.zeros(len(notes), bool)
        closes = _closing_times(notes, delivered)
        by_topic: dict[str, list[int]] = defaultdict(list)
        by_word: dict[str, list[int]] = defaultdict(list)
        links = []
        for position, note in enumerate(notes):
            progress("Linking", position, len(notes))
            affinity = matrix[:position] @ matrix[position]
            sharing = {at for key in vocabulary(note) for at in by_topic.get(key, ())}
            sharing |= {at for key in topics(note) for at in by_word.get(key, ())}
            affinity[list(sharing)] += SHARED_TOPIC
            affinity[~standing[:position] | (closes[:position] < note.time.timestamp())] = -1
            ends = note.kind in _ENDINGS
            least, most = (MIN_ENDING_AFFINITY, COMPARED_WITH_ENDING) if ends else (MIN_AFFINITY, COMPARED)
            near = {notes[at]: int(at) for at in np.argsort(-affinity)[:most] if affinity[at] >= least}
            standing[position] = not ends
            if bearing := self._bearing(note, list(near)):
                relation, earlier = bearing
                links.append(Link(note.id, earlier.id, relation, note.time))
                standing[near[earlier] if relation == "supersedes" else position] = False
            if standing[position] or note.kind == "ending":
                links += self._enabling(note, [notes[at] for at in sorted(sharing) if standing[at]])
            for key in topics(note):
                by_topic[key].append(position)
            for key in vocabulary(note):
                by_word[key].append(position)
        progress("Linking", len(notes), len(notes))
        return links

    def _bearing(self, note: Note, earlier: list[Note]) -> tuple[Relation, Note] | None:
        if twin := next((other for other in earlier if other.text.casefold() == note.text.casefold()), None):
            return "repeats", twin
        if note.kind not in _ENDINGS:
            earlier = [other for other in earlier if (other.kind == "request") == (note.kind == "request")]
        options: list[tuple[float, Relation, Note]] = []
        for other, odds in zip(earlier, self._odds([(other, note) for other in earlier]), strict=True):
            # To end a note wrongly is to lose a warning, so it takes more where nothing else ties the two together.
            ending = (LIKELY if note.kind in _ENDINGS else SURE) if vocabulary(other) & vocabulary(note) else CERTAIN
            moves = other.kind == "request" and note.kind in ("change", "request") and (note.triggers or note.schedule)
            amending = odds["changes"] + (odds["ends"] if note.kind == "change" else 0)
            if moves and amending >= LIKELY:
                options.append((amending, "amends", other))
            elif odds["ends"] >= ending:
                options.append((odds["ends"], "supersedes", other))
            elif odds["same"] >= SURE and _adds_no_cue(note, other):
                options.append((odds["same"], "repeats", other))
        return max(options, key=lambda option: option[0])[1:] if options else None

    def _enabling(self, note: Note, others: list[Note]) -> list[Link]:
        """Either may come first: the friend's allergy, or the friend's moving in."""
        pairs = [(note, other) if note.kind == "dormant" else (other, note) for other in others]
        pairs = [
            (dormant, state)
            for dormant, state in pairs
            if (dormant.kind, state.kind) in _MAY_ENABLE and _share_subject(dormant, state)
        ][-COMPARED:]
        return [
            Link(state.id, dormant.id, "enables", note.time)
            for (dormant, state), odds in zip(pairs, self._odds(pairs), strict=True)
            if odds["enables"] >= LIKELY
        ]

    def _odds(self, pairs: list[tuple[Note, Note]]) -> list[dict[str, float]]:
        if new := [(a, b) for a, b in pairs if (a.id, b.id) not in self._known]:
            for (a, b), odds in zip(new, self._relate([(a.text, b.text) for a, b in new]), strict=True):
                self._known[a.id, b.id] = self.fresh[a.id, b.id] = odds
        return [self._known[a.id, b.id] for a, b in pairs]


def _closing_times(notes: Sequence[Note], delivered: Sequence[Hint]) -> NDArray[np.float64]:
    """A delivered request takes in no words after the last that its reminder cited: asking again is a new request.

    The time of delivery would not do, as a file that is watched quickly puts it ahead of the clock.
    """
    written = {note.entry: note.time.timestamp() for note in notes}
    closes = {hint.memory: max((written.get(key, 0) for key in hint.evidence), default=0) for hint in delivered}
    return np.array([closes.get(note.id, np.inf) for note in notes])


def _adds_no_cue(note: Note, earlier: Note) -> bool:
    """A repeat is folded into the first note, which must not lose a warning that only the repeat would give."""
    if note.kind not in CUE_KINDS:
        return note.kind == "state"
    alike = note.kind == earlier.kind or {note.kind, earlier.kind} == {"lesson", "rule"}
    return alike and (bool(topics(note) & topics(earlier)) or not note.triggers)


def _share_subject(one: Note, other: Note) -> bool:
    return bool(topics(one) & vocabulary(other) or topics(other) & vocabulary(one))
