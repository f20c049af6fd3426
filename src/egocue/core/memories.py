"""What is remembered. Every time is timezone-aware, in UTC."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Image = NDArray[np.uint8]
"""Height x width x RGB."""
Source = Literal["history", "told", "seen", "procedure", "journal"]
NoteKind = Literal["lesson", "rule", "request", "dormant", "state", "ending", "change", "procedure"]
Relation = Literal["supersedes", "repeats", "enables"]

OF_PROCEDURES = ("procedure", "journal")
"""The sources that hold a version of a procedure, or what someone wrote in its journal. They are no notes."""
CUE_KINDS = ("lesson", "rule", "dormant")
ENDING_KINDS = ("ending", "change")
FAINT = 0.35
"""A note with less confidence counts only through its links to others."""

_NOT_TO = re.compile(
    r"\b(?:(?:not|never) to|to (?:not|never)|(?:must|should) ?(?:n.?t|not|never)|don.?t let me) $", re.I
)


def short_id(prefix: str, *parts: object) -> str:
    """An id made from content, so that the same input always gets the same one."""
    digest = hashlib.sha256("\x1f".join(map(str, parts)).encode()).hexdigest()
    return f"{prefix}-{digest[:12]}"


@dataclass(frozen=True, slots=True)
class Entry:
    """One episode: something written, said or seen at one time."""

    id: str
    time: datetime
    text: str
    source: Source = "history"

    @classmethod
    def create(cls, time: datetime, text: str, source: Source = "history") -> "Entry":
        return cls(short_id("e", time.timestamp(), text), time, text, source)


@dataclass(frozen=True, slots=True)
class Schedule:
    """When a note holds, in local time: weekdays (Monday is 0), ranges of minutes, ISO dates. Empty means always."""

    wording: str
    days: tuple[int, ...] = ()
    minutes: tuple[tuple[int, int], ...] = ()
    first_day: str = ""
    last_day: str = ""
    either: bool = False
    """The days or the hours will do, where it usually takes both."""
    exempt: bool = False
    """These are the times at which it does not hold."""

    def holds(self, local: datetime) -> bool:
        minute = local.hour * 60 + local.minute
        in_hours = any(
            start <= minute < end if start < end else not end <= minute < start for start, end in self.minutes
        )
        day = local.date().isoformat()
        in_dates = self.first_day <= day <= (self.last_day or day)
        met = (not self.days or local.weekday() in self.days, not self.minutes or in_hours)
        return self.exempt != (in_dates and (any(met) if self.either else all(met)))


@dataclass(frozen=True, slots=True)
class Note:
    """What a passage of an entry means. One of the `CUE_KINDS` that has a trigger is a cue.

    Reason, advice and subject are the wearer's own words, cut from `text`. So is a trigger, unless it is the plain
    name of what those words mean. A request, or a procedure's warning, takes this form only to pass the stages.
    """

    id: str
    entry: str
    time: datetime
    text: str
    kind: NoteKind
    confidence: float = 1.0
    triggers: tuple[str, ...] = ()
    reason: str = ""
    advice: str = ""
    subject: str = ""
    schedule: Schedule | None = None

    @property
    def is_negated(self) -> bool:
        """The advice may leave out the "not to" of "remind me not to buy sweets"."""
        before = self.text[: max(0, self.text.find(self.advice))]
        return bool(_NOT_TO.search(before)) and not self.advice.lower().startswith("forget")


@dataclass(frozen=True, slots=True)
class Link:
    """The note `source` supersedes, repeats or enables the note `target`, from `time` on."""

    source: str
    target: str
    relation: Relation
    time: datetime


@dataclass(frozen=True, slots=True)
class Fact:
    """Something lasting: stated by the wearer, or a routine consolidated from repeated episodes."""

    id: str
    kind: Literal["stated", "routine"]
    text: str
    evidence: tuple[str, ...]
    since: datetime
    learnt: datetime
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Recollection:
    """A search result, with the later entry that superseded it, if any."""

    entry: Entry
    score: float
    superseded_by: str | None = None
