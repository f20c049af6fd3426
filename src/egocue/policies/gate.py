"""The default gate: at most one hint, and none that the log shows to be a repeat or one too many."""

from collections.abc import Sequence
from datetime import timedelta

from egocue.core.decisions import Candidate, Hint, Verdict
from egocue.policies.protocols import Context

RECEIPT_WAIT = timedelta(seconds=30)
"""A hint with no receipt by then is taken for lost, and may be said again."""


class LogGate:
    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for candidate in ranked(candidates):
            objection = _objection(candidate, context)
            if not objection and any(verdict.passed for verdict in verdicts):
                objection = "another hint goes first"
            verdicts.append(Verdict(candidate, not objection, objection or "not yet said on this occasion"))
        return verdicts


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """What the wearer asked for goes first, and then the surest."""
    return sorted(candidates, key=lambda c: (c.kind == "intent", c.score * c.note.confidence), reverse=True)


def _objection(candidate: Candidate, context: Context) -> str | None:
    policy, now = context.settings.policy, context.now

    def spoken(within: timedelta) -> list[Hint]:
        return [
            hint
            for hint in context.log.between(now - within, now + within)
            if hint.status == "delivered" or (hint.status == "proposed" and abs(now - hint.time) < RECEIPT_WAIT)
        ]

    # A file is watched faster than the clock runs, so the same hint may stand in the log a little ahead of now.
    if said := [hint for hint in spoken(timedelta(hours=policy.occasion_hours)) if hint.memory == candidate.note.id]:
        return f"already said on this occasion, as {said[-1].id}"
    if any(
        0 <= (now - h.time).total_seconds() < policy.gap_seconds for h in spoken(timedelta(seconds=policy.gap_seconds))
    ):
        return "too soon after the last hint"
    unasked = [hint for hint in spoken(timedelta(hours=1)) if hint.kind != "intent" and hint.time <= now]
    if candidate.kind != "intent" and len(unasked) >= policy.hints_per_hour:
        return f"the limit of {policy.hints_per_hour} hints an hour is reached"
    return None
