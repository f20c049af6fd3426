"""Finds which steps need which, from the orders in which they were done and from their words.

People have habits, so having always come earlier is weak evidence. Each such pair is weighed, and the weakest is
dropped until all that remain are likelier than not.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from egocue.core.memories import Vectors
from egocue.core.procedures import FIRM, Support
from egocue.core.progress import Progress, silent

Pairs = NDArray[np.bool_]
"""True at [a, b] where a comes before b."""

LEAST_RUNS = 2
USUAL, LEAST_SHARE = 0.8, 0.85
"""The shares of the runs in which a required step is done, and in which a prerequisite comes first."""
PRIOR_RUNS = 2
"""In a prerequisite's confidence, the belief in it counts as so many runs."""

# What each sign adds to the log-odds that a step needs an earlier one, which start from those of their words.
WAITING = 0.5
"""Of the log-likelihood by which the later step seems to wait for it. One person's runs are not independent."""
FOLLOWED = 1.5
"""It has come straight after it."""
OTHER_USE, OTHER_NEED = -1.5, -0.5
"""Another step needs the earlier one; the later one needs another."""
SLIP = 0.001
"""The weight of a step that is not ready, beside 1 for one that is."""


@dataclass(frozen=True, slots=True)
class Order:
    """One run: its verified steps as they first came, and those about which it says nothing sure."""

    steps: tuple[str, ...]
    doubtful: frozenset[str] = frozenset()

    def tells(self, need: str, step: str) -> bool | None:
        """Whether the one came before the other, if this run can tell."""
        if step not in self.steps or need in self.doubtful:
            return None
        return need in self.steps[: self.steps.index(step)]


def prerequisites(
    steps: Sequence[str],
    orders: Sequence[Order],
    by_words: Callable[[Sequence[tuple[str, str]]], Vectors],
    stated: Sequence[tuple[str, str]] = (),
    progress: Progress = silent,
) -> list[Support]:
    """Those that the `stated` ones neither imply nor contradict. `by_words` gives log-odds for pairs of steps."""
    place = {step: at for at, step in enumerate(steps)}
    runs = [[place[step] for step in order.steps if step in place] for order in orders]
    first, could_tell, followed = np.zeros((3, len(steps), len(steps)), int)
    # Where a step of nearly every run is lacking, it was skipped or not seen, and neither shows that it is not needed.
    usual = {step for step in steps if sum(step in order.steps for order in orders) >= USUAL * len(orders)}
    for run, order in zip(runs, orders, strict=True):
        silent_on = order.doubtful | usual.difference(order.steps)
        first[np.ix_(run, run)] += np.triu(np.ones((len(run), len(run)), int), 1)
        followed[run[:-1], run[1:]] = 1
        could_tell[np.ix_([at for step, at in place.items() if step not in silent_on], run)] += 1
    given = np.zeros(first.shape, bool)
    for need, step in stated:
        given[place[need], place[step]] = True
    # It takes many runs to excuse an exception.
    is_steady = (first == could_tell) | (first + 1 >= LEAST_SHARE * (could_tell + 2))
    pairs = _without_cycles(given, (first >= LEAST_RUNS) & is_steady, first)
    odds = FOLLOWED * followed
    odds[pairs] += by_words([(steps[a], steps[b]) for a, b in np.argwhere(pairs)])
    pairs, belief = _weighed(pairs, given, runs, odds, progress)
    confidence = (first + PRIOR_RUNS / (1 + np.exp(-belief.clip(-30, 30)))) / (could_tell + PRIOR_RUNS)
    # A firm prerequisite must not hide behind a chain of doubtful ones.
    kept = (_direct(pairs) | _direct(given | (pairs & (confidence.round(3) >= FIRM)))) & ~_closed(given)
    return [
        Support(steps[a], steps[b], int(first[a, b]), int(could_tell[a, b]), round(float(confidence[a, b]), 3))
        for a, b in np.argwhere(kept)
    ]


def _without_cycles(given: Pairs, candidates: Pairs, strength: NDArray[np.int_]) -> Pairs:
    pairs, reach = given.copy(), _closed(given)
    for a, b in sorted(np.argwhere(candidates).tolist(), key=lambda pair: -strength[pair[0], pair[1]]):
        if not reach[b, a]:
            pairs[a, b], own = True, np.eye(len(given), dtype=bool)
            reach |= np.outer(reach[:, a] | own[a], reach[b] | own[b])
    return pairs


def _weighed(
    pairs: Pairs, given: Pairs, runs: Sequence[list[int]], odds: NDArray[np.float64], progress: Progress
) -> tuple[Pairs, NDArray[np.float64]]:
    """The pairs that remain, and the log-odds of each. A pair that is dropped bares those that it implied."""
    total, waits = int(pairs.sum()), dict[tuple[int, int, bytes], float]()
    while True:
        direct, closed, belief = _direct(pairs), _closed(pairs), odds.copy()
        for a, b in np.argwhere(direct & ~given).tolist():
            # It is worked out again only when what b comes after has changed. The rest has little effect.
            if (key := (a, b, closed[:, b].tobytes())) not in waits:
                both = [run for run in runs if a in run and b in run]
                waits[key] = _likelihood(closed, both) - _likelihood(_less(closed, a, b), both)
            others = OTHER_USE * (direct[a].sum() > 1) + OTHER_NEED * (direct[:, b].sum() > 1)
            belief[a, b] += WAITING * waits[key] + others
        open_to_doubt = np.where(direct & ~given, belief, np.inf)
        if open_to_doubt.min() >= 0:
            progress("Weighing prerequisites", total, total)
            return pairs, belief
        pairs = _less(pairs, *divmod(int(open_to_doubt.argmin()), len(pairs)))
        progress("Weighing prerequisites", total - int(pairs.sum()), total)


def _likelihood(closed: Pairs, runs: Sequence[list[int]]) -> float:
    """Its logarithm, if each step is picked at random among those that are ready."""
    total = 0.0
    for run in runs:
        turns = np.arange(len(run))
        last_need = np.where(closed[np.ix_(run, run)], turns[:, None], -1).max(axis=0)
        weights = np.where(last_need < turns[:, None], 1, SLIP) * (turns >= turns[:, None])
        total += float(np.log(weights.diagonal() / weights.sum(axis=1)).sum())
    return total


def _less(pairs: Pairs, a: int, b: int) -> Pairs:
    rest = pairs.copy()
    rest[a, b] = False
    return rest


def _closed(pairs: Pairs) -> Pairs:
    while ((wider := pairs | _chained(pairs)) != pairs).any():
        pairs = wider
    return wider


def _direct(pairs: Pairs) -> Pairs:
    return pairs & ~_chained(_closed(pairs))


def _chained(pairs: Pairs) -> Pairs:
    numbers = pairs.astype(np.float32)
    chained: Pairs = numbers @ numbers > 0
    return chained
