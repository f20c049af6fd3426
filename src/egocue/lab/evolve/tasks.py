"""What a program is evolved for, and what the two kinds of task share."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol, TypeVar

from egocue.core.errors import ProgramError
from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.lab.evolve.outcomes import Outcome, Side
from egocue.lab.history_cache import cached_home, rebuilt_home
from egocue.memory_graph.program.choice import Program
from egocue.memory_graph.program.confined import ConfinedProgram
from egocue.memory_graph.program.construction import BUILDING
from egocue.models.reranker import Reranker
from egocue.models.suite import Models
from egocue.runtime.assistant import Assistant

T = TypeVar("T")

GRACE_SECONDS, ENTRY_SECONDS = 30.0, 0.1


class Task(Protocol):
    """It holds the labels, and runs in egocue's own process. A program is given only queries and tools."""

    measure: str
    function: str
    """The function of the shipped program that it exercises."""
    digest: str

    def evaluate(self, program: Program, side: Side, progress: Progress) -> list[Outcome]: ...

    def rerun(self, program: ConfinedProgram, example: str, trace: list[str]) -> Outcome:
        """One example of the training side. What the program does for it is added to the trace."""

    def seconds(self, program: ConfinedProgram) -> Iterator[float]:
        """What each of a sample of training queries takes, with nothing remembered from earlier ones."""


def thirds(groups: Sequence[T]) -> dict[Side, Sequence[T]]:
    """In order: three fifths to evolve on, one to select on and one to test on. It takes three groups or more."""
    fifth = max(1, round(len(groups) / 5))
    return {"train": groups[: -2 * fifth], "select": groups[-2 * fifth : -fifth], "test": groups[-fifth:]}


class _RememberingReranker(Reranker):
    def __init__(self, reranker: Reranker, known: dict[tuple[str, str], float]) -> None:
        self._reranker, self._known = reranker, known

    def relevance(self, question: str, passages: Sequence[str]) -> list[float]:
        new = [passage for passage in dict.fromkeys(passages) if (question, passage) not in self._known]
        self._known.update(zip(((question, p) for p in new), self._reranker.relevance(question, new), strict=True))
        return [self._known[question, passage] for passage in passages]


class _RememberingModels(Models):
    """Most versions rerank the same pairs, and that is most of their cost."""

    known: dict[tuple[str, str], float]

    @property
    def reranker(self) -> Reranker:
        return _RememberingReranker(super().reranker, self.known)


class Bench:
    """The models and homes of one run."""

    def __init__(self, settings: Settings, scratch: Path, progress: Progress) -> None:
        self.settings, self.scratch, self.progress = settings, scratch, progress
        self.models, self.quick_models = Models(settings.models), _RememberingModels(settings.models)
        self.quick_models.known = {}
        self._homes: dict[tuple[Path, bool], Path] = {}

    def home(self, history: Path, program: Program, *, for_video: bool = False) -> Path:
        """It holds the history, with the program's keys."""
        shared = self.settings, self.models
        if (history, for_video) not in self._homes:
            self._homes[history, for_video] = cached_home(history, *shared, self.progress, for_video=for_video)
        return rebuilt_home(self._homes[history, for_video], program, self.scratch, *shared, self._impatient())

    def _impatient(self) -> Progress:
        """Each call of `construct` has its limit, but there are thousands."""
        began, entries = time.monotonic(), 0

        def progress(task: str, done: int, total: int) -> None:
            nonlocal entries
            entries = max(entries, done) if task == BUILDING else entries
            if time.monotonic() - began > GRACE_SECONDS + ENTRY_SECONDS * entries:
                raise ProgramError(f"building its keys takes over {1000 * ENTRY_SECONDS:g} ms an entry")
            self.progress(task, done, total)

        return progress

    def assistant(self, history: Path, program: Program, *, timed: bool = False) -> Assistant:
        home, models = self.home(history, program), self.models if timed else self.quick_models
        return Assistant(home, settings=self.settings, models=models, program=program, overlay=True)
