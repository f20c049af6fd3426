"""Gives a wearer scenarios that their recordings can set off, and plans the cases for them."""

import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from egocue.datasets.scenarios import Scenario
from egocue.datasets.stretches import Footage, Stretch
from egocue.datasets.years import DAYS, FIRST_DAY

EVER_PRESENT = 0.03
"""A trigger in more than this share of the actions would leave no stretch for the other scenarios."""
CASES_PER_SCENARIO = 2
PLAIN_PER_SCENARIO = 0.3
WEEK = FIRST_DAY + timedelta(days=DAYS)


@dataclass(frozen=True, slots=True)
class Plan:
    kind: str
    scenario: Scenario | None
    stretch: Stretch
    start: datetime


def cast(bank: Sequence[Scenario], footage: Footage, most: int) -> list[Scenario]:
    """The first scenarios that the footage can set off, no two of them about the same thing."""
    chosen: list[Scenario] = []
    for scenario in bank:
        if len(chosen) == most:
            break
        texts = footage.triggers(scenario)
        if texts and footage.share(texts) <= EVER_PRESENT and not any(_clash(scenario, c) for c in chosen):
            chosen.append(scenario)
    return chosen


def barred_by(scenarios: Sequence[Scenario], footage: Footage) -> frozenset[str]:
    """The narrations at which a hint would be due."""
    return frozenset(text for scenario in scenarios if scenario.calls_for_hint for text in footage.triggers(scenario))


def plan_cases(scenarios: Sequence[Scenario], footage: Footage, rng: random.Random) -> Iterator[Plan]:
    def some(wanted: frozenset[str] | None, barred: frozenset[str], most: int) -> Iterator[Stretch]:
        return itertools.islice(footage.around(wanted, barred, rng), most)

    every = barred_by(scenarios, footage)
    for scenario in scenarios:
        others = barred_by([other for other in scenarios if other is not scenario], footage)
        for stretch in some(footage.triggers(scenario), others, CASES_PER_SCENARIO):
            if start := _start(scenario, True, rng):
                yield Plan(scenario.kind, scenario, stretch, start)
            if start := _start(scenario, False, rng):
                yield Plan("off_time", scenario, stretch, start)
        if scenario.calls_for_hint and (start := _start(scenario, True, rng)):
            yield from (Plan("near_miss", scenario, s, start) for s in some(footage.near(scenario), every, 1))
    for stretch in some(None, every, round(PLAIN_PER_SCENARIO * len(scenarios))):
        yield Plan("plain", None, stretch, rng.choice(_starts()))


def _clash(one: Scenario, other: Scenario) -> bool:
    return any(map(other.is_set_off_by, one.trigger)) or any(map(one.is_set_off_by, other.trigger))


def _start(scenario: Scenario, holding: bool, rng: random.Random) -> datetime | None:
    """A time, clear of the edges, at which the scenario holds, or does not."""
    margins = (timedelta(minutes=-20), timedelta(), timedelta(minutes=20))
    times = [time for time in _starts() if all(scenario.holds(time + margin) == holding for margin in margins)]
    return rng.choice(times) if times else None


def _starts() -> list[datetime]:
    return [WEEK + timedelta(days=day, minutes=minute) for day in range(7) for minute in range(6 * 60, 23 * 60, 13)]
