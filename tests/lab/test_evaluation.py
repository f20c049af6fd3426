import json

import pytest
from support import read_lines, write_lines

from egocue import Assistant, EgocueError
from egocue.datasets.cases import CaseFolder
from egocue.lab import history_cache
from egocue.lab.comparison import compare
from egocue.lab.evaluation import Workers
from egocue.lab.player import Player

SAID = {"case": "due", "t": 10, "text": "Remember to descale the coffee machine.", "evidence": ["m1"], "score": 1}


def predictions(out):
    return read_lines((out / "predictions.jsonl").read_text())


def test_each_case_starts_from_its_history_alone(run, cases, out, home):
    case = {"history": "w", "source": "due.jsonl", "start": "2026-06-01T09:00:00"}
    rows = [{"id": "a"}, {"id": "b"}, {"id": "before", "start": "2026-01-01T09:00"}, {"id": "short", "duration": 4}]
    write_lines(cases / "cases.jsonl", [case | row for row in rows])
    (cases / "labels.jsonl").unlink()
    assert run().report is None
    assert predictions(out) == [SAID | {"case": name} for name in "ab"]
    assert not home.exists()


def test_a_run_records_what_decided_it(run, out):
    report = run().report
    assert (report.strict.value, report.quiet.value, report.evidence_recall.value) == (100, 100, 100)
    record = json.loads((out / "run.json").read_text())
    assert (record["input"], record["finished"], record["tokens"]["calls"]) == ("narrations", True, 0)
    assert record["settings"]["policy"]["min_score"] == 0.5
    assert len(record["models"]["reader"]["revision"]) == 40
    assert list(record["cases"]["each"]) == ["due", "ended", "plain"]


def test_streaming_delays_the_hint_by_the_time_to_think(run, out):
    report = run("default", "streaming").report
    [said] = predictions(out)
    assert 10 < said["t"] <= 10.001 + report.latency_ms["max"] / 1000


def test_jobs_give_the_same_predictions(run, out):
    run("no-log", workers=Workers(jobs=3))
    together = predictions(out)
    run("no-log", restart=True)
    assert together == predictions(out) != []


@pytest.fixture
def played(monkeypatch):
    """The cases that were started. The second one ever is interrupted."""
    started, play = [], Player.play

    def counted(player, job):
        started.append(job.case.id)
        if len(started) == 2:
            raise KeyboardInterrupt
        return play(player, job)

    monkeypatch.setattr(Player, "play", counted)
    return started


def test_an_interrupted_run_resumes(run, out, played):
    with pytest.raises(KeyboardInterrupt):
        run()
    assert not (out / "predictions.jsonl").exists()
    with (out / "results.jsonl").open("a") as file:
        file.write('{"case": "ended", "sec')
    with pytest.raises(EgocueError, match="unfinished run that differs in its mode"):
        run("default", "streaming")
    run()
    assert played == ["due", "ended", "ended", "plain"]
    assert predictions(out) == [SAID]


def test_a_finished_run_is_replaced_once_its_cases_change(run, cases, out):
    run()
    write_lines(cases / "due.jsonl", [{"t": 3, "text": "open coffee machine"}])
    assert run().report.outcomes == {"early": 1, "quiet": 2}


def test_a_history_is_ingested_once_for_its_content_and_the_code(run, cases, monkeypatch):
    ingests, ingest = [], Assistant.ingest
    monkeypatch.setattr(Assistant, "ingest", lambda *args, **options: ingests.append(ingest(*args, **options)))
    run()
    run(restart=True)
    assert len(ingests) == 1
    monkeypatch.setattr(history_cache, "code_digest", lambda *packages: "changed")
    run(restart=True)
    write_lines(cases / "histories/w.jsonl", [{"time": "2026-03-01", "text": "Nice day."}])
    assert run().hints == 0
    assert len(ingests) == 3


@pytest.mark.parametrize("missing", ["due.jsonl", "histories/w.jsonl", "cases.jsonl"])
def test_a_missing_file_is_found_before_anything_runs(cases, missing):
    (cases / missing).unlink()
    with pytest.raises(EgocueError, match=f"{missing}: [Nn]o such file"):
        CaseFolder(cases)


def test_a_subset_is_seeded(cases):
    drawn = [[case.id for case in CaseFolder(cases, sample=2, seed=seed).cases] for seed in (0, 0, 1, 2, 3)]
    assert drawn[0] == drawn[1]
    assert {len(ids) for ids in drawn} == {2}
    assert len(set(map(tuple, drawn))) > 1
    with pytest.raises(EgocueError, match="no case has the id, history or split 'w9'"):
        CaseFolder(cases, ["w", "w9"])


def test_the_page_shows_each_failed_case_with_its_text_as_text(run, cases, out):
    write_lines(cases / "plain.jsonl", [{"t": 1, "text": "fill kettle <script>alert(1)</script>"}])
    run()
    page = (out / "report.html").read_text("utf-8")
    assert page.count("<details>") == 1
    assert "fill kettle &lt;script&gt;" in page
    assert "Scalded my hand" in page
    assert "<polyline" in page
    assert not any(mark in page for mark in ("<script", "src=", "href=", "http:", "https:"))


def test_runs_are_compared_on_the_cases_that_they_share(run, cases, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    run(to=a)
    run("silent", to=b, only=["due", "plain"])
    strict, quiet, *_ = compare(a, b)
    assert (strict.a, strict.b, strict.change.interval, strict.lost) == (100, 0, (-100, -100), 1)
    assert (quiet.change.value, quiet.change.cases) == (0, 1)
    write_lines(cases / "plain.jsonl", [{"t": 1, "text": "sit down"}])
    run(to=b)
    with pytest.raises(EgocueError, match="plain is not the same in both"):
        compare(a, b)
