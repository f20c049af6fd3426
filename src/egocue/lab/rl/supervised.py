"""Fits the gate's network to given choices: a teacher's, to compare RL with, or those that feedback calls for."""

from collections.abc import Sequence

import torch

from egocue.lab.rl.network import Batch, Network
from egocue.lab.rl.reward import WORTH
from egocue.policies.learnt.gate import WAIT, Offer


def imitate(network: Network, choices: Sequence[tuple[Offer, int]], anchor: float) -> None:
    """A choice weighs what the wrong one would cost, so that the fit strikes the balance that the reward does."""
    fit(network, choices, [-WORTH["unwanted"] if action == WAIT else WORTH["hit"] for _, action in choices], anchor)


def fit(network: Network, choices: Sequence[tuple[Offer, int]], weights: Sequence[float], anchor: float) -> None:
    """`anchor` is the cost of drifting from the warm start, against the summed log-likelihood."""
    offers, actions = zip(*choices, strict=True)
    batch, shares = Batch.of(offers), torch.tensor(weights)
    network.meet(batch)
    optimiser = torch.optim.LBFGS(network.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total: torch.Tensor = anchor * network.drift() - network(batch)[range(len(actions)), actions] @ shares
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
