"""The rules' filter: three questions about one candidate."""

from egocue.core.decisions import Candidate, Verdict
from egocue.core.settings import PolicySettings
from egocue.policies.feedback import WELCOME, is_welcome
from egocue.policies.protocols import Context


class RuleFilter:
    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        if objection := firm_objection(candidate, context):
            return Verdict(candidate, False, objection)
        if objection := doubt(candidate, context.settings.policy):
            welcome = is_welcome(candidate, context)
            return Verdict(candidate, welcome, WELCOME if welcome else objection)
        return Verdict(candidate, True, "it applies now, is still true and is worth saying")


def doubt(candidate: Candidate, thresholds: PolicySettings) -> str | None:
    """An objection that is a matter of degree."""
    note = candidate.note
    if candidate.score < thresholds.min_score:
        return f"the match is too weak ({candidate.score:.2f})"
    if note.kind == "dormant" and not candidate.enabled_by:
        return "it is about someone or somewhere else"
    if note.confidence < thresholds.min_confidence and not candidate.enabled_by:
        return f"it may be a harmless remark (confidence {note.confidence:.2f})"
    if candidate.score == 1 or candidate.seen in map(str.lower, note.triggers):
        most = 1.0 if candidate.kind == "intent" else thresholds.ever_present
    else:
        most = thresholds.ever_present * 10 ** (thresholds.looseness_cost * (candidate.score - 1))
    if candidate.commonness > most:
        return f"{candidate.seen} is too common to be a sign ({candidate.commonness:.1%} of all episodes)"
    return None


def firm_objection(candidate: Candidate, context: Context) -> str | None:
    """One that no learnt gate may overrule."""
    return _not_true(candidate, context) or _not_now(candidate, context)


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
    if note.schedule and not note.schedule.holds(context.local):
        return f'it holds only "{note.schedule.wording}"'
    if candidate.in_view_since_said:
        return f"{candidate.seen} has been in view ever since this was said"
    return None
