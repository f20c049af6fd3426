"""The default retriever: match the cues, then walk the graph from each match."""

import math
from collections import deque
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from egocue.core import limits
from egocue.core.decisions import Candidate
from egocue.core.events import Observation
from egocue.core.memories import CUE_KINDS, Note
from egocue.memory_graph.cues import Match
from egocue.memory_graph.graph import NOTE_LINKS, Node, Reached
from egocue.policies.protocols import Context

SALIENT = 3.35
"""The mean salience over two frames running that gives a score of 0.5."""
PLAUSIBLE = 2.5
"""The least salience that counts as a sighting, or bears out a caption."""
JUST_SEEN = timedelta(seconds=5)
LINGERING = timedelta(seconds=60)

_BACKWARDS = {"supersedes": "superseded by", "repeats": "repeated by", "amends": "amended by", "enables": "enabled by"}


@dataclass(frozen=True, slots=True)
class _Glimpse:
    time: datetime
    observation: Observation
    matches: dict[str, Match]


class GraphRetriever:
    """Keeps the last few observations, so use one for each assistant."""

    def __init__(self) -> None:
        self._recent: deque[_Glimpse] = deque(maxlen=16)
        self._lingering: dict[str, datetime] = {}

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        self._note_what_was_in_view(context)
        candidates = {}
        for note_id, match in sorted(self._matches(observation, context).items(), key=lambda pair: pair[1].score):
            if found := self.candidate(note_id, match, context):
                candidates[found.note.id] = replace(found, in_view_since_said=self._lingers(note_id, context.now))
        return list(candidates.values())

    def candidate(self, note_id: str, match: Match, context: Context) -> Candidate | None:
        cue = _cue(note_id, match, context)
        return walk_from(cue, match, context) if cue else None

    def _matches(self, observation: Observation, context: Context) -> dict[str, Match]:
        """Scored from 0 to 1, by note id."""
        found = _match(observation, context)
        before = self._recent[-1] if self._recent else None
        if observation.text and observation.views is not None:
            return found
        self._recent.append(_Glimpse(context.now, observation, found))
        if observation.views is None:
            return found
        # One frame is often wrong, so a sighting takes two in a row.
        longest_gap = max(3.0, 2 / context.settings.perception.frames_per_second)
        if before is None or not 0 < (context.now - before.time).total_seconds() <= longest_gap:
            return {}
        return {
            key: Match(_sigmoid(match.score + earlier.score - 2 * SALIENT), match.seen, match.trigger)
            for key, match in found.items()
            if (earlier := before.matches.get(key))
        }

    def _note_what_was_in_view(self, context: Context) -> None:
        """Finds the notes that were just made about something already in view: "next time" is not this time."""
        if not self._recent:
            return
        since = self._recent[-1].time
        for note in context.memory.notes_between(since, context.now):
            for glimpse in self._recent:
                if timedelta() <= note.time - glimpse.time <= JUST_SEEN:
                    match = _match(glimpse.observation, context).get(note.id)
                    if match and (glimpse.observation.text or match.score >= SALIENT):
                        self._lingering[note.id] = note.time

    def _lingers(self, note_id: str, now: datetime) -> bool:
        last = self._lingering.pop(note_id, None)
        if last and abs(now - last) <= LINGERING:
            self._lingering[note_id] = now
        return note_id in self._lingering


def _match(observation: Observation, context: Context) -> dict[str, Match]:
    in_text = context.memory.match_text(observation.text) if observation.text else None
    if observation.views is None:
        return in_text or {}
    in_frame = context.memory.match_views(observation.views, PLAUSIBLE)
    return in_frame if in_text is None else {key: match for key, match in in_text.items() if key in in_frame}


def _cue(note_id: str, match: Match, context: Context) -> Note | None:
    """The cue that a match belongs to as things stand now, if there is one."""
    graph, now = context.memory.graph, context.now
    note = graph.notes.get(note_id)
    if note is None or note.time > now:
        return None
    repeated = graph.linked(note, "repeats", now, forward=True)
    stood_in_for = graph.linked(note, "amends", now, forward=True) + graph.linked(note, "enables", now, forward=True)
    original = next(iter(repeated + ([] if note.kind in ("lesson", "rule") else stood_in_for)), note)
    cue = context.memory.amended(original, now)
    still_watched = match.trigger in cue.triggers or (repeated and cue.triggers == original.triggers)
    return cue if cue.kind in CUE_KINDS and still_watched else None


def walk_from(cue: Note, match: Match, context: Context) -> Candidate:
    """The cue with what ended, amended, repeated or enabled it."""
    memory, now = context.memory, context.now
    notes = memory.graph.notes
    around = memory.graph.walk({Node("note", cue.id): 1.0}, now, hops=2, relations=NOTE_LINKS)[1:]

    def by_way_of(*relations: str) -> list[Reached]:
        return [r for r in around if [(h.relation, h.forward) for h in r.path] == [(x, False) for x in relations]]

    lapsed = {reached.path[0].node for reached in by_way_of("enables", "supersedes")}
    enabler = next((notes[r.node.id] for r in by_way_of("enables") if r.node not in lapsed), None)
    ending = next((notes[reached.node.id] for reached in by_way_of("supersedes")), None)
    own, *later = memory.evidence(cue, now)
    cited = list(dict.fromkeys([own, *([enabler.entry] if enabler else []), *later]))[: limits.HINT_EVIDENCE]
    path = [f'{match.seen} matches the trigger "{match.trigger}" of the {cue.kind} [{cue.entry}]']
    for reached in around:
        origin = notes[reached.path[-2].node.id] if len(reached.path) > 1 else cue
        hop = reached.path[-1]
        edge = hop.relation if hop.forward else f"is {_BACKWARDS[hop.relation]}"
        path.append(f"[{origin.entry}] {edge} [{notes[hop.node.id].entry}]")
    return Candidate(
        note=cue,
        score=round(match.score, 3),
        seen=match.seen,
        evidence=tuple(entry for key in cited if (entry := memory.entry(key))),
        path=tuple(path[:8]),
        superseded_by=ending,
        enabled_by=enabler,
        commonness=memory.commonness(match.seen, now),
    )


def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))
