"""How an intent stands: its request, with each revision applied in turn."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo

from egocue.core.intents import Condition, Outcome, Request, Revision, Status
from egocue.core.memories import Note, short_id

NEARLY_DUE = timedelta(hours=4)
"""Doing a recurring thing this soon before its time counts for that time."""
OCCURRENCES_TRIED = 20_000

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

    def covered_by_doing(self, now: datetime) -> datetime:
        """Up to when doing the thing now stands for a reminder."""
        return self.due if self.due and now < self.due <= now + NEARLY_DUE else now


def proviso_key(proviso: str) -> str:
    return short_id("p", proviso)


def fold(request: Request, revisions: Iterable[Revision], zone: tzinfo) -> IntentState:
    state = IntentState(request, request.condition, (request.entry,), request.time, request.time, request.told)
    for revision in _in_order(revisions):
        state = _applied(state, revision)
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


def _applied(state: IntentState, revision: Revision) -> IntentState:
    act, time = revision.act, revision.time
    reopens = state.may_reopen and act in ("move", "snooze")
    if state.outcome and not (reopens or act == "reword"):
        return _cited(state, revision) if act in ("done", "cancel") else state
    state = _cited(state, revision)
    settled = replace(state, owed=None, asked=None, allowed=False, snoozed=None)
    match act:
        case "move":
            return replace(settled, outcome=None, since=time, condition=_moved(state.condition, revision.condition))
        case "restrict" | "widen":
            return replace(state, condition=_joined(state.condition, revision.condition))
        case "snooze":
            unsettled = replace(state.condition, unsettled=revision.condition.unsettled)
            return replace(settled, outcome=None, since=time, snoozed=revision.until, condition=unsettled)
        case "reword":
            return replace(state, request=replace(state.request, text=revision.detail, goal=revision.detail, reason=""))
        case "cancel":
            return replace(settled, outcome="cancelled", ended_by=revision.entry)
        case "delivered" | "seen" | "done":
            done = replace(_past(settled, revision), finished=time, finishes=state.finishes + 1, may_be_late=True)
            return done if state.condition.recurs else replace(done, outcome=_FINISHES[act], ended_by=revision.entry)
        case "lapsed" | "refuse":
            return _past(settled, revision)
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


def _moved(old: Condition, new: Condition) -> Condition:
    """A new occasion replaces the old. Days and hours stay with a sign, but would contradict a new clock."""
    provisos = new.provisos or old.provisos
    if new.unsettled or (new.clocks and not any(clock.every for clock in new.clocks)):
        return replace(new, provisos=provisos)
    kept = new if new.has_occasion else old
    again = new.again or (old.again or ("every day" if old.recurs else "") if kept.signs else "")
    return Condition(kept.signs, kept.clocks, new.windows or old.windows, provisos, again)


def _joined(old: Condition, new: Condition) -> Condition:
    parts = (old.signs + new.signs, old.clocks + new.clocks, old.windows + new.windows, old.provisos + new.provisos)
    return Condition(*parts, old.again or new.again, new.unsettled)
