"""The reward: one grounded hint inside the window, and a cost for every other."""

from collections.abc import Sequence
from typing import Literal

from egocue.datasets.cases import Label
from egocue.lab.results import Prediction
from egocue.lab.scoring import is_grounded

Mark = Literal["hit", "early", "late", "repeated", "ungrounded", "unwanted"]

WORTH: dict[Mark, float] = {
    "hit": 1.0,
    "early": -0.2,
    "late": -0.2,
    "repeated": -0.5,
    "ungrounded": -0.2,
    "unwanted": -0.2,
}
"""At these costs a trained gate is about as quiet as the rules. At -1 it gives up about half of their hits."""


def reward(label: Label, hints: Sequence[Prediction]) -> float:
    """Silence earns 0, whether or not a hint was due."""
    return sum((WORTH[mark] for mark in marks(label, hints)), 0.0)


def marks(label: Label, hints: Sequence[Prediction]) -> list[Mark]:
    """What each hint was, in the order of time. No later hint changes the mark of an earlier one."""
    found: list[Mark] = []
    for hint in sorted(hints, key=lambda hint: hint.t):
        if label.window is None:
            found.append("unwanted")
        elif not is_grounded(hint, label):
            found.append("ungrounded")
        elif set(found) - {"ungrounded"}:
            found.append("repeated")
        else:
            found.append("early" if hint.t < label.window[0] else "late" if hint.t > label.window[1] else "hit")
    return found
