"""The default retriever: match the cues, let the memory program score them, and walk the graph from each."""

from dataclasses import replace

from egocue.core import limits
from egocue.core.decisions import Candidate
from egocue.core.events import Observation
from egocue.core.memories import CUE_KINDS, Note
from egocue.memory_graph.cues import Match
from egocue.memory_graph.graph import NOTE_LINKS, Node, Reached
from egocue.policies.lookout import Lookout
from egocue.policies.protocols import Context

_BACKWARDS = {"supersedes": "superseded by", "repeats": "repeated by", "enables": "enabled by"}


class GraphRetriever:
    """Keeps the last few observations, so use one for each assistant."""

    def __init__(self, *, hunches: bool = False) -> None:
        """With `hunches`, a narration also brings up the cues that may be about its things, as weak matches."""
        self._lookout, self._hunches = Lookout(), hunches
        self._walked: dict[tuple[str, Match], Candidate] = {}
        """For one step. A cue that was said many times is matched as many times."""

    def retrieve(self, observation: Observation, context: Context) -> list[Candidate]:
        matched = self._lookout.matches(observation, context.memory.watched_cues, context)
        matches, candidates = context.memory.retrieval.bring_up(observation, matched, context.now), {}
        self._walked = {}
        for note_id, match in sorted(matches.items(), key=lambda pair: pair[1].score):
            if match.trigger and (found := self.candidate(note_id, match, context)):
                lingers = self._lookout.lingers(note_id, context.now)
                candidates[found.note.id] = replace(found, in_view_since_said=lingers)
        hunches = [(note_id, match) for note_id, match in matches.items() if not match.trigger]
        if self._hunches and observation.text and observation.views is None:
            hunches += context.memory.meanings.hunches(observation.text).items()
        for note_id, match in hunches:
            if (cue := _original(note_id, context)) and cue.kind in CUE_KINDS and cue.id not in candidates:
                candidates[cue.id] = walk_from(cue, match, context)
        return list(candidates.values())

    def candidate(self, note_id: str, match: Match, context: Context) -> Candidate | None:
        if (cue := _cue(note_id, match, context)) is None:
            return None
        if (cue.id, match) not in self._walked:
            self._walked[cue.id, match] = walk_from(cue, match, context)
        return self._walked[cue.id, match]


def _original(note_id: str, context: Context) -> Note | None:
    graph, now = context.memory.graph, context.now
    note = graph.notes[note_id]
    return next(iter(graph.linked(note, "repeats", now, forward=True)), note) if note.time <= now else None


def _cue(note_id: str, match: Match, context: Context) -> Note | None:
    """The cue that a match belongs to as things stand now, if there is one."""
    graph, now = context.memory.graph, context.now
    note = graph.notes.get(note_id)
    if note is None or note.time > now:
        return None
    repeated = graph.linked(note, "repeats", now, forward=True)
    stood_in_for = graph.linked(note, "enables", now, forward=True)
    original = next(iter(repeated + ([] if note.kind in ("lesson", "rule") else stood_in_for)), note)
    cue = context.memory.completed(original, now)
    still_watched = match.trigger in cue.triggers or (repeated and cue.triggers == original.triggers)
    return cue if cue.kind in CUE_KINDS and still_watched else None


def walk_from(cue: Note, match: Match, context: Context) -> Candidate:
    """The cue with what ended, repeated or enabled it."""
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
    how = f'matches the trigger "{match.trigger}" of' if match.trigger else "may be what is meant by"
    path = [f"{match.seen} {how} the {cue.kind} [{cue.entry}]"]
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
        is_hunch=not match.trigger,
    )
