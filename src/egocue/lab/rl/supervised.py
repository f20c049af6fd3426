"""Fits the gate's network to given choices: a teacher's, to compare RL with, or those that feedback calls for."""

from collections.abc import Sequence

import torch

from egocue.lab.rl.network import Batch, Network
from egocue.policies.learnt.gate import Offer

ANCHOR = 4.0
"""The cost of drifting from the warm start, against the summed log-likelihood."""


def fit(network: Network, choices: Sequence[tuple[Offer, int]], weights: Sequence[float] = ()) -> None:
    offers, actions = zip(*choices, strict=True)
    batch, shares = Batch.of(offers), torch.tensor(weights or [1.0] * len(actions))
    network.meet(batch)
    optimiser = torch.optim.LBFGS(network.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total: torch.Tensor = ANCHOR * network.drift() - network(batch)[range(len(actions)), actions] @ shares
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
