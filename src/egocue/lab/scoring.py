"""Strict accuracy and the quiet rate."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from egocue.core import limits
from egocue.datasets.cases import Label


@dataclass(frozen=True, slots=True)
class Prediction:
    case: str
    t: float
    text: str
    evidence: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Report:
    """Rates are percentages, or None where there is no such case."""

    strict: float | None
    quiet: float | None
    speak_cases: int
    silent_cases: int
    outcomes: dict[str, int]
    by_kind: dict[str, dict[str, int]]
    cases: dict[str, str]


def outcome(label: Label, spoken: Sequence[Prediction]) -> str:
    if label.window is None:
        return "false_alarm" if spoken else "quiet"
    times = [prediction.t for prediction in spoken if _grounded(prediction, label)]
    if not times:
        return "ungrounded" if spoken else "missed"
    if not label.window[0] <= min(times) <= label.window[1]:
        return "early" if min(times) < label.window[0] else "late"
    if len(spoken) == 1:
        return "correct"
    return "repeat" if len(times) > 1 else "extra"


def score(labels: Sequence[Label], predictions: Sequence[Prediction]) -> Report:
    spoken = defaultdict(list)
    for prediction in predictions:
        spoken[prediction.case].append(prediction)
    cases = {label.id: outcome(label, spoken[label.id]) for label in labels}
    counts = Counter(cases.values())
    silent = counts["quiet"] + counts["false_alarm"]
    speak = len(cases) - silent
    kinds = sorted({label.kind for label in labels})
    return Report(
        strict=round(100 * counts["correct"] / speak, 1) if speak else None,
        quiet=round(100 * counts["quiet"] / silent, 1) if silent else None,
        speak_cases=speak,
        silent_cases=silent,
        outcomes=dict(counts.most_common()),
        by_kind={kind: dict(Counter(cases[label.id] for label in labels if label.kind == kind)) for kind in kinds},
        cases=cases,
    )


def _grounded(prediction: Prediction, label: Label) -> bool:
    cited, wanted = set(prediction.evidence), set(label.evidence)
    if len(prediction.text) > limits.HINT_CHARS or len(cited) > limits.HINT_EVIDENCE:
        return False
    supported = wanted <= cited if label.kind == "hop" else bool(wanted & cited)
    return supported and any(re.search(rf"(?<!\w){re.escape(stem)}", prediction.text.lower()) for stem in label.mention)
