"""Strict accuracy, the quiet rate, and the other measures of a run."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from egocue.core import limits
from egocue.datasets.cases import Label
from egocue.lab.intervals import Estimate, ratio
from egocue.lab.results import Prediction, Result

PASSED = ("correct", "quiet")
FAILURES = ("early", "late", "repeat", "extra", "missed", "ungrounded")
THRESHOLDS = tuple(step / 20 for step in range(21))


@dataclass(frozen=True, slots=True)
class Scored:
    scenario: str
    kind: str
    history: str
    due: bool
    outcome: str

    @property
    def passed(self) -> bool:
        return self.outcome in PASSED


@dataclass(frozen=True, slots=True)
class Point:
    """The rates if only the hints with at least this score are counted."""

    threshold: float
    strict: float | None
    quiet: float | None


@dataclass(frozen=True, slots=True)
class Report:
    """Rates are percentages. A measure is None where no case bears on it."""

    strict: Estimate | None
    quiet: Estimate | None
    outcomes: dict[str, int]
    failures: dict[str, Estimate | None]
    """Each as a share of the cases with a hint due."""
    by_kind: dict[str, Estimate | None]
    by_history: dict[str, dict[str, Estimate | None]]
    unwanted_per_hour: Estimate | None
    evidence_recall: Estimate | None
    latency_ms: dict[str, float]
    hint_delay_seconds: float | None
    dropped: int
    curve: list[Point]
    cases: dict[str, Scored]


def outcome(label: Label, spoken: Sequence[Prediction]) -> str:
    if label.window is None:
        return "false_alarm" if spoken else "quiet"
    times = [prediction.t for prediction in spoken if is_grounded(prediction, label)]
    if not times:
        return "ungrounded" if spoken else "missed"
    if not label.window[0] <= min(times) <= label.window[1]:
        return "early" if min(times) < label.window[0] else "late"
    if len(spoken) == 1:
        return "correct"
    return "repeat" if len(times) > 1 else "extra"


def share(cases: Iterable[Scored]) -> Estimate | None:
    return ratio((case.scenario, case.passed, 1) for case in cases)


def rates(cases: Iterable[Scored]) -> dict[str, Estimate | None]:
    cases = list(cases)
    return {"strict": share(c for c in cases if c.due), "quiet": share(c for c in cases if not c.due)}


def score(labels: Sequence[Label], results: Mapping[str, Result]) -> Report:
    pairs = [(label, results[label.id]) for label in labels]
    cases = {
        label.id: Scored(_group(label), label.kind, r.history, bool(label.window), outcome(label, r.predictions))
        for label, r in pairs
    }
    every, due = list(cases.values()), [case for case in cases.values() if case.due]
    latencies = [1000 * seconds for _, result in pairs for seconds in result.latencies]
    delays = [wanted.t - label.window[0] for label, r in pairs if label.window and (wanted := _wanted(label, r))]
    unwanted = ((_group(label), len(r.predictions) - bool(_wanted(label, r)), r.seconds) for label, r in pairs)
    percentiles = {"median": 50, "p95": 95, "max": 100} if latencies else {}
    return Report(
        **rates(every),
        outcomes=dict(Counter(case.outcome for case in every).most_common()),
        failures={name: ratio((case.scenario, case.outcome == name, 1) for case in due) for name in FAILURES},
        by_kind={kind: share(c for c in every if c.kind == kind) for kind in sorted({c.kind for c in every})},
        by_history={h: rates(c for c in every if c.history == h) for h in sorted({c.history for c in every})},
        unwanted_per_hour=ratio(unwanted, scale=3600, digits=2),
        evidence_recall=ratio((_group(label), *_retrieved(label, result)) for label, result in pairs),
        latency_ms={name: round(float(np.percentile(latencies, rank)), 1) for name, rank in percentiles.items()},
        hint_delay_seconds=round(float(np.median(delays)), 2) if delays else None,
        dropped=sum(result.dropped for _, result in pairs),
        curve=[_point(pairs, threshold) for threshold in THRESHOLDS],
        cases=cases,
    )


def _group(label: Label) -> str:
    return label.scenario or label.id


def is_grounded(prediction: Prediction, label: Label) -> bool:
    cited, wanted = set(prediction.evidence), set(label.evidence)
    text = prediction.text.lower()
    if len(text) > limits.HINT_CHARS or len(cited) > limits.HINT_EVIDENCE:
        return False
    supported = wanted <= cited if label.kind == "hop" else bool(wanted & cited)
    return supported and any(re.search(rf"(?<!\w){re.escape(stem)}", text) for stem in label.mention)


def _wanted(label: Label, result: Result) -> Prediction | None:
    """The first grounded hint inside the window. Every other hint is unwanted."""
    window = label.window
    return next(
        (p for p in result.predictions if window and window[0] <= p.t <= window[1] and is_grounded(p, label)), None
    )


def _retrieved(label: Label, result: Result) -> tuple[int, int]:
    """How many of the labelled entries were retrieved inside the window, and how many there are."""
    if label.window is None:
        return 0, 0
    found = {key for beat in result.timeline if label.window[0] <= beat.t <= label.window[1] for key in beat.retrieved}
    return len(found.intersection(label.evidence)), len(set(label.evidence))


def _point(pairs: Sequence[tuple[Label, Result]], threshold: float) -> Point:
    def percent(due: bool) -> float | None:
        passed = [
            outcome(label, [p for p in result.predictions if p.score >= threshold]) in PASSED
            for label, result in pairs
            if bool(label.window) == due
        ]
        return round(100 * sum(passed) / len(passed), 1) if passed else None

    return Point(threshold, percent(due=True), percent(due=False))
