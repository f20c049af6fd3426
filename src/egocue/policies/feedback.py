"""What the wearer's reactions to earlier hints mean for the same memory."""

from datetime import timedelta

from egocue.core.decisions import Candidate, Hint
from egocue.policies.protocols import Context

NOT_NOW = timedelta(hours=24)
WELCOME = "the wearer has found it useful before"


def dismissal(candidate: Candidate, context: Context) -> str | None:
    """Why the wearer does not want this. A reminder takes "never" and "not-now" as changes to its intent instead."""
    may_be_muted, may_be_wrong = candidate.occasion is None, True
    for hint in reversed(context.log.with_feedback(candidate.note.id)):
        assert hint.feedback
        # A file may be watched under any date, so the time of the hint counts as well as that of the reaction.
        is_lately = min(abs(context.now - time) for time in (hint.time, hint.feedback.time)) < NOT_NOW
        match hint.feedback.reaction:
            case "useful":
                may_be_muted = False
                may_be_wrong &= hint.situation is not None and hint.situation.seen != candidate.seen
            case "never" if may_be_muted:
                return f"the wearer never wants to hear this again, as said of {hint.id}"
            case "not-now" if may_be_muted and is_lately:
                return f'the wearer said "not now" to {hint.id}'
            case "wrong" if may_be_wrong and _is_no_better(candidate, hint):
                return f"the wearer called {hint.id} wrong, and this match is no better"
    return None


def is_welcome(candidate: Candidate, context: Context) -> bool:
    """Whether the wearer has found this memory useful at this thing, on a match no better than this."""
    return any(
        hint.feedback.reaction == "useful" and candidate.seen == before.seen and candidate.score >= before.score
        for hint in context.log.with_feedback(candidate.note.id)
        if hint.feedback and (before := hint.situation)
    )


def _is_no_better(candidate: Candidate, hint: Hint) -> bool:
    if hint.situation is None:
        return candidate.occasion is None
    return candidate.seen == hint.situation.seen and candidate.score <= hint.situation.score
