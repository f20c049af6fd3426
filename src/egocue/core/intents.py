"""An intent is a request and the revisions that followed it. Neither is ever overwritten."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from egocue.core.clocks import Clock
from egocue.core.memories import Schedule

SignKind = Literal["thing", "action", "news"]
Status = Literal["pending", "done", "closed"]
Outcome = Literal["delivered", "seen done", "said done", "cancelled", "missed", "expired"]
WordAct = Literal[
    "repeat", "move", "restrict", "widen", "snooze", "unclear", "reword", "cancel", "done", "allow", "refuse"
]
ControllerAct = Literal["due", "met", "asked", "delivered", "seen", "lapsed", "missed", "expired"]


@dataclass(frozen=True, slots=True)
class Sign:
    """An event that makes an intent due: meeting a thing, doing one particular action, or a piece of news."""

    kind: SignKind
    words: str
    things: tuple[str, ...] = ()
    """What would then be in view."""
    after: str = ""
    """The request whose finishing is this event."""


@dataclass(frozen=True, slots=True)
class Condition:
    """It is met by any of the signs or clocks, inside all the windows, once all the provisos have happened."""

    signs: tuple[Sign, ...] = ()
    clocks: tuple[Clock, ...] = ()
    windows: tuple[Schedule, ...] = ()
    provisos: tuple[str, ...] = ()
    again: Literal["", "every time", "every day"] = ""
    """How often a sign counts, if more than once."""
    unsettled: str = ""
    """Words for a time that got a question. The answer completes them."""

    @property
    def has_occasion(self) -> bool:
        return bool(self.signs or self.clocks)

    @property
    def recurs(self) -> bool:
        return bool(self.again) or any(clock.every for clock in self.clocks)

    @property
    def things(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(thing for sign in self.signs for thing in sign.things))

    def holds(self, local: datetime) -> bool:
        return all(window.holds(local) for window in self.windows)


@dataclass(frozen=True, slots=True)
class Request:
    """The goal and the reason are the wearer's own words, cut from `text`."""

    id: str
    entry: str
    time: datetime
    text: str
    goal: str
    reason: str
    condition: Condition
    told: bool
    """It was said to egocue, and not found in a history."""


@dataclass(frozen=True, slots=True)
class Revision:
    """It holds only what it adds, so that forgetting its `entry` undoes it and leaves none of its words."""

    id: str
    request: str
    time: datetime
    act: WordAct | ControllerAct
    entry: str | None = None
    condition: Condition = Condition()
    until: datetime | None = None
    """The end of a snooze, or the last moment of the occasion that was dealt with."""
    detail: str = ""
    """A new goal, the act whose time was unclear, the cause of falling due, a proviso's key, or an action's name."""
    told: bool = False


@dataclass(frozen=True, slots=True)
class Statement:
    """One matter in the wearer's words, as read, before it is set beside the intents."""

    id: str
    entry: str
    time: datetime
    text: str
    told: bool
    act: str
    goal: str = ""
    reason: str = ""
    reference: str = ""
    """The words that say which intent is meant."""
    when: str = ""
    signs: tuple[Sign, ...] = ()
    provisos: tuple[str, ...] = ()
    always: bool = False
    either: bool = False
    """The time and the signs are alternatives."""
    options: tuple[str, ...] = ()
    """The requests between which the wearer was asked to choose."""

    @property
    def amends(self) -> bool:
        return self.act not in ("request", "none", "yes", "no")


@dataclass(frozen=True, slots=True)
class Intent:
    """An intent as it stands. It is `done` once it was delivered or seen done, and `closed` if it ended otherwise."""

    id: str
    goal: str
    status: Status
    triggers: tuple[str, ...]
    evidence: tuple[str, ...]
    time: datetime
    condition: str = ""
    recurrence: str = ""
    due: datetime | None = None
    """When the clock next calls for it."""
    outcome: Outcome | None = None
