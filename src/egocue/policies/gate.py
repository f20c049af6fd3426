"""The rules' gate: at most one hint, and none that the log shows to be a repeat or one too many."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from egocue.core.decisions import Candidate, Hint, Verdict
from egocue.policies.protocols import Context

RECEIPT_WAIT = timedelta(seconds=30)
"""A hint with no receipt by then is taken for lost, and may be said again."""
RETRY_WAITS = tuple(timedelta(seconds=seconds) for seconds in (0, 30, 60, 120, 240))
"""After a reminder's first failed delivery, its second, and so on."""
HOUR = timedelta(hours=1)
OUTRANKED = "another hint goes first"


class LogGate:
    def choose(self, candidates: Sequence[Candidate], context: Context) -> list[Verdict]:
        verdicts: list[Verdict] = []
        for candidate in ranked(candidates):
            objection = log_objection(candidate, context)
            if not objection and any(verdict.passed for verdict in verdicts):
                objection = OUTRANKED
            verdicts.append(Verdict(candidate, not objection, objection or "not yet said on this occasion"))
        return verdicts


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A step that is being taken cannot wait. Then comes what the wearer asked for, and then the surest."""
    return sorted(
        candidates, key=lambda c: (bool(c.run), c.kind == "intent", c.score * c.note.confidence), reverse=True
    )


def log_objection(candidate: Candidate, context: Context) -> str | None:
    policy, now, occasion = context.settings.policy, context.now, candidate.occasion
    own = [hint for hint in context.log.about(candidate.note.id) if not occasion or hint.key == occasion.key]
    if candidate.run:
        own = [hint for hint in own if hint.key == candidate.run]
    else:
        own = [hint for hint in own if hint.is_question == bool(occasion and occasion.asks_leave)]
    # A file is watched faster than the clock runs, so the same hint may stand in the log a little ahead of now.
    same_occasion = max(
        timedelta(hours=policy.occasion_hours), RECEIPT_WAIT if occasion or candidate.run else timedelta()
    )
    if said := [hint for hint in own if _counts(hint, now) and abs(now - hint.time) <= same_occasion]:
        return f"already said on this occasion, as {said[-1].id}"
    failed = [hint for hint in own if hint.status == "failed"] if occasion else []
    if failed and abs(now - failed[-1].time) < RETRY_WAITS[min(len(failed), len(RETRY_WAITS)) - 1]:
        return f"waiting to try again, after {len(failed)} failures"
    if not candidate.is_spoken:
        return None
    gap = timedelta(seconds=policy.gap_seconds)
    recent = [h for h in context.log.between(now - max(gap, HOUR), now) if h.is_spoken and _counts(h, now)]
    if any(now - hint.time < gap for hint in recent):
        return "too soon after the last hint"
    unasked = [hint for hint in recent if hint.is_unasked and now - hint.time <= HOUR]
    if candidate.kind != "intent" and len(unasked) >= policy.hints_per_hour:
        return f"the limit of {policy.hints_per_hour} hints an hour is reached"
    return None


def _counts(hint: Hint, now: datetime) -> bool:
    return hint.status == "delivered" or (hint.status == "proposed" and abs(now - hint.time) < RECEIPT_WAIT)
