"""What a task makes of a program: an outcome for each example, and the scores and causes that they add up to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, get_args

from egocue.lab.results import Frozen

Side = Literal["train", "select", "test"]
Cause = Literal[
    "outranked",
    "not found",
    "beside",
    "same sitting",
    "other words",
    "wrong subject",
    "period",
    "undated",
    "not brought up",
    "held back",
    "unwanted",
    "mistimed",
]
EXPLAINED: dict[Cause, str] = dict(
    zip(
        get_args(Cause),
        (
            "the evidence was among the best 30, but not the best 10",
            "the evidence was not even among the best 30",
            "the entry just before or after the evidence was returned",
            "the best entry is from the same hour as the evidence",
            "the evidence shares no word with the question, names aside",
            "the evidence opens with a name that is in the question, and entries that do not were returned",
            "the question names a period, and entries from outside it were returned",
            "the question asks when and the evidence says when, but entries that do not were returned",
            "no scene in the window brought up the evidence",
            "the evidence was brought up in the window, but no grounded hint was spoken",
            "a hint was spoken that was not wanted",
            "the right hint came early or late",
        ),
        strict=True,
    )
)


class Outcome(Frozen):
    id: str
    categories: tuple[str, ...]
    score: float
    """From 0 to 1."""
    weight: float = 1.0
    nearness: float = 0.0
    """It rises as a failure comes closer to passing."""
    causes: tuple[Cause, ...] = ()
    account: str = ""
    """What was asked, what was wanted and what came."""


class Marks(Frozen):
    """Percentages."""

    overall: float
    by_category: dict[str, float]
    examples: int


def marks(outcomes: Sequence[Outcome]) -> Marks:
    groups = defaultdict[str, list[float]](list)
    for outcome in outcomes:
        for category in outcome.categories:
            groups[category].append(outcome.score)
    overall = sum(each.score * each.weight for each in outcomes) / sum(each.weight for each in outcomes)
    by_category = {name: round(100 * sum(scores) / len(scores), 2) for name, scores in sorted(groups.items())}
    return Marks(overall=round(100 * overall, 2), by_category=by_category, examples=len(outcomes))


def assess(outcomes: Sequence[Outcome]) -> dict[Cause, float]:
    """The points that are lost to examples with each cause, most first. One example may have several."""
    lost, total = Counter[Cause](), sum(outcome.weight for outcome in outcomes)
    for outcome in outcomes:
        lost.update(dict.fromkeys(outcome.causes, (1 - outcome.score) * outcome.weight))
    return {cause: round(100 * points / total, 2) for cause, points in lost.most_common()}
