import json
import random
import subprocess
import sys

import pytest
from support import write_lines

from egocue.datasets.cases import CaseFolder, Label
from egocue.lab.results import Beat, Prediction, Result
from egocue.lab.scoring import outcome, score

DUE = Label(id="a", kind="intent", window=(4, 9), evidence=("m1",), mention=("descal",))


def said(t, text="Descale it", case="a", evidence=("m1",), score=1):
    return Prediction(case=case, t=t, text=text, evidence=evidence, score=score)


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ([], "missed"),
        ([said(5)], "correct"),
        ([said(3)], "early"),
        ([said(10)], "late"),
        ([said(5, "Undescaled")], "ungrounded"),
        ([said(5), said(6)], "repeat"),
        ([said(5), said(6, "Hello")], "extra"),
    ],
)
def test_outcomes(spoken, expected):
    assert outcome(DUE, spoken) == expected


def test_the_other_measures():
    labels = [DUE.model_copy(update={"evidence": ("m1", "m2")}), Label(id="b", kind="plain", window=None)]
    timeline = [Beat(t=1, scene="x", retrieved=("m2",)), Beat(t=5, scene="x", retrieved=("m1", "m3"))]
    results = {
        "a": Result(case="a", seconds=600, predictions=[said(5.5), said(7, score=0.6)], timeline=timeline),
        "b": Result(case="b", seconds=1200, predictions=[said(1, score=0.7)], latencies=[0.01, 0.02, 0.09]),
    }
    report = score(labels, results)
    assert report.unwanted_per_hour.value == 4
    assert report.evidence_recall.value == 50
    assert (report.latency_ms["median"], report.latency_ms["max"], report.hint_delay_seconds) == (20, 90, 1.5)
    assert report.failures["repeat"].value == 100
    curve = {point.threshold: (point.strict, point.quiet) for point in report.curve}
    assert [curve[threshold] for threshold in (0.5, 0.65, 0.75)] == [(0, 0), (100, 0), (100, 100)]


def test_scores_and_intervals_agree_with_the_reference_scorer(data, tmp_path):
    rng, labels, results = random.Random(0), CaseFolder(data / "narrated").labels(), {}
    for label in labels:
        predictions = [
            said((label.window or [0])[0] + rng.uniform(-5, 25), rng.choice([*label.mention, "x"]), label.id, cited)
            for cited in rng.choices([label.evidence, label.evidence[:1], ()], [4, 1, 1], k=rng.randrange(3))
        ]
        results[label.id] = Result(case=label.id, predictions=predictions)
    path = write_lines(tmp_path / "p.jsonl", (p.model_dump() for r in results.values() for p in r.predictions))
    command = [sys.executable, data.parent / "score.py", data / "narrated", path, "--json"]
    reference, ours = json.loads(subprocess.check_output(command)), score(labels, results)
    assert ours.outcomes == reference["outcomes"]
    for name in ("strict", "quiet"):
        rate = getattr(ours, name)
        assert {"percent": rate.value, "interval": list(rate.interval), "cases": rate.cases} == reference[name]
    by_kind = {kind: [round(rate.value * rate.cases / 100), rate.cases] for kind, rate in ours.by_kind.items()}
    assert by_kind == reference["by_kind"]
