"""The stages of a decision. Any object with the right method can stand in for one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Protocol

from egocue.core.actions import Action
from egocue.core.controls import Controls
from egocue.core.decisions import Candidate, Verdict
from egocue.core.events import Observation
from egocue.core.settings import Settings
from egocue.memory_graph.memory import Memory
from egocue.store.hints import HintLog


@dataclass(frozen=True, slots=True)
class Context:
    """What every stage may consult. `now` is the only clock: pass it as `as_of` to the memory."""

    now: datetime
    zone: tzinfo
    settings: Settings
    memory: Memory
    log: HintLog
    observation: Observation | None = None
    """What is being decided on. It is empty where the event showed nothing, as a tick does."""
    actions: Mapping[str, Action] = field(default_factory=dict)
    controls: Controls = field(default_factory=Controls)

    @property
    def local(self) -> datetime:
        return self.now.astimezone(self.zone)


class Retriever(Protocol):
    def retrieve(self, observation: Observation, context: Context) -> Sequence[Candidate]:
        """The memories that may bear on what is in view."""


class Filter(Protocol):
    def judge(self, candidate: Candidate, context: Context) -> Verdict:
        """Whether the candidate applies now, is still true and is worth an interruption."""


class Gate(Protocol):
    def choose(self, candidates: Sequence[Candidate], context: Context) -> Sequence[Verdict]:
        """A verdict for each candidate. The first that passes is spoken; the others are not spent."""


class Wording(Protocol):
    def word(self, candidate: Candidate, context: Context) -> str:
        """One short sentence to the wearer that says nothing beyond the evidence."""
