"""How a task goes: a prerequisite graph of steps, and its versions."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from egocue.core import limits
from egocue.core.errors import InputError

WEARER = "wearer"
FIRM = 0.8
"""A learnt prerequisite with less confidence is only the usual order, and gives no warning."""

Origin = Literal["added", "learnt", "rollback"]


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    text: str
    needs: tuple[str, ...] = ()
    actor: str = ""
    """Who does it. Empty for the wearer, or whoever helps them."""
    proof: str = ""
    """What shows that it is done."""
    optional: bool = False

    @property
    def owner(self) -> str:
        return self.actor or WEARER


@dataclass(frozen=True, slots=True)
class Caution:
    """A procedure's warning. It is given as its step begins, or the procedure does, if `when` has been seen to hold."""

    text: str
    step: str = ""
    when: str = ""
    runs: int = 0
    """Those in which this went wrong, if it was learnt."""


@dataclass(frozen=True, slots=True)
class Support:
    """The evidence for a learnt prerequisite: it came first in so many `runs`, `of` those that could tell."""

    need: str
    step: str
    runs: int
    of: int
    confidence: float


@dataclass(frozen=True)
class Procedure:
    """A prerequisite that has no `support` was stated by the author."""

    name: str
    steps: tuple[Step, ...]
    when: str = ""
    unless: tuple[str, ...] = ()
    warnings: tuple[Caution, ...] = ()
    support: tuple[Support, ...] = ()

    @property
    def key(self) -> str:
        return task_key(self.name)

    @cached_property
    def by_id(self) -> dict[str, Step]:
        return {step.id: step for step in self.steps}

    @cached_property
    def supports(self) -> dict[tuple[str, str], Support]:
        return {(support.need, support.step): support for support in self.support}

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(need, step.id) for step in self.steps for need in step.needs]

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys([*self.unless, *(warning.when for warning in self.warnings if warning.when)]))

    @property
    def texts(self) -> list[str]:
        return [*(step.text for step in self.steps), *(warning.text for warning in self.warnings), *self.conditions]

    @cached_property
    def in_order(self) -> tuple[Step, ...]:
        """As listed, but with no step before one that it needs."""
        ordered, places = list[Step](), {step.id: place for place, step in enumerate(self.steps)}
        sorter, ready = TopologicalSorter({step.id: step.needs for step in self.steps}), list[str]()
        sorter.prepare()
        while ready := sorted([*ready, *sorter.get_ready()], key=places.__getitem__):
            ordered.append(self.by_id[ready.pop(0)])
            sorter.done(ordered[-1].id)
        return tuple(ordered)

    def is_firm(self, need: str, step: str) -> bool:
        return (need, step) not in self.supports or self.supports[need, step].confidence >= FIRM

    def missing(self, step_id: str, done: Collection[str]) -> list[Step]:
        """What should have been done before this step, and has not, in order."""
        found, visited, open_ends = set[str](), {step_id}, [self.by_id[step_id]]
        while open_ends:
            step = open_ends.pop()
            for need in (self.by_id[key] for key in step.needs if key not in done and self.is_firm(key, step.id)):
                # An author's optional step may be left out, though what it needs may not.
                if (need.id, step.id) in self.supports or not need.optional or self.by_id[step_id].optional:
                    found.add(need.id)
                if need.id not in visited:
                    visited.add(need.id)
                    open_ends.append(need)
        return [step for step in self.in_order if step.id in found] if found else []

    def resting_on(self, step_id: str) -> Iterator[Step]:
        """The steps that need this one, directly or not."""
        reached = {step_id}
        for step in self.in_order:
            if any(need in reached and self.is_firm(need, step.id) for need in step.needs):
                reached.add(step.id)
                yield step

    def validate(self, place: str) -> None:
        if not 0 < len(self.steps) <= limits.PROCEDURE_STEPS:
            raise InputError(f"{place}: a procedure has 1 to {limits.PROCEDURE_STEPS} steps, not {len(self.steps):,}")
        if max(len(self.warnings), len(self.unless)) > limits.PROCEDURE_STEPS:
            raise InputError(f"{place}: more warnings or exclusions than the limit of {limits.PROCEDURE_STEPS}")
        for key in (key for key, uses in Counter(step.id for step in self.steps).items() if uses > 1):
            twins = " and ".join(f'"{step.text}"' for step in self.steps if step.id == key)
            raise InputError(f"{place}: duplicate id {key!r}, in the steps {twins}")
        if unknown := [f"{step!r} needs {need!r}" for need, step in self.edges if need not in self.by_id]:
            raise InputError(f"{place}: unknown prerequisite: the step {', and '.join(unknown)}, which is no step's id")
        for warning in (warning for warning in self.warnings if warning.step and warning.step not in self.by_id):
            raise InputError(f'{place}: the warning "{warning.text}" is for {warning.step!r}, which is no step\'s id')
        try:
            _ = self.in_order
        except CycleError as error:
            circle = " needs ".join(map(repr, reversed(error.args[1])))
            raise InputError(f"{place}: the prerequisites form a cycle: {circle}") from None


@dataclass(frozen=True, slots=True)
class Check:
    name: Literal["safety", "state", "causality", "repeatability"]
    passed: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Version:
    """One state of a procedure. The last that was accepted is the one that is followed."""

    procedure: Procedure
    number: int
    time: datetime
    origin: Origin
    entry: str
    """The entry that holds its text, and that its hints cite."""
    checks: tuple[Check, ...] = ()
    note: str = ""

    @property
    def accepted(self) -> bool:
        return all(check.passed for check in self.checks)


def task_key(name: str) -> str:
    return " ".join(name.casefold().split())
