"""From labelled cases to a gate's policy file, and how it does beside the rules."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

import torch

from egocue.core import policy_files
from egocue.core.errors import InputError
from egocue.core.memories import short_id
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab.evaluation import Workers
from egocue.lab.rl import grpo, supervised
from egocue.lab.rl.measures import Always, Measures, Play, by_policy, by_rules, measure
from egocue.lab.rl.network import Batch, Network
from egocue.lab.rl.reward import WORTH
from egocue.lab.rl.rollouts import Rollouts, spread
from egocue.lab.rl.runs import Run
from egocue.lab.rl.splits import Split
from egocue.lab.rl.tasks import Task, prepare
from egocue.lab.rl.tuning import thresholds, tune
from egocue.models.suite import Models
from egocue.policies.learnt.policy import OnnxPolicy, load_policy, policy_path

WATCHED = 200
"""So many test cases at most are played for the curves."""


@dataclass(frozen=True, slots=True)
class Trained:
    gates: dict[str, Measures]
    """On the test side, or else on the training cases."""
    tuned: dict[str, float]
    tied_groups: float | None


class GateTrainer:
    """It starts from the policy that the settings name. The test side changes no weight and picks no checkpoint."""

    def __init__(self, split: Split, settings: Settings, progress: Progress = silent, ray: str | None = None) -> None:
        self._settings, self._progress, self._ray = settings, progress, ray
        self._models, path = Models(settings.models), policy_path(settings.policy.use)
        self._start = load_policy(path, self._models) if path else None
        self.train_side = prepare(split.train, settings, progress, workers=Workers(ray=ray))
        self.test_side = prepare(split.test, settings, progress, workers=Workers(ray=ray))
        self._rollouts = Rollouts(self.train_side, settings)

    def train(self, out: Path, recipe: grpo.Recipe, *, restart: bool = False) -> tuple[OnnxPolicy, float | None]:
        """Writes the policy, and gives it with the share of groups that tied."""
        torch.set_num_threads(1)  # The network is tiny, and its sums then come out the same on any number of cores.
        run, network, tied = Run.beside(out), Network(recipe.seed, self._start), None
        setup = {
            "recipe": asdict(recipe),
            "reward": WORTH,
            "start": hashlib.sha256(self._start.content).hexdigest()[:16] if self._start else policy_files.RULES,
            "cases": short_id("c", [(task.key, task.label) for task in self.train_side]),
        }
        with run.opened(setup, restart=restart), closing(self._rollouts) as rollouts:
            if not (shown := rollouts.demonstrate_all(self._progress)):
                raise InputError("No training case brings up a memory, so the gate has nothing to decide on.")
            network.meet(Batch.of([offer for offer, _ in shown]))
            if recipe.method == "supervised":
                supervised.imitate(network, shown, recipe.anchor)
            else:
                with spread(rollouts, self._settings, self._ray) as sample:
                    tied = grpo.train(network, sample, len(self.train_side), recipe, run, self._progress, self._watch)
            content = network.exported(setup | {"text_encoder": self._models.export("text_encoder").fingerprint})
            policy_files.save(content, out)
        return OnnxPolicy(content), tied

    def baselines(self) -> tuple[dict[str, Play], dict[str, float]]:
        """The gates to compare with, and the thresholds of the tuned rules."""
        settings, tuned = self._settings, tune(self.train_side, self._settings, self._progress)
        gates = {
            "always waits": by_policy(Always(speaks=False), settings),
            "always speaks": by_policy(Always(speaks=True), settings),
            "rules": by_rules(settings),
            "tuned rules": by_rules(tuned),
        }
        return gates | ({"warm start": by_policy(self._start, settings)} if self._start else {}), thresholds(tuned)

    def _watch(self, network: Network) -> dict[str, float | None]:
        if not (taped := [task for task in self.test_side if task.tape]):
            return {}
        found = measure(_some(taped), by_policy(OnnxPolicy(network.exported()), self._settings))
        return {"test/reward": found.reward, "test/strict": found.strict, "test/quiet": found.quiet}


def train_gate(
    split: Split,
    out: Path,
    settings: Settings,
    recipe: grpo.Recipe,
    progress: Progress = silent,
    *,
    ray: str | None = None,
    restart: bool = False,
) -> Trained:
    policy_files.check_replaceable(out)
    trainer = GateTrainer(split, settings, progress, ray)
    policy, tied = trainer.train(out, recipe, restart=restart)
    gates, tuned = trainer.baselines()
    tasks, gates = trainer.test_side or trainer.train_side, gates | {"trained": by_policy(policy, settings)}
    measured = {name: measure(tasks, playing, progress, f"Testing: {name}") for name, playing in gates.items()}
    return Trained(measured, tuned, tied)


def _some(tasks: Sequence[Task]) -> Sequence[Task]:
    return tasks[:: (len(tasks) - 1) // WATCHED + 1]
