"""The default system with one part taken out."""

from collections.abc import Sequence
from dataclasses import replace

from egocue.core.decisions import Candidate, Verdict
from egocue.core.intents import Revision
from egocue.core.memories import CUE_KINDS
from egocue.memory_graph.cues import Match
from egocue.policies.gate import ranked
from egocue.policies.protocols import Context
from egocue.policies.retriever import GraphRetriever


class LoneCues(GraphRetriever):
    """Without the graph, nothing ends, repeats or enables a note."""

    def candidate(self, note_id: str, match: Match, context: Context) -> Candidate | None:
        memory = context.memory
        note = memory.graph.notes[note_id]
        if note.kind not in CUE_KINDS or note.time > context.now or (entry := memory.entry(note.entry)) is None:
            return None
        common = memory.commonness(match.seen, context.now)
        return Candidate(note, round(match.score, 3), match.seen, (entry,), commonness=common)


class MatchOnly:
    """Without the filter, a good enough match is all that it takes."""

    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        passed = candidate.score >= context.settings.policy.min_score
        return Verdict(candidate, passed, "there is no filter" if passed else "the match is too weak")


def unlinked(revision: Revision) -> Revision | None:
    """Without links to later evidence, an intent stays as it was first asked for."""
    return None if revision.entry else revision


def never_closed(revision: Revision) -> Revision:
    """Delivering or doing it deals with that occasion only, and the intent stays pending."""
    return replace(revision, act="lapsed") if revision.act in ("delivered", "seen", "done") else revision


def unlogged(revision: Revision) -> Revision:
    return never_closed(revision) if revision.act == "delivered" else revision


class ForgetfulGate:
    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        return [Verdict(ranked(candidates)[0], True, "there is no log")]
