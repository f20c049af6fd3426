"""A child in the making. It is all that an evolver is given, and holds nothing but the training side."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal, Protocol

from egocue.core.errors import ProgramError
from egocue.lab.evolve.outcomes import Cause, Marks, Outcome
from egocue.lab.evolve.transformations import is_assembled
from egocue.lab.evolve.tree import Step
from egocue.memory_graph.program.confined import ConfinedProgram


class Evolver(Protocol):
    name: str
    writes_code: bool
    """Of its own, which takes a sandbox."""
    most_steps: int

    def expand(self, draft: "Draft") -> None:
        """Calls `edit` and `debug` as it sees fit, and then `terminate`."""


class OutOfStepsError(Exception):
    """The draft then counts as it stands."""


@dataclass(frozen=True, slots=True)
class Lesson:
    """What came of one earlier version, anywhere in the tree."""

    changes: tuple[str, ...]
    gain: float | None
    """In points over its parent. None if it failed."""
    failure: str | None
    is_ancestor: bool
    digest: str


@dataclass(frozen=True, slots=True)
class Brief:
    measure: str
    function: str
    query_ms: float
    """The limit."""
    source: str
    marks: Marks
    assessment: dict[Cause, float]
    failures: Sequence[Outcome]
    lessons: Sequence[Lesson]
    seed: str


@dataclass(frozen=True, slots=True)
class Trial:
    """One example, run on the draft as it stands. There is no outcome if the program failed."""

    outcome: Outcome | None
    trace: tuple[str, ...]


def confined(source: str) -> ConfinedProgram:
    return ConfinedProgram(source, trusted=is_assembled(source))


class Draft:
    def __init__(
        self, brief: Brief, rerun: Callable[[ConfinedProgram, str, list[str]], Outcome], most_steps: int
    ) -> None:
        self.brief, self.source, self._rerun, self._most_steps = brief, brief.source, rerun, most_steps
        self.steps: list[Step] = []
        self.changes: tuple[str, ...] = ()
        self.tokens = 0

    @property
    def steps_left(self) -> int:
        return self._most_steps - len(self.steps)

    def edit(self, source: str, changes: Sequence[str], why: str = "") -> None:
        """EDIT. The `changes` are all that now sets it apart from its parent."""
        self._take("EDIT", why or "; ".join(changes))
        self.source, self.changes = source, tuple(changes)

    def debug(self, example: str) -> Trial:
        """DEBUG: runs one of the parent's failing examples, with every stage and tool traced."""
        self._take("DEBUG", example)
        outcome, trace = None, list[str]()
        if all(failure.id != example for failure in self.brief.failures):
            trace.append(f"There is no failing example {example!r}.")
        else:
            try:
                with closing(confined(self.source)) as program:
                    outcome = self._rerun(program, example, trace)
                trace += [*outcome.account.splitlines(), f"Score: {outcome.score:.0%}"]
            except ProgramError as error:
                trace.append(f"The program failed: {error}")
        self.steps[-1] = Step(action="DEBUG", note=example, trace=tuple(trace))
        return Trial(outcome, tuple(trace))

    def terminate(self, why: str) -> None:
        """TERMINATE. It is always allowed."""
        self.steps.append(Step(action="TERMINATE", note=why))

    def _take(self, action: Literal["EDIT", "DEBUG"], note: str) -> None:
        if self.steps_left <= 0:
            raise OutOfStepsError
        self.steps.append(Step(action=action, note=note))
