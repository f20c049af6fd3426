"""The rules with their thresholds tuned to the training cases, which is what a learnt gate has to beat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from egocue.core.decisions import Candidate
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab.rl.measures import Play
from egocue.lab.rl.reward import reward
from egocue.lab.rl.tasks import Task, play
from egocue.policies.filter import RuleFilter, Thresholds
from egocue.policies.gate import LogGate

CHOICES = {
    # Below 0.45, the rules take up the hunches that a learnt gate is offered.
    "min_score": (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.93, 1.0),
    "min_confidence": (0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.9, 0.95),
    "ever_present": (0.01, 0.02, 0.035, 0.05, 0.08, 0.12, 0.2, 1.0),
    "looseness_cost": (0.0, 0.5, 1.0, 1.5, 2.5, 3.5, 5.0),
    "gap_seconds": (0.0, 8.0, 20.0, 60.0, 120.0),
}


@dataclass(frozen=True, slots=True)
class Rules:
    settings: Settings
    thresholds: Thresholds = Thresholds()  # noqa: RUF009 (it is frozen)

    @property
    def values(self) -> dict[str, float]:
        return {name: getattr(self.thresholds, name, getattr(self.settings.policy, name, 0.0)) for name in CHOICES}

    def changed(self, name: str, value: float) -> "Rules":
        change: dict[str, Any] = {name: value}
        if hasattr(self.thresholds, name):
            return replace(self, thresholds=replace(self.thresholds, **change))
        policy = self.settings.policy.model_copy(update=change)
        return replace(self, settings=self.settings.model_copy(update={"policy": policy}))

    @property
    def playing(self) -> Play:
        return lambda task: play(task, self.settings, RuleFilter(self.thresholds), LogGate())


def tune(tasks: Sequence[Task], settings: Settings, progress: Progress = silent) -> Rules:
    """Changes one threshold at a time for the highest reward, until no change helps.

    It does so from the rules as they are and from a lax start, as hunches take two changes to get through.
    """
    rewards = _Rewards([task for task in tasks if task.tape] or tasks)
    starts = [Rules(settings), Rules(settings).changed("min_score", 0.2).changed("looseness_cost", 0.5)]
    return max((_climb(start, rewards, progress) for start in starts), key=rewards.of)


def _climb(best: Rules, rewards: "_Rewards", progress: Progress) -> Rules:
    while True:
        before = best
        for done, (name, values) in enumerate(CHOICES.items()):
            progress("Tuning the rules", done, len(CHOICES))
            best = max([best, *(best.changed(name, value) for value in values)], key=rewards.of)
        if best is before:
            return best


class _Rewards:
    """A case is played again only where the thresholds let other candidates through than before."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._known: dict[object, float] = {}
        self._candidates = {task: _distinct(task) for task in tasks}

    def of(self, rules: Rules) -> float:
        total, policy, doubt = 0.0, rules.settings.policy, RuleFilter(rules.thresholds).doubt
        for task, candidates in self._candidates.items():
            passed = tuple(at for at, candidate in enumerate(candidates) if not doubt(candidate, policy.min_score))
            gap = policy.gap_seconds if len({candidates[at].note.id for at in passed}) > 1 else None
            key = (task, passed, gap) if task.tape else (task, *rules.values.values())
            if key not in self._known:
                self._known[key] = reward(task.label, rules.playing(task))
            total += self._known[key]
        return total


def _distinct(task: Task) -> list[Candidate]:
    offered = (candidate for step in (task.tape.steps if task.tape else ()) for candidate in step.candidates)
    return list({(c.note.id, c.seen, c.score, c.commonness): c for c in offered}.values())
