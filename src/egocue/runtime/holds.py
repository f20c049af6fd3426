"""Logs what was held back, once for each memory and cause in a stretch of time."""

from contextlib import suppress
from datetime import datetime, timedelta

from egocue.core import limits
from egocue.core.decisions import Decision, Held, Verdict
from egocue.core.errors import StoreError
from egocue.core.memories import short_id
from egocue.store.held import HeldLog

STRETCH = timedelta(minutes=10)


class Holds:
    def __init__(self, log: HeldLog) -> None:
        self._log = log
        self._last: dict[tuple[str, str], datetime] = {}

    def note(self, decision: Decision) -> None:
        if not decision.held:
            return
        now, verdicts = decision.time, {(v.candidate.note.id, v.cause): v for v in decision.held}
        recent = {key: time for key, time in self._last.items() if abs(now - time) < STRETCH}
        self._last = recent | dict.fromkeys(verdicts, now)
        with suppress(StoreError):  # It must not cost the step its hint.
            self._log.add([_held(verdict, now) for key, verdict in verdicts.items() if key not in recent])


def _held(verdict: Verdict, now: datetime) -> Held:
    candidate, note = verdict.candidate, verdict.candidate.note
    key = short_id("w", note.id, verdict.cause, now.timestamp())
    text = note.text if candidate.kind == "recall" else note.advice or note.text
    evidence = tuple(entry.id for entry in candidate.evidence[: limits.HINT_EVIDENCE])
    return Held(key, now, candidate.kind, text[: limits.HINT_CHARS], candidate.seen, verdict.reason, evidence)
