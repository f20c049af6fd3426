"""From labelled cases to a gate's policy file, and how it does beside the rules."""

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import torch

from egocue.core import policy_files
from egocue.core.errors import InputError
from egocue.core.memories import short_id
from egocue.core.progress import Progress, silent
from egocue.core.settings import Settings
from egocue.lab.evaluation import Workers
from egocue.lab.rl import grpo, supervised
from egocue.lab.rl.measures import Always, Measures, Play, by_policy, measure
from egocue.lab.rl.network import Batch, Network
from egocue.lab.rl.reward import WORTH
from egocue.lab.rl.rollouts import Rollouts, sampler
from egocue.lab.rl.runs import Run
from egocue.lab.rl.splits import Split
from egocue.lab.rl.tasks import Task, prepare
from egocue.lab.rl.tuning import Rules, tune
from egocue.models.suite import Models
from egocue.policies.learnt.policy import OnnxPolicy, load_policy, policy_path

Method = Literal["grpo", "supervised"]

WATCHED = 200
"""So many test cases at most are played for the curves."""


@dataclass(frozen=True, slots=True)
class Trained:
    gates: dict[str, Measures]
    """On the test side, or else on the training cases."""
    tuned: dict[str, float]
    tied_groups: float | None


def train_gate(
    split: Split,
    out: Path,
    settings: Settings,
    recipe: grpo.Recipe,
    progress: Progress = silent,
    *,
    method: Method = "grpo",
    workers: Workers = Workers(),
    restart: bool = False,
) -> Trained:
    """It starts from the policy that the settings name. The test side changes no weight and picks no checkpoint."""
    torch.set_num_threads(1)  # The network is tiny, and its sums then come out the same on any number of cores.
    run, models = Run.beside(out), Models(settings.models)
    start = load_policy(path, models) if (path := policy_path(settings.policy.use)) else None
    train, test = (prepare(side, settings, progress, workers=workers) for side in (split.train, split.test))
    setup = {
        "method": method,
        "recipe": asdict(recipe),
        "reward": WORTH,
        "start": hashlib.sha256(start.content).hexdigest()[:16] if start else policy_files.RULES,
        "cases": short_id("c", [(task.key, task.label) for task in train]),
    }
    with run.opened(setup, restart=restart):
        network, tied = Network(recipe.seed, start), None
        with closing(Rollouts(train, settings)) as rollouts:
            shown = []
            for case in range(len(train)):
                shown += rollouts.demonstrate(case).choices
                progress("Playing the cases", case + 1, len(train))
        if not shown:
            raise InputError("No training case brings up a memory, so the gate has nothing to decide on.")
        network.meet(Batch.of([offer for offer, _ in shown]))
        if method == "supervised":
            supervised.fit(network, shown)
        else:
            with sampler(train, settings, workers.ray) as sample:
                tied = grpo.train(
                    network, sample, len(train), recipe, run, progress, lambda: _watch(network, test, settings)
                )
        content = network.exported(setup | {"text_encoder": models.export("text_encoder").fingerprint})
        policy_files.save(content, out)
    tuned = tune(train, settings, progress)
    gates: dict[str, Play] = {
        "never speaks": by_policy(Always(speaks=False), settings),
        "always speaks": by_policy(Always(speaks=True), settings),
        "rules": Rules(settings).playing,
        "tuned rules": tuned.playing,
        **({"warm start": by_policy(start, settings)} if start else {}),
        "trained": by_policy(OnnxPolicy(content), settings),
    }
    measured = {name: measure(test or train, playing, progress, f"Playing {name}") for name, playing in gates.items()}
    return Trained(measured, tuned.values, tied)


def _watch(network: Network, test: Sequence[Task], settings: Settings) -> dict[str, float | None]:
    if not (watched := [task for task in test if task.tape]):
        return {}
    found = measure(watched[:: -(len(watched) // -WATCHED)], by_policy(OnnxPolicy(network.exported()), settings))
    return {"test/reward": found.reward, "test/strict": found.strict, "test/quiet": found.quiet}
