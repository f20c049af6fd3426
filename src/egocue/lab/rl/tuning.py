"""The rules with their thresholds tuned to the training cases, which is what a learnt gate has to beat."""

from collections.abc import Sequence

from egocue.core.decisions import Candidate
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab.rl.measures import by_rules
from egocue.lab.rl.reward import reward
from egocue.lab.rl.tasks import Task
from egocue.policies.filter import doubt

CHOICES = {
    # Below 0.45, the rules take up the hunches that a learnt gate is offered.
    "min_score": (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.93, 1.0),
    "min_confidence": (0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.9, 0.95),
    "ever_present": (0.01, 0.02, 0.035, 0.05, 0.08, 0.12, 0.2, 1.0),
    "looseness_cost": (0.0, 0.5, 1.0, 1.5, 2.5, 3.5, 5.0),
    "gap_seconds": (0.0, 8.0, 20.0, 60.0, 120.0),
}


def tune(tasks: Sequence[Task], settings: Settings, progress: Progress = silent) -> Settings:
    """Changes one threshold at a time for the highest reward, until no change helps.

    It does so from the rules as they are and from a lax start, as hunches take two changes to get through.
    """
    rewards = _Rewards([task for task in tasks if task.tape] or tasks)
    starts = [settings, _changed(settings, {"min_score": 0.2, "looseness_cost": 0.5})]
    return max((_climb(start, rewards, progress) for start in starts), key=rewards.of)


def thresholds(settings: Settings) -> dict[str, float]:
    return {name: getattr(settings.policy, name) for name in CHOICES}


def _changed(settings: Settings, values: dict[str, float]) -> Settings:
    return settings.changed("policy", **values)


def _climb(best: Settings, rewards: "_Rewards", progress: Progress) -> Settings:
    while True:
        before = best
        for done, (name, values) in enumerate(CHOICES.items()):
            progress("Tuning the rules", done, len(CHOICES))
            best = max([best, *(_changed(best, {name: value}) for value in values)], key=rewards.of)
        if best is before:
            return best


class _Rewards:
    """A case is played again only where the thresholds let other candidates through than before."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._known: dict[object, float] = {}
        self._candidates = {task: _distinct(task) for task in tasks}

    def of(self, settings: Settings) -> float:
        total, policy = 0.0, settings.policy
        for task, candidates in self._candidates.items():
            passed = tuple(at for at, candidate in enumerate(candidates) if not doubt(candidate, policy))
            gap = policy.gap_seconds if len({candidates[at].note.id for at in passed}) > 1 else None
            key = (task, passed, gap) if task.tape else (task, policy)
            if key not in self._known:
                self._known[key] = reward(task.label, by_rules(settings)(task))
            total += self._known[key]
        return total


def _distinct(task: Task) -> list[Candidate]:
    offered = (candidate for step in (task.tape.steps if task.tape else ()) for candidate in step.candidates)
    return list({(c.note.id, c.seen, c.score, c.commonness): c for c in offered}.values())
