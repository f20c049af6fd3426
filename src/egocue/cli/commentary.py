"""What `run` prints as it goes."""

from datetime import tzinfo

from egocue.cli.common import hint_record
from egocue.cli.terminal import minutes, show, show_record, status_line, tell_user
from egocue.core.decisions import QUESTION, Decision, Hint
from egocue.runtime.live.pace import Status


class Commentary:
    def __init__(self, zone: tzinfo, *, as_json: bool, explain: bool) -> None:
        self._zone, self._as_json, self._explain = zone, as_json, explain
        self._explained: dict[str, str] = {}

    def hint(self, hint: Hint) -> None:
        if self._as_json:
            show_record(hint_record(hint, self._zone) | ({} if hint.is_spoken else {"action": hint.action}))
        else:
            show(f"{minutes(hint.t)}  {'' if hint.is_spoken else f'(by {hint.action}) '}{hint.text}  [{hint.id}]")

    def decision(self, decision: Decision, t: float) -> None:
        at = minutes(t)
        if decision.understood and decision.understood.kind != QUESTION:
            tell_user(f"{at}  (heard) {decision.understood.summary}")
        if decision.hint and not decision.hint.is_spoken and decision.hint.status == "delivered":
            self.hint(decision.hint)
        if not self._explain:
            return
        for ruling in () if decision.understood else decision.rulings:
            if ruling.choice in ("done", "cancel"):
                tell_user(f"{at}  ({ruling.choice}) {ruling.intent}: {ruling.reason}")
        for verdict in decision.held:
            note, cause = verdict.candidate.note, verdict.cause
            if self._explained.get(note.id) != cause:
                self._explained[note.id] = cause
                tell_user(f"{at}  (held back) {verdict.candidate.seen or note.advice} [{note.entry}]: {verdict.reason}")

    def status(self, status: Status, source_state: str) -> None:
        last = f"last hint at {minutes(status.hint.t)}: {status.hint.text}" if status.hint else "no hint yet"
        if source_state == "live":
            state = f"{status.rate:.1f} frames/s, lag {status.lag:.1f} s" if status.rate else "nothing can be made out"
        else:
            state = source_state or "listening"
        status_line(f"{state} | {last}")
