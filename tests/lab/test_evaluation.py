import json
import random
import subprocess
import sys
from dataclasses import asdict

import pytest
from support import DESCALE, read_lines, write_lines

from egocue import Assistant, EgocueError, Settings
from egocue.core.progress import silent
from egocue.datasets.cases import CaseFolder, Label
from egocue.lab import history_cache
from egocue.lab.evaluation import evaluate
from egocue.lab.scoring import Prediction, outcome, score
from egocue.memory_graph import compiler


@pytest.fixture
def cases(tmp_path, monkeypatch):
    monkeypatch.setattr(history_cache, "cache_folder", lambda: tmp_path / "cache")
    folder = tmp_path / "cases"
    write_lines(folder / "histories/w.jsonl", [{"id": "m1", "time": "2026-03-01T09:00:00", "text": DESCALE}])
    write_lines(folder / "n.jsonl", [{"t": 5, "text": "open coffee machine"}])
    case = {"history": "w", "source": "n.jsonl", "start": "2026-06-01T09:00:00", "duration": 20}
    rows = [{"id": "a"}, {"id": "b"}, {"id": "before", "start": "2026-01-01T09:00"}, {"id": "short", "duration": 4}]
    write_lines(folder / "cases.jsonl", [case | row for row in rows])
    return folder


def run(cases):
    return evaluate(CaseFolder(cases), cases.parent / "out", Settings(), silent)


def test_each_case_starts_from_its_history_alone(cases, home):
    assert run(cases) == (2, None)
    said = {"t": 5, "text": "Remember to descale the coffee machine.", "evidence": ["m1"]}
    assert read_lines((cases.parent / "out/predictions.jsonl").read_text()) == [{"case": c, **said} for c in "ab"]
    assert not home.exists()


def test_labels_give_a_report(cases):
    due = {"kind": "intent", "window": [4, 9], "evidence": ["m1"], "mention": ["descal"]}
    silence = {"kind": "plain", "window": None}
    write_lines(cases / "labels.jsonl", [{"id": "a", **due}, {"id": "b", **silence}, {"id": "before", **silence}])
    run(cases)
    report = json.loads((cases.parent / "out/report.json").read_text())
    assert (report["strict"], report["quiet"], report["cases"]["b"]) == (100, 50, "false_alarm")


def test_a_history_is_ingested_once_for_its_content_and_the_compiler_version(cases, monkeypatch):
    ingests, ingest = [], Assistant.ingest
    monkeypatch.setattr(Assistant, "ingest", lambda *args, **options: ingests.append(ingest(*args, **options)))
    run(cases)
    run(cases)
    assert len(ingests) == 1
    monkeypatch.setattr(compiler, "VERSION", compiler.VERSION + 1)
    run(cases)
    write_lines(cases / "histories/w.jsonl", [{"time": "2026-03-01", "text": "Nice day."}])
    assert run(cases) == (0, None)
    assert len(ingests) == 3


@pytest.mark.parametrize("missing", ["n.jsonl", "histories/w.jsonl", "cases.jsonl"])
def test_a_missing_file_is_found_before_anything_runs(cases, missing):
    (cases / missing).unlink()
    with pytest.raises(EgocueError, match=f"{missing}: [Nn]o such file"):
        CaseFolder(cases)


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ([], "missed"),
        ([(5, "Descale it")], "correct"),
        ([(3, "Descale it")], "early"),
        ([(10, "Descale it")], "late"),
        ([(5, "Undescaled")], "ungrounded"),
        ([(5, "Descale it"), (6, "Descale it")], "repeat"),
        ([(5, "Descale it"), (6, "Hello")], "extra"),
    ],
)
def test_outcomes(spoken, expected):
    label = Label(id="a", kind="intent", window=(4, 9), evidence=("m1",), mention=("descal",))
    assert outcome(label, [Prediction("a", t, text, ("m1",)) for t, text in spoken]) == expected


def test_scores_agree_with_the_reference_scorer(data, tmp_path):
    rng, labels = random.Random(0), CaseFolder(data / "narrated").labels()
    predictions = [
        Prediction(label.id, (label.window or [0])[0] + rng.uniform(-5, 25), rng.choice([*label.mention, "x"]), cited)
        for label in labels
        for cited in rng.choices([label.evidence, label.evidence[:1], ()], [4, 1, 1], k=rng.randrange(3))
    ]
    path = write_lines(tmp_path / "p.jsonl", map(asdict, predictions))
    command = [sys.executable, data.parent / "score.py", data / "narrated", path, "--json"]
    reference, ours = json.loads(subprocess.check_output(command)), score(labels, predictions)
    assert ours.outcomes == reference["outcomes"]
    assert (ours.strict, ours.quiet) == (reference["strict"]["percent"], reference["quiet"]["percent"])
