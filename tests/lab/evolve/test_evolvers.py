"""The evolvers that write their own code. tests/runtime/test_real_server.py has one with a real model."""

import sys

import pytest
from chat_server import completion, prompt_of
from programs import needs_sandbox

from egocue import EgocueError
from egocue.core.settings import EndpointSettings
from egocue.lab.evolve.command_evolver import CommandEvolver
from egocue.lab.evolve.model_evolver import ModelEvolver
from egocue.lab.evolve.tree import Tree
from egocue.models.endpoint import EndpointChat

pytestmark = needs_sandbox

SHORTEST = """
def search(query, tools):
    return {entry.id: -len(entry.text) for entry in tools.episodes(tools.containing(":", MOST))}
"""


@pytest.fixture
def model(server):
    def saying(*answers, **options):
        left = iter(answers)
        server.answer = lambda request: completion(next(left))
        return ModelEvolver(EndpointChat(EndpointSettings(url=server.url, model="m")), "m", **options)

    return saying


def test_a_model_edits_debugs_mends_its_edit_and_terminates(grow, model, server):
    answers = (
        f"<think>TERMINATE? No.</think>**EDIT**: prefer short entries\n```python{SHORTEST}```",
        "DEBUG `first/2`.",
        "Oops, here it is:\n```\nMOST = 100\n```\nTERMINATE when done.",
        "I am not sure.",
        "TERMINATE",
    )
    child = grow(model(*answers)).nodes[1]
    assert [step.action for step in child.steps] == ["EDIT", "DEBUG", "EDIT", "EDIT", "TERMINATE"]
    assert (child.changes[0], child.train.overall, child.cost.tokens) == ("prefer short entries", 100, 5 * 103)
    prompts = list(map(prompt_of, server.requests))
    assert all(part in prompts[0] for part in ("def by_words(self", "def retrieve(", "Example first/", "Points lost"))
    assert "NameError: name 'MOST' is not defined" in prompts[2] and "Your answer was refused" in prompts[4]
    assert not any("Pickle" in prompt or "Zanzibar" in prompt for prompt in prompts)


def test_a_model_that_never_ends_is_stopped_and_its_prompts_fit(grow, model, server):
    child = grow(model(*(f"DEBUG first/1 {n}" for n in range(9)), prompt_chars=18_000)).nodes[1]
    assert (len(server.requests), child.failure) == (6, "nothing was changed")
    assert max(len(prompt_of(request)) for request in server.requests) <= 18_000
    with pytest.raises(EgocueError, match="raise --prompt-chars"):
        grow(model(prompt_chars=5000), rounds=2)


def test_a_program_that_outgrows_the_prompt_is_scored_as_it_stands(grow, model):
    child = grow(model(f"EDIT\n```\n{SHORTEST}\nMOST = len('{'a' * 40_000}')\n```")).nodes[1]
    assert (child.steps[-1].note, child.train.overall) == ("the program has outgrown the prompt", 100)


def test_a_dead_server_stops_the_run_and_costs_no_round(grow, model, server, out):
    evolver = model()
    server.answer = lambda request: (404, {})
    with pytest.raises(EgocueError, match="answered 404"):
        grow(evolver)
    assert len(Tree(out).nodes) == 1


@pytest.fixture
def command(tmp_path, task, out):
    def running(code, seconds=60):
        (tmp_path / "my agent.py").write_text(f"from pathlib import Path\n{code}")
        return CommandEvolver(f"{sys.executable} '{tmp_path}/my agent.py'", [task, out], seconds)

    return running


def test_a_command_edits_the_folder_asks_for_a_trace_and_cannot_see_the_task(grow, command, task, out):
    agent = f"""
assert "Example first/" in Path("TASK.md").read_text() and "class Tools" in Path("tools.py").read_text()
assert not Path({str(task)!r}).read_text() and not list(Path({str(out)!r}).iterdir())
program = Path("program.py")
if Path("trace.txt").exists():
    assert "NameError" in Path("trace.txt").read_text()
    program.write_text(program.read_text() + "MOST = 100", encoding="utf-8-sig", newline="\\r\\n")
else:
    program.write_text(program.read_text() + {SHORTEST!r})
    Path("next.txt").write_text("DEBUG first/1\\n")
Path("change.txt").write_text("prefer short entries")
"""
    child = grow(command(agent)).nodes[1]
    assert (child.failure, child.changes, child.train.overall) == (None, ("prefer short entries",), 100)
    assert [step.action for step in child.steps] == ["EDIT", "DEBUG", "EDIT", "TERMINATE"]


@pytest.mark.parametrize(
    ("code", "failure"),
    [("raise SystemExit('no credit')", "exited with 1: no credit"), ("import time; time.sleep(60)", "took over 2 s")],
)
def test_a_command_that_fails_is_a_failed_node(grow, command, code, failure):
    assert failure in grow(command(code, seconds=2)).nodes[1].failure


def test_a_command_that_does_not_exist_is_refused_at_once():
    with pytest.raises(EgocueError, match="no program 'no-such-agent'"):
        CommandEvolver("no-such-agent --edit", [], 1)
