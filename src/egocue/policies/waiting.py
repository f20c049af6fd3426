"""Hints from memory that had to wait for the wearer's attention."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from egocue.core.decisions import Candidate
from egocue.memory_graph.cues import Match
from egocue.policies.lookout import LINGERING
from egocue.policies.protocols import Context
from egocue.policies.retriever import walk_from


class Waiting:
    """A warning about what was in view a minute ago is no use, so it is dropped, unspent."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[datetime, Candidate]] = {}

    def hold(self, candidates: Sequence[Candidate], now: datetime) -> None:
        # The controller and the follower offer theirs again themselves.
        unprompted = [candidate for candidate in candidates if not (candidate.occasion or candidate.run)]
        self._held |= {candidate.note.id: (now, candidate) for candidate in unprompted}

    def keep_only(self, candidates: Sequence[Candidate]) -> None:
        """Those that wait on, behind another hint."""
        self._held = {key: self._held[key] for candidate in candidates if (key := candidate.note.id) in self._held}

    def offer(self, context: Context) -> list[Candidate]:
        """Each as the memory now stands, for the filter and the gate to judge again."""
        fresh = [candidate for time, candidate in self._held.values() if abs(context.now - time) <= LINGERING]
        kept = [c for c in fresh if all(context.memory.entry(entry.id) for entry in c.evidence)]
        return [_afresh(candidate, context) for candidate in kept]


def _afresh(candidate: Candidate, context: Context) -> Candidate:
    if candidate.note.id not in context.memory.graph.notes:
        return candidate
    walked = walk_from(candidate.note, Match(candidate.score, candidate.seen, candidate.seen), context)
    return replace(candidate, superseded_by=walked.superseded_by, enabled_by=walked.enabled_by)
