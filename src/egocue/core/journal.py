"""What people and programs have done towards a task, and where that departs from its procedure."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Literal, Self

from egocue.core import limits
from egocue.core.errors import InputError
from egocue.core.procedures import WEARER, task_key
from egocue.core.text_files import clean_text

Via = Literal["narration", "frames", "speech", "written", "recording"]
Outcome = Literal[
    "shown", "claimed", "begun", "glimpsed", "failed", "stray", "noted", "announced", "stopped", "misapplied"
]
"""Of a step: done with evidence; only said to be; under way; perhaps seen; gone wrong. A stray action is no step."""


@dataclass(frozen=True, slots=True)
class JournalRecord:
    """What an actor writes. Without a `task` it belongs to the run in progress. `step` is an id, if known."""

    action: str = ""
    actor: str = WEARER
    task: str = ""
    observation: str = ""
    result: str = ""
    error: str = ""
    step: str = ""

    def cleaned(self, place: str) -> Self:
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        texts = {
            name: " ".join(clean_text(text, f"{place}, {name}", limits.QUERY_CHARS).split())
            if str(text).strip()
            else ""
            for name, text in given.items()
        }
        if not any(texts[name] for name in ("action", "observation", "result", "error", "step")):
            raise InputError(f"{place}: give an action, an observation, a result or an error")
        return replace(self, **texts | {"actor": actor_name(texts["actor"])})

    @property
    def text(self) -> str:
        details = (("saw", self.observation), ("result", self.result), ("error", self.error))
        told = [self.action or self.step, *(f"{name}: {words}" for name, words in details if words)]
        return f"{self.actor}: {'; '.join(filter(None, told))}"


@dataclass(frozen=True, slots=True)
class Line:
    """A record in the journal, with what the models made of it. A run's state follows from its lines alone."""

    id: str
    run: str
    time: datetime
    record: JournalRecord
    via: Via
    outcome: Outcome
    step: str = ""
    entry: str | None = None
    denies: tuple[str, ...] = ()
    """The steps whose proof it contradicts."""
    meets: tuple[str, ...] = ()
    """The procedure's conditions that it shows to hold."""
    after_gap: bool = False
    """The camera was not watching for a while before it, or saw something that it could not make out."""
    is_telling: bool = False
    """It alone shows which procedure this is."""

    @property
    def actor(self) -> str:
        return self.record.actor

    @property
    def is_watched(self) -> bool:
        return self.via in ("narration", "frames")


@dataclass(frozen=True, slots=True)
class Divergence:
    """Where a record departs from the goal, the plan or the known facts, and what puts it right."""

    kind: Literal["goal", "plan", "facts"]
    problem: str
    correction: str
    actors: tuple[str, ...]
    """All whom it affects."""
    steps: tuple[str, ...] = ()
    """Those that have to be done, or proved, to settle it."""
    cause: Literal["skipped", "unseen", "unproved", "other"] = "other"


def actor_name(name: str) -> str:
    return WEARER if task_key(name) in ("", WEARER, "the wearer", "me", "i") else name


def is_same_actor(one: str, other: str) -> bool:
    return task_key(one) == task_key(other)
