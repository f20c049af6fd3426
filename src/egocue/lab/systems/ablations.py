"""The default system with one part taken out."""

from collections.abc import Sequence

from egocue.core.decisions import Candidate, Verdict
from egocue.core.memories import CUE_KINDS
from egocue.memory_graph.cues import Match
from egocue.policies.filter import RuleFilter
from egocue.policies.gate import ranked
from egocue.policies.protocols import Context
from egocue.policies.retriever import GraphRetriever


class LoneCues(GraphRetriever):
    """Without the graph, nothing ends, amends, repeats or enables a note."""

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


class ForgetfulFilter(RuleFilter):
    def was_delivered(self, candidate: Candidate, context: Context) -> bool:
        return False


class ForgetfulGate:
    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        return [Verdict(ranked(candidates)[0], True, "there is no log")]
