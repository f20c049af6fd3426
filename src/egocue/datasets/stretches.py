"""Finds the stretches of real recordings that suit a case."""

import bisect
import itertools
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from egocue.datasets.recordings import Action, Recording
from egocue.datasets.scenarios import Scenario

LEAD = (15.0, 90.0)
TAIL = (30.0, 70.0)
LEAST_LEAD, LEAST_TAIL = 5.0, 10.0
WINDOW = (8.0, 30.0)
LONGEST_PAUSE = 60.0


@dataclass(frozen=True, slots=True)
class Stretch:
    recording: Recording
    start: float
    seconds: float
    window: tuple[float, float]
    """From the action that it was cut around, in the stretch's own time."""

    @property
    def actions(self) -> list[Action]:
        inside = (a for a in self.recording.actions if self.start <= a.t < self.start + self.seconds)
        return [Action(round(action.t - self.start, 2), action.text) for action in inside]


class Footage:
    """The recordings that one wearer's cases are cut from."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings = recordings
        self._texts = {action.text for recording in recordings for action in recording.actions}
        self.triggers = cache(self._triggers)

    def _triggers(self, scenario: Scenario) -> frozenset[str]:
        return frozenset(filter(scenario.is_set_off_by, self._texts))

    def share(self, texts: frozenset[str]) -> float:
        """Of all its actions."""
        found = [action.text in texts for recording in self._recordings for action in recording.actions]
        return sum(found) / len(found)

    def near(self, scenario: Scenario) -> frozenset[str]:
        return frozenset(filter(scenario.is_near, self._texts))

    def around(self, wanted: frozenset[str] | None, barred: frozenset[str], rng: random.Random) -> Iterator[Stretch]:
        """Stretches that share no time, each with no barred action, and no wanted one before its window.

        With `wanted` None, any action will do.
        """
        places = [(r, a.t) for r in self._recordings for a in r.actions if wanted is None or a.text in wanted]
        rng.shuffle(places)
        taken: list[Stretch] = []
        for recording, t in places:
            stretch = _stretch(recording, t, wanted or frozenset(), barred, rng)
            if stretch and not any(_overlap(stretch, other) for other in taken):
                taken.append(stretch)
                yield stretch

    def without(self, barred: frozenset[str], seconds: float) -> list[Action]:
        """The recordings end to end, less the barred actions, and round again if they are too short."""
        gaps = [
            (min(later.t - action.t, LONGEST_PAUSE), later.text)
            for recording in self._recordings
            for action, later in itertools.pairwise(recording.actions)
            if later.text not in barred
        ]
        t, actions = 0.0, []
        for gap, text in itertools.cycle(gaps if any(gap for gap, _ in gaps) else ()):
            if (t := t + gap) >= seconds:
                break
            actions.append(Action(round(t, 2), text))
        return actions


def _stretch(
    recording: Recording, t: float, wanted: frozenset[str], barred: frozenset[str], rng: random.Random
) -> Stretch | None:
    actions = recording.actions
    first = bisect.bisect_left(actions, t, key=lambda action: action.t)
    # The action before may last a while, and on video its thing stays in view.
    before = next((a.t + WINDOW[0] for a in reversed(actions[:first]) if a.text in wanted or a.text in barred), 0.0)
    after = next((a.t for a in actions[first:] if a.text in barred), actions[-1].t + LEAST_TAIL)
    start, end = max(t - rng.uniform(*LEAD), before), min(t + rng.uniform(*TAIL), after - 0.01)
    if t - start < LEAST_LEAD or end - t < LEAST_TAIL:
        return None
    last = list(itertools.takewhile(lambda action: action.text in wanted, actions[first:]))[-1:]
    lasts = min(max(WINDOW[0], last[0].t - t + WINDOW[0] if last else 0), WINDOW[1], end - t)
    opens = round(t - start, 2)
    return Stretch(recording, start, round(end - start - 0.005, 2), (opens, round(opens + lasts, 2)))


def _overlap(one: Stretch, other: Stretch) -> bool:
    apart = one.start + one.seconds <= other.start or other.start + other.seconds <= one.start
    return one.recording.id == other.recording.id and not apart
