"""How an intent stands: its request, with each revision applied in turn."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo

from egocue.core.clocks import instant
from egocue.core.intents import Condition, Outcome, Request, Revision, Status
from egocue.core.memories import Note, short_id
from egocue.memory_graph.intents import combining

NEARLY_DUE = timedelta(hours=4)
"""Doing a recurring thing this soon before its time counts for that time."""
ONE_TIME = timedelta(minutes=5)
""""Every time" does not mean twice within this."""
MEALTIME = timedelta(hours=3.5)
OCCURRENCES_TRIED = 20_000

_FOR_GOOD = re.compile(r"\b(?:until|till|once|after)\b", re.IGNORECASE)
_NEGATIVE = re.compile(r"(?:not|never|do not|don.?t|avoid)\b", re.IGNORECASE)
_STATUSES: dict[Outcome | None, Status] = {None: "pending", "delivered": "done", "seen done": "done"}
_FINISHES: dict[str, Outcome] = {"delivered": "delivered", "seen": "seen done", "done": "said done"}


@dataclass(frozen=True, slots=True)
class IntentState:
    request: Request
    condition: Condition
    evidence: tuple[str, ...]
    since: datetime
    """Only occasions after this count."""
    worded: datetime
    """When the wearer last spoke of it."""
    may_be_late: bool
    """What a history asked for is not said late, until egocue has had a part in it."""
    outcome: Outcome | None = None
    unclear: str = ""
    """The act whose time got a question, which is not answered yet."""
    due: datetime | None = None
    snoozed: datetime | None = None
    owed: Revision | None = None
    """It has fallen due, and is not delivered yet."""
    met: frozenset[str] = frozenset()
    asked: Revision | None = None
    """The wearer was asked for leave to use the action in its `detail`."""
    allowed: bool = False
    finished: datetime | None = None
    finishes: int = 0
    ended_by: str | None = None
    """The entry whose words closed it."""

    @property
    def id(self) -> str:
        return short_id("i", self.request.id)

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.outcome, "closed")

    @property
    def note(self) -> Note:
        """The form in which it passes the stages."""
        r = self.request
        return Note(r.id, r.entry, r.time, r.text, "request", 1.0, self.condition.things, r.reason, r.goal)

    @property
    def goal(self) -> str:
        return f"not to {self.request.goal}" if self.note.is_negated else self.request.goal or self.request.text

    @property
    def is_set(self) -> bool:
        return self.condition.has_occasion and self.unclear != "request"

    @property
    def is_negative(self) -> bool:
        """It asks for something not to be done."""
        return bool(_NEGATIVE.match(self.goal))

    @property
    def key(self) -> str:
        """Names the next delivery, however often it has to be tried."""
        return short_id("k", self.request.id, self.finishes, self.since.timestamp())

    @property
    def unmet(self) -> list[str]:
        return [proviso for proviso in self.condition.provisos if proviso_key(proviso) not in self.met]

    @property
    def may_reopen(self) -> bool:
        return self.outcome in ("delivered", "missed")

    def occurrences(self, zone: tzinfo) -> Iterator[datetime]:
        """Those of each clock in turn that count, as far as they are worth looking for."""
        for clock in self.condition.clocks:
            times = itertools.islice(clock.after(self.since, zone), OCCURRENCES_TRIED)
            yield from itertools.islice((time for time in times if self.condition.holds(time.astimezone(zone))), 1)

    def covered_until(self, now: datetime, zone: tzinfo, *, by_doing: bool) -> datetime:
        """Up to when a delivery, or doing the thing, stands for the occasions of a recurring intent."""
        condition, due = self.condition, self.due
        next_time = due if due and now < due <= now + NEARLY_DUE else now
        if condition.signs and condition.clocks:
            # A meal is both a sign and a time, and whichever comes first stands for the two.
            return now + MEALTIME if self.owed and self.owed.detail == "clock" else max(now + MEALTIME / 2, next_time)
        if condition.again == "every day" and len(condition.signs) == 1:
            return instant(datetime.combine(now.astimezone(zone).date() + timedelta(1), datetime.min.time()), zone)
        if condition.signs:
            return now + ONE_TIME
        answers_the_last = self.owed or self.snoozed or (self.finished and now - self.finished < next_time - now)
        return next_time if by_doing and not answers_the_last else now


def proviso_key(proviso: str) -> str:
    return short_id("p", proviso)


def fold(request: Request, revisions: Iterable[Revision], zone: tzinfo) -> IntentState:
    state = IntentState(request, request.condition, (request.entry,), request.time, request.time, request.told)
    return revised(replace(state, unclear="request" if request.condition.unsettled else ""), _in_order(revisions), zone)


def revised(state: IntentState, revisions: Iterable[Revision], zone: tzinfo) -> IntentState:
    for revision in revisions:
        state = _applied(state, revision, zone)
    return replace(state, due=None if state.outcome else state.snoozed or min(state.occurrences(zone), default=None))


def _in_order(revisions: Iterable[Revision]) -> list[Revision]:
    """By time, but never before what the controller had already recorded.

    A file is watched faster than the clock runs, so the wearer may answer a reminder that is dated after the answer.
    """
    ranked, floor = [], float("-inf")
    for revision in revisions:
        ranked.append((max(revision.time.timestamp(), floor), revision))
        floor = floor if revision.entry else ranked[-1][0]
    return [revision for _, revision in sorted(ranked, key=lambda pair: pair[0])]


def _applied(state: IntentState, revision: Revision, zone: tzinfo) -> IntentState:
    act, time, new = revision.act, revision.time, revision.condition
    reopens = state.may_reopen and act in ("move", "snooze", "unclear")
    if state.outcome and not (reopens or act == "reword"):
        return _cited(state, revision) if act in ("done", "cancel", "repeat") else state
    state = replace(_cited(state, revision), may_be_late=state.may_be_late or revision.told)
    if act in ("move", "restrict", "widen", "snooze"):
        state = replace(state, unclear="", condition=replace(state.condition, unsettled=""))
    settled, old = replace(state, owed=None, asked=None, allowed=False, snoozed=None), state.condition
    match act:
        case "move":
            return replace(settled, outcome=None, since=time, condition=combining.moved(old, new))
        case "restrict":
            waiting_for = state.snoozed or (state.owed and (state.owed.until or state.owed.time))
            is_ruled_out = waiting_for and not new.holds(waiting_for.astimezone(zone))
            return replace(settled if is_ruled_out else state, condition=combining.joined(old, new))
        case "widen":
            return replace(state, condition=combining.widened(old, new))
        case "snooze":
            return replace(settled, outcome=None, since=time, snoozed=revision.until)
        case "unclear":
            words = ", no, ".join(filter(None, [old.unsettled, new.unsettled]))
            unclear = "request" if state.unclear == "request" else revision.detail
            return replace(state, unclear=unclear, condition=replace(old, unsettled=words))
        case "reword":
            return replace(state, request=replace(state.request, text=revision.detail, goal=revision.detail, reason=""))
        case "cancel":
            return replace(settled, outcome="cancelled", ended_by=revision.entry)
        case "delivered" | "seen" | "done":
            done = replace(_next_round(settled, revision), finished=time, finishes=state.finishes + 1, may_be_late=True)
            has_more = act == "delivered" and len(old.clocks) > 1 and not old.signs and any(done.occurrences(zone))
            return done if old.recurs or has_more else replace(done, outcome=_FINISHES[act], ended_by=revision.entry)
        case "lapsed" | "refuse":
            return _next_round(settled, revision)
        case "missed" | "expired":
            return replace(settled, outcome=act)
        case "due":
            return replace(_past(settled, revision), owed=revision)
        case "met":
            return replace(state, met=state.met | {revision.detail})
        case "asked":
            return replace(state, asked=revision, allowed=False, owed=state.owed or revision)
        case "allow":
            return replace(state, allowed=True)
    return state


def _cited(state: IntentState, revision: Revision) -> IntentState:
    if revision.entry is None:
        return state
    return replace(state, evidence=tuple(dict.fromkeys((*state.evidence, revision.entry))), worded=revision.time)


def _past(state: IntentState, revision: Revision) -> IntentState:
    return replace(state, since=max(state.since, revision.until or revision.time))


def _next_round(state: IntentState, revision: Revision) -> IntentState:
    """A recurrence needs its "if it rains" again, but not its "once the parcel has come"."""
    lasting = {proviso_key(proviso) for proviso in state.condition.provisos if _FOR_GOOD.search(proviso)}
    return replace(_past(state, revision), met=state.met & lasting if state.condition.recurs else state.met)
