import json
import threading

import pytest
from chat_server import completion
from support import read_lines, write_lines, write_stills

from egocue import EgocueError, Settings
from egocue.lab.evaluation import Workers
from egocue.lab.systems.catalogue import SYSTEMS
from egocue.models.suite import Models


def at(server):
    return Settings(endpoint={"url": server.url, "model": "m"})


def as_a_good_model(request):
    prompt = str(request["messages"][0]["content"])
    scene, _, rest = prompt.partition("Their memories")
    if "Which memories" in prompt:
        wanted = [line[0] for line in rest.split("\n") if "descale" in line and "coffee" in scene]
        return completion(", ".join([*wanted, "9"]))
    return completion("Silent." if "- Descale it" in prompt else "Descale it now.")


@pytest.mark.parametrize(
    ("system", "outcomes"),
    [
        ("default", ["correct", "quiet", "quiet"]),
        ("silent", ["missed", "quiet", "quiet"]),
        ("nearest", ["ungrounded", "quiet", "quiet"]),
        ("no-graph", ["correct", "false_alarm", "quiet"]),
        ("no-filter", ["correct", "false_alarm", "quiet"]),
        ("no-log", ["repeat", "quiet", "quiet"]),
        ("no-closing", ["repeat", "quiet", "quiet"]),
    ],
)
def test_what_each_system_gets_wrong(run, system, outcomes):
    assert [case.outcome for case in run(system).report.cases.values()] == outcomes


def test_the_oracles_are_given_the_memory_and_then_the_moment(run, cases):
    labels = read_lines((cases / "labels.jsonl").read_text())
    labels[1] |= {"kind": "incident", "window": [10, 18], "evidence": ["m3"], "mention": ["shock"]}
    labels[2] |= {"kind": "incident", "window": [10, 18], "evidence": ["m2"], "mention": ["lid"]}
    write_lines(cases / "labels.jsonl", labels)
    passed = [[case.passed for case in run(name).report.cases.values()] for name in SYSTEMS if "given" in name]
    assert passed == [[True, True, False], [True, True, True]]
    (cases / "labels.jsonl").unlink()
    with pytest.raises(EgocueError, match="given-memory needs a label for case due"):
        run("given-memory")


def test_properagent_walks_filters_and_remembers_its_responses(run, server, out):
    server.answer = as_a_good_model
    evaluation = run("properagent", "stepwise", at(server))
    assert evaluation.report.outcomes == {"correct": 1, "quiet": 2}
    assert evaluation.tokens == {"calls": 10, "prompt": 1000, "completion": 30}
    assert set(json.loads((out / "run.json").read_text())["prompts"]) == {"filter", "generator"}


def test_properagents_generator_is_shown_frames(run, server, cases):
    write_stills(cases / "clip.mp4", ("coffee", 2))
    write_lines(cases / "cases.jsonl", [{"id": "due", "history": "w", "source": "clip.mp4", "start": "2026-06-01"}])
    server.answer = lambda request: completion("a coffee") if "Describe" in str(request) else as_a_good_model(request)
    assert run("properagent", "stepwise", at(server)).hints == 1
    assert [part["type"] for part in server.requests[-1]["messages"][0]["content"]] == ["image_url", "text"]


def test_a_failing_server_stops_the_run_which_then_resumes(run, server):
    server.answer = lambda request: (500, {}) if "bread" in str(request) else as_a_good_model(request)
    with pytest.raises(EgocueError, match="answered 500"):
        run("properagent", "stepwise", at(server))
    server.answer, server.requests = as_a_good_model, []
    assert run("properagent", "stepwise", at(server)).tokens["calls"] == 10
    assert len(server.requests) == 4


def test_jobs_keep_the_server_busy(run, server):
    both = threading.Barrier(2, timeout=60)
    server.answer = lambda request: (both.wait(), completion("none"))[1]
    assert run("properagent", "stepwise", at(server), only=["ended", "plain"], workers=Workers(jobs=2)).hints == 0


def test_a_local_language_model_runs(run):
    settings = Settings(models={"language_model": "HuggingFaceTB/SmolLM2-135M-Instruct"})
    models = Models(settings.models)
    assert "Paris" in models.language_model.reply("What is the capital of France?", 10).text
    tokens = run("nearest-llm", "stepwise", settings, only=["due"], models=models).tokens
    assert tokens["prompt"] > 50 * tokens["calls"] > 0


def test_one_command_runs_a_study_and_another_compares(egocue, cases, server):
    options = ("--endpoint", server.url, "--model", "m")
    rows = read_lines(egocue("study", cases, "--out", "study", *options, "--json").stdout)
    assert [row["system"] for row in rows] == [name for name in SYSTEMS if name != "properagent"]
    assert rows[1]["change"]["strict"]["value"] == -100
    assert "100.0%  0.0%" in egocue("compare", "study/default", "study/silent").stdout
    assert "holds no report.json" in egocue("compare", "study", "study/silent", ok=False).stderr
    assert all(name in "".join(egocue("eval", "--help").stdout.split()) for name in SYSTEMS)
