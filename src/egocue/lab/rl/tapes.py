"""Records what perception and retrieval offer in a case, and plays that back through `Assistant.step`."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from egocue.core.decisions import SPEAK, Candidate, Hint, Verdict
from egocue.core.events import Event, Observation, Tick
from egocue.core.policy_files import RULES
from egocue.core.settings import Settings, StageSettings
from egocue.lab.player import Job, Player
from egocue.lab.systems.parts import NoController, NoRetriever, Stages
from egocue.memory_graph.intents.state import ONE_TIME
from egocue.perception.narrations import is_narration, read_narration
from egocue.policies.filter import firm_objection
from egocue.policies.intents.controller import Findings
from egocue.policies.learnt.features import perceived
from egocue.policies.protocols import Context, Filter, Gate
from egocue.policies.retriever import GraphRetriever
from egocue.policies.wording import ClauseWording
from egocue.runtime import drivers
from egocue.runtime.assistant import Assistant
from egocue.store.store import Store


@dataclass(frozen=True, slots=True)
class Step:
    t: float
    candidates: list[Candidate]
    words: dict[str, str]
    """How each would be worded, by note id."""


@dataclass(frozen=True, slots=True)
class Tape:
    """The steps that had a candidate, when nothing was spoken."""

    steps: list[Step]
    is_faithful: bool
    """If not, a hint would do more to later steps than close its own reminder, and the case must be played live."""


def record(player: Player, job: Job) -> Tape:
    recorder = _Recorder(job)
    seconds = player.play(job, Stages(GraphRetriever(hunches=True), recorder)).seconds
    only_shows = not is_narration(job.source) or all(isinstance(e, Observation) for _, e in read_narration(job.source))
    comes_again = seconds - recorder.first_recurring >= ONE_TIME.total_seconds()
    return Tape(recorder.steps, only_shows and not (recorder.has_effects or comes_again))


def replay(
    tape: Tape, job: Job, settings: Settings, filter: Filter, gate: Gate, speak: Callable[[Hint], object]
) -> None:
    deck = _Deck()
    settings = settings.with_policy(RULES).model_copy(update={"stages": StageSettings()})
    stages = {"retriever": NoRetriever(), "controller": deck, "filter": filter, "gate": gate, "wording": deck}
    with Assistant(Path(_empty_home().name), settings=settings, overlay=True, **stages) as assistant:  # type: ignore[arg-type]
        moments = (drivers.moment_of(step.t, Tick()) for step in tape.steps if deck.cue(step))
        for _ in drivers.drive(assistant.step, moments, job.start, speak):
            pass


class _Recorder:
    """A filter that notes every candidate, and lets none through."""

    def __init__(self, job: Job) -> None:
        self.steps: list[Step] = []
        self.has_effects, self.first_recurring = False, float("inf")
        self._start, self._wording = job.start, ClauseWording()
        self._context: Context | None = None

    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        if not firm_objection(candidate, context):
            t = (context.now - self._start).total_seconds()
            if context is not self._context:
                self._context = context
                self.steps.append(Step(t, [], {}))
            features = perceived(candidate, context) if candidate.sightings else ()
            self.steps[-1].candidates.append(
                replace(candidate, path=(), sightings=candidate.sightings[-1:], perceived=features)
            )
            self.steps[-1].words[candidate.note.id] = self._wording.word(candidate, context)
            self._note_effects(candidate, context, t)
        return Verdict(candidate, False, "it was only recorded")

    def _note_effects(self, candidate: Candidate, context: Context, t: float) -> None:
        self.has_effects |= len(self.steps) == 1 and bool(context.log.all())
        if occasion := candidate.occasion:
            standing = context.memory.book.standing(context.now)
            condition = standing[candidate.note.id].condition
            is_awaited = any(sign.after == candidate.note.id for s in standing.values() for sign in s.condition.signs)
            has_more_times = len(condition.clocks) > 1 or (condition.recurs and not condition.signs)
            self.has_effects |= is_awaited or has_more_times or occasion.action != SPEAK
            self.first_recurring = min(self.first_recurring, t) if condition.recurs else self.first_recurring


class _Deck(NoController):
    """The controller and the wording of a replay. A reminder that has been delivered is offered no more."""

    def __init__(self) -> None:
        self._delivered: set[str] = set()
        self._offered: Sequence[Candidate] = ()
        self._words: dict[str, str] = {}

    def cue(self, step: Step) -> bool:
        """Whether the step still offers anything."""
        self._offered, self._words = [c for c in step.candidates if c.note.id not in self._delivered], step.words
        return bool(self._offered)

    def consider(self, event: Event, context: Context) -> Findings:
        return Findings(list(self._offered), [])

    def settle(self, hint: Hint, context: Context) -> None:
        self._delivered.add(hint.memory)

    def word(self, candidate: Candidate, context: Context) -> str:
        return self._words[candidate.note.id]


@cache
def _empty_home() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    Store(Path(folder.name)).close()
    return folder
