"""Trains the gate by a group-relative policy gradient: each case is played several times, and the better ways gain."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
import torch

from egocue.core.progress import Progress
from egocue.lab.rl.network import Batch, Network
from egocue.lab.rl.rollouts import Groups, Sampler
from egocue.lab.rl.runs import Run

log = logging.getLogger(__name__)

CHECKPOINTS = 10


@dataclass(frozen=True, slots=True)
class Recipe:
    seed: int = 0
    method: Literal["grpo", "supervised"] = "grpo"
    steps: int = 300
    cases: int = 64
    """In each step."""
    group: int = 8
    rate: float = 0.02
    entropy: float = 0.01
    """The reward for staying undecided, without which a group's episodes soon all tie."""
    anchor: float = 4.0
    """The cost of drifting from the warm start, shared among the training cases: the fewer, the less it moves."""


def train(
    network: Network,
    sample: Sampler,
    cases: int,
    recipe: Recipe,
    run: Run,
    progress: Progress,
    tested: Callable[[Network], dict[str, float | None]] = lambda network: {},
) -> float | None:
    """Returns the share of groups that tied, if any step was left to do. What is `tested` is only drawn."""
    optimiser, ties = torch.optim.Adam(network.parameters(), recipe.rate), []
    if done := run.restore(network, optimiser):
        log.info("Resuming: %s of %s steps are done already.", done, recipe.steps)
    with run.curves(done + 1) as curves:
        for step in range(done + 1, recipe.steps + 1):
            drawn = np.random.default_rng([recipe.seed, step]).permutation(cases)[: recipe.cases].tolist()
            groups = sample(network.exported(), drawn, recipe.group, [recipe.seed, step])
            gain, entropy = objective(network, groups)
            loss = -gain - recipe.entropy * entropy + recipe.anchor / cases * network.drift()
            optimiser.param_groups[0]["lr"] = recipe.rate * (1 - (step - 1) / recipe.steps)
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimiser.step()

            ties.append(tied_share([[episode.reward for episode in group] for group in groups]))
            earned = fmean(episode.reward for group in groups for episode in group)
            curves.add(step, {"train/reward": earned, "train/tied_groups": ties[-1], "train/entropy": entropy.item()})
            if step * CHECKPOINTS // recipe.steps > (step - 1) * CHECKPOINTS // recipe.steps:
                curves.add(step, tested(network))
                run.save(step, network, optimiser)
            progress("Training", step, recipe.steps)
    return fmean(ties) if ties else None


def objective(network: Network, groups: Groups) -> tuple[torch.Tensor, torch.Tensor]:
    """The policy gradient's surrogate and the entropy, each for an average episode.

    An episode's advantage is its reward less its group's mean. It is not divided by the group's spread, which would
    weigh a small cost like a large one. Each batch is used once, so there is no ratio to clip.
    """
    choices = [
        (offer, action, episode.reward - mean)
        for group in groups
        for mean in [fmean(episode.reward for episode in group)]
        for episode in group
        for offer, action in episode.choices
    ]
    if not choices:
        return torch.zeros(()), torch.zeros(())
    offers, actions, advantages = zip(*choices, strict=True)
    log_chances, episodes = network(Batch.of(offers)), sum(map(len, groups))
    chosen = log_chances[range(len(actions)), actions]
    return chosen @ torch.tensor(advantages) / episodes, -(log_chances.exp() * log_chances).sum() / episodes


def tied_share(rewards: Sequence[Sequence[float]]) -> float:
    """A group whose rewards all tie teaches nothing."""
    return fmean(len(set(group)) == 1 for group in rewards)
