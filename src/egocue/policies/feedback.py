"""What the wearer's reactions to earlier hints mean for the same memory."""

from datetime import timedelta

from egocue.core.decisions import Candidate, Hint
from egocue.policies.protocols import Context

NOT_NOW = timedelta(hours=24)
WELCOME = "the wearer has found it useful before"


def dismissal(candidate: Candidate, context: Context) -> str | None:
    """Why the wearer does not want this. A reminder takes "never" and "not-now" as changes to its intent instead."""
    for hint in reversed(context.log.with_feedback(candidate.note.id)):
        assert hint.feedback
        reaction, is_recall = hint.feedback.reaction, candidate.occasion is None
        if reaction == "useful":
            return None
        if reaction == "never" and is_recall:
            return f"the wearer never wants to hear this again, as said of {hint.id}"
        # A file may be watched under any date, so the time of the hint counts as well as that of the reaction.
        since = min(abs(context.now - time) for time in (hint.time, hint.feedback.time))
        if reaction == "not-now" and is_recall and since < NOT_NOW:
            return f'the wearer said "not now" to {hint.id}'
        if reaction == "wrong" and _is_no_better(candidate, hint):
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
