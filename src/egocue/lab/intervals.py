"""Intervals by the bootstrap over scenarios, since the cases of one scenario tend to fail together."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

DRAWS = 1000


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its 95% interval, from so many cases."""

    value: float
    interval: tuple[float, float]
    cases: int


def ratio(rows: Iterable[tuple[str, float, float]], scale: float = 100.0, digits: int = 1) -> Estimate | None:
    """Each row is a case's scenario, its numerator and its denominator. None if there is nothing to divide by."""
    tops, bottoms, cases = defaultdict[str, float](float), defaultdict[str, float](float), 0
    for scenario, top, bottom in rows:
        if bottom:
            tops[scenario] += top
            bottoms[scenario] += bottom
            cases += 1
    if not cases:
        return None

    def of(scenarios: list[str]) -> float:
        return round(scale * sum(map(tops.__getitem__, scenarios)) / sum(map(bottoms.__getitem__, scenarios)), digits)

    rng, pool = random.Random(0), list(tops)
    draws = sorted(of(rng.choices(pool, k=len(pool))) for _ in range(DRAWS))
    return Estimate(of(pool), (draws[DRAWS // 40], draws[-1 - DRAWS // 40]), cases)
