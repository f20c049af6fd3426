"""The default filter: three questions about one candidate."""

from egocue.core.decisions import Candidate, Verdict
from egocue.policies.protocols import Context

MIN_CONFIDENCE = 0.5
EVER_PRESENT = 0.08
COMMON = 0.02
"""Shares of the wearer's episodes. A common thing must be the very trigger, not a part or a kind of it."""


class RuleFilter:
    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        objection = _not_true(candidate, context) or _not_now(candidate, context) or _not_worth_it(candidate)
        return Verdict(candidate, not objection, objection or "it applies now, is still true and is worth saying")


def _not_true(candidate: Candidate, context: Context) -> str | None:
    if candidate.superseded_by:
        return f"no longer true: ended by [{candidate.superseded_by.entry}]"
    if candidate.kind == "intent" and any(h.status == "delivered" for h in context.log.about(candidate.note.id)):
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
    if candidate.note.confidence < MIN_CONFIDENCE:
        return f"it may be a harmless remark (confidence {candidate.note.confidence:.2f})"
    asked_for = candidate.kind == "intent"
    loose = candidate.seen not in (trigger.lower() for trigger in candidate.note.triggers) and candidate.score < 0.75
    if (candidate.commonness > EVER_PRESENT and not asked_for) or (candidate.commonness > COMMON and loose):
        return f"{candidate.seen} is too common to be a sign ({candidate.commonness:.0%} of all episodes)"
    return None
