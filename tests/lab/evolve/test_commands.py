import json

import pytest
from programs import bare
from support import read_lines, remember
from typer.testing import CliRunner

from egocue import EgocueError
from egocue.cli import app
from egocue.memory_graph.program.choice import promotions


@pytest.fixture
def evolve(grow):
    def run(*arguments, answer=""):
        line = ["evolve", *map(str, arguments)]
        return CliRunner().invoke(app, line, input=answer, catch_exceptions=False).stdout

    return run


def test_grow_look_promote_and_roll_back(evolve, task, out, home, assistant, tmp_path):
    remember(assistant, tmp_path, "Sam mowed the lawn.")
    (root := tmp_path / "root.py").write_text(bare(), encoding="utf-8-sig", newline="\r\n")
    grown = evolve(task.parent, "--out", out, "--rounds", 1, "--root", root, "--query-ms", 9000)
    assert "Node 1, from 0: add neighbours: train 100.0" in grown and "overall       0.0   100.0" in grown
    assert not promotions(home)
    assert "1 *   0     100.0  100.0   100.0" in evolve("tree", out)
    assert [(n["parent"], n["best"]) for n in read_lines(evolve("tree", out, "--json"))] == [(None, False), (0, True)]
    assert "+    scores = with_neighbours(scores, tools)" in evolve("diff", out)

    for answer in ("", "n\n"):
        with pytest.raises(EgocueError, match="Nothing was promoted"):
            evolve("promote", out, answer=answer)
    (out / "test/001.json").unlink()
    shown = evolve("promote", out, 1, answer="y\n")
    assert "+++ node 1" in shown and "overall       0.0   100.0" in shown and "Now running node 1" in shown
    assert assistant.memory.program.run(lambda program: program.source) == (out / "nodes/001/program.py").read_text()
    with pytest.raises(EgocueError, match="runs already"):
        evolve("promote", out, "--yes")
    assert json.loads(evolve("rollback", "--json"))["running"] == "shipped" and not promotions(home)

    (out / "nodes/001/program.py").write_text("import os")
    with pytest.raises(EgocueError, match="has changed since it was scored"):
        evolve("promote", out, "--yes")
    with pytest.raises(EgocueError, match="has no node '7'"):
        evolve("diff", out, 7)
    with pytest.raises(EgocueError, match="holds no versions"):
        evolve("tree", tmp_path)
