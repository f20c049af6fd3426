"""Plays a gate over tasks, and counts what came of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab.results import Prediction
from egocue.lab.rl.reward import marks, reward
from egocue.lab.rl.tasks import Task, play
from egocue.lab.scoring import PASSED, outcome
from egocue.policies.filter import RuleFilter
from egocue.policies.gate import LogGate
from egocue.policies.learnt import features
from egocue.policies.learnt.gate import WAIT, LearntGate, Offer, Policy

Play = Callable[[Task], list[Prediction]]


@dataclass(frozen=True, slots=True)
class Measures:
    """The mean reward of a case, two percentages, the cases by their outcome, and the hints by their mark."""

    reward: float
    strict: float | None
    quiet: float | None
    outcomes: dict[str, int]
    hints: dict[str, int]

    @property
    def untimely(self) -> int:
        """The cases that had their hint, but failed by an early, a repeated or an extra one."""
        return sum(self.outcomes.get(name, 0) for name in ("early", "repeat", "extra"))


def measure(tasks: Sequence[Task], playing: Play, progress: Progress = silent, task_name: str = "") -> Measures:
    played = []
    for task in tasks:
        played.append((task.label, playing(task)))
        progress(task_name, len(played), len(tasks))

    def percent(due: bool) -> float | None:
        passed = [outcome(label, hints) in PASSED for label, hints in played if bool(label.window) == due]
        return round(100 * fmean(passed), 1) if passed else None

    return Measures(
        round(fmean(reward(*pair) for pair in played), 4),
        percent(due=True),
        percent(due=False),
        dict(Counter(outcome(*pair) for pair in played).most_common()),
        dict(Counter(mark for pair in played for mark in marks(*pair)).most_common()),
    )


def by_rules(settings: Settings) -> Play:
    return lambda task: play(task, settings, RuleFilter(), LogGate())


def by_policy(policy: Policy, settings: Settings) -> Play:
    return lambda task: play(task, settings, gate := LearntGate(policy), gate)


@dataclass(frozen=True, slots=True)
class Always:
    """Speaks whenever it is asked, or never."""

    speaks: bool
    domains = features.DOMAINS

    def act(self, offer: Offer) -> int:
        return 1 if self.speaks else WAIT
