"""The default filter: three questions about one candidate."""

from egocue.core.decisions import Candidate, Verdict
from egocue.policies.protocols import Context

MIN_CONFIDENCE = 0.55
EVER_PRESENT = 0.05
"""The share of the wearer's episodes above which a thing is no sign of anything."""
LOOSENESS_COST = 2.5
"""The looser the match, the rarer the thing must be: ten times rarer for each 0.4 of score that it lacks."""


class RuleFilter:
    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        objection = _not_true(candidate, context) or _not_now(candidate, context) or _not_worth_it(candidate)
        return Verdict(candidate, not objection, objection or "it applies now, is still true and is worth saying")


def _not_true(candidate: Candidate, context: Context) -> str | None:
    if candidate.superseded_by:
        return f"no longer true: ended by [{candidate.superseded_by.entry}]"
    # The controller offers no closed intent, but a retriever of the user's may offer a request too.
    is_own_request = candidate.kind == "intent" and not candidate.occasion
    if is_own_request and any(hint.status == "delivered" for hint in context.log.about(candidate.note.id)):
        return "this reminder has been delivered, which closed it"
    return None


def _not_now(candidate: Candidate, context: Context) -> str | None:
    note = candidate.note
    if candidate.score < context.settings.policy.min_score:
        return f"the match is too weak ({candidate.score:.2f})"
    if note.kind == "dormant" and not candidate.enabled_by:
        return "it is about someone or somewhere else"
    if note.schedule and not note.schedule.holds(context.local):
        return f'it holds only "{note.schedule.wording}"'
    if candidate.in_view_since_said:
        return f"{candidate.seen} has been in view ever since this was said"
    return None


def _not_worth_it(candidate: Candidate) -> str | None:
    if candidate.note.confidence < MIN_CONFIDENCE and not candidate.enabled_by:
        return f"it may be a harmless remark (confidence {candidate.note.confidence:.2f})"
    if candidate.score == 1 or candidate.seen in map(str.lower, candidate.note.triggers):
        most = 1.0 if candidate.kind == "intent" else EVER_PRESENT
    else:
        most = EVER_PRESENT * 10 ** (LOOSENESS_COST * (candidate.score - 1))
    if candidate.commonness > most:
        return f"{candidate.seen} is too common to be a sign ({candidate.commonness:.1%} of all episodes)"
    return None
