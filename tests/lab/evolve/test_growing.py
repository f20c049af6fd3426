import json
import shutil

import pytest
from programs import bare, needs_sandbox, program, shipped_with
from support import read_lines, write_lines

from egocue import EgocueError, Settings
from egocue.datasets.cases import labelled
from egocue.lab.evolve import growing, tasks
from egocue.lab.evolve.case_task import _divided
from egocue.lab.evolve.growing import select
from egocue.lab.evolve.outcomes import Marks, Outcome, assess, marks
from egocue.lab.evolve.tasks import thirds
from egocue.lab.evolve.transforming import TransformingEvolver
from egocue.lab.evolve.tree import Cost, Node, Tree
from egocue.memory_graph.program import confined


class Scripted:
    name, writes_code, most_steps = "scripted", True, 3

    def __init__(self, *sources):
        self.sources, self.drafts = list(sources), []

    def expand(self, draft):
        self.drafts.append(draft)
        if isinstance(source := self.sources.pop(0), BaseException):
            raise source
        draft.edit(source, ["an edit"])
        draft.terminate("done")


def node(number, parent, score, lines=100):
    own = score and Marks(overall=score, by_category={}, examples=1)
    fixed = {"evolver": "", "changes": (), "digest": "", "cost": Cost(seconds=0, lines=lines)}
    return Node(number=number, parent=parent, train=own, failure=None if score else "crash", **fixed)


def test_it_mends_the_failure_that_it_sees_and_logs_how(grow):
    tree = grow()
    root, child = tree.nodes
    assert (root.train.overall, root.assessment["beside"], root.train.by_category) == (0, 100, {"single-hop": 0})
    assert (child.changes, child.parent, child.train.overall, child.assessment) == (("add neighbours",), 0, 100, {})
    assert tree.best == child and [tree.test_marks(each).overall for each in tree.nodes] == [0, 100]
    assert [child.steps[at].action for at in (0, 1, -1)] == ["EDIT", "DEBUG", "TERMINATE"]
    trace = "\n".join(child.steps[1].trace)
    assert all(part in trace for part in ("tools.by_words(", "search(...) ->", "Wanted, at place", "Biscuit"))
    assert trace.count("construct(...)") == 1 and child.cost.query_ms > 0


def test_constants_only_changes_no_stage(grow):
    tree = grow(TransformingEvolver(constants_only=True))
    pairs = zip(*(tree.source(each).splitlines() for each in tree.nodes), strict=True)
    [name] = [old.split()[0] for old, new in pairs if old != new]
    assert tree.nodes[1].changes[0].endswith(f" {name}") and name.isupper()


def test_the_parent_comes_from_the_whole_tree_and_in_a_chain_is_the_last():
    nodes = [node(0, None, 60), node(1, 0, 65), node(2, 1, 64.7), node(3, 2, None)]
    assert (select(nodes, chain=False).number, select(nodes, chain=True).number) == (1, 2)
    fruitless = [node(4, 1, 50), node(5, 1, None)]
    assert select(nodes + fruitless, chain=False).number == 2
    assert select([node(0, None, 60), node(1, 0, 60.1, lines=140)], chain=False).number == 0


def test_marks_weigh_examples_and_causes_share_the_lost_points():
    outcomes = [
        Outcome(id="a", categories=("x",), score=0.5, weight=2, causes=("beside", "period")),
        Outcome(id="b", categories=("x", "y"), score=0, causes=("beside",)),
        Outcome(id="c", categories=("y",), score=1),
    ]
    assert marks(outcomes) == Marks(overall=50, by_category={"x": 25, "y": 50}, examples=3)
    assert assess(outcomes) == {"beside": 50, "period": 25}
    assert thirds("0123456789") == {"train": "012345", "select": "67", "test": "89"}


@needs_sandbox
def test_a_bad_candidate_is_a_failed_node_and_the_run_goes_on(grow, task, monkeypatch):
    monkeypatch.setattr(confined, "Limits", lambda limits=confined.Limits: limits(seconds=3))
    monkeypatch.setattr(tasks, "GRACE_SECONDS", 4)
    faults = {
        "not valid Python": "def (",
        "ZeroDivisionError": program("1 / 0"),
        "took over 3 s": program(construct="while True: pass"),
        "reached outside": program(f"open({str(task)!r})"),
        "no function retrieve": "def construct(entry, tools): return []",
        "nothing was changed": bare(),
        "nested too deeply": program(construct="return " + "+".join(["[]"] * 600)),
        "of the selection side": program("return {}[query.text] if 'second' in query.text else {}"),
        "ms an entry": program(construct="import time; time.sleep(0.5); return []"),
    }
    tree = grow(Scripted(*faults.values(), program("return {'D100:2': 1}")), rounds=10)
    assert all(cause in each.failure for cause, each in zip(faults, tree.nodes[1:], strict=False))
    assert (tree.best.number, tree.best.parent, tree.best.select.overall) == (10, 0, 33.33)
    assert "second" not in repr([each.failure for each in tree.nodes])


@needs_sandbox
def test_a_slow_version_fails_but_a_slow_root_does_not(grow):
    tree = grow(Scripted(program("import time; time.sleep(0.02); return {}")), query_ms=1)
    assert tree.nodes[0].train and "the limit is 1" in tree.nodes[1].failure


@needs_sandbox
def test_the_evolver_is_shown_only_the_training_side(grow, out):
    grow(evolver := Scripted(program(), program("return {'x': 1}")), rounds=2)
    for draft in evolver.drafts:
        assert "Biscuit" in repr(draft.brief) and not any(word in repr(draft.brief) for word in ("Pickle", "Zanzibar"))
        assert draft.debug("third/1").trace == ("There is no failing example 'third/1'.",)
    assert not any("Zanzibar" in path.read_text() for path in out.rglob("*.json"))


@needs_sandbox
def test_it_resumes_within_its_budget_and_refuses_another_plan(grow, out, caplog):
    with pytest.raises(KeyboardInterrupt):
        grow(Scripted(program(), KeyboardInterrupt()), rounds=3)
    assert len((before := Tree(out)).nodes) == 2 and not (out / "test").exists()
    assert grow(Scripted(), rounds=3, minutes=0).nodes == before.nodes and "minutes are spent" in caplog.text
    assert grow(Scripted(program("return {'x': 1}")), rounds=2).nodes[:2] == before.nodes
    with pytest.raises(EgocueError, match="differs in its chain"):
        grow(chain=True)
    assert len(grow(chain=True, restart=True, rounds=0).nodes) == 1


def test_without_a_sandbox_model_written_code_is_refused(grow, out, monkeypatch, caplog):
    for module in (growing, confined):
        monkeypatch.setattr(module, "why_no_sandbox", lambda: "there is none")
    with pytest.raises(EgocueError, match="Model-written code runs only in a sandbox"):
        grow(Scripted())
    with pytest.raises(EgocueError, match="only in a sandbox"):
        grow(root=program())
    assert grow(rounds=0).nodes[0].train and "There is no sandbox" in caplog.text


def test_other_folders_are_left_alone(grow, out, tmp_path):
    (out / "test").mkdir(parents=True)
    with pytest.raises(EgocueError, match="egocue did not make"):
        grow(restart=True)
    with pytest.raises(EgocueError, match="neither a case folder nor LoCoMo"):
        grow(task=tmp_path)
    assert (out / "test").is_dir()


@pytest.fixture
def wearers(cases):
    """Three alike, each with a hint due at the kettle and a case that calls for silence."""
    write_lines(cases / "due.jsonl", [{"t": 10, "text": "fill the kettle"}])
    rows, labels = [], []
    for name in "abc":
        shutil.copy(cases / "histories/w.jsonl", cases / f"histories/{name}.jsonl")
        for kind, window in (("due", [10, 18]), ("plain", None)):
            common = {"id": f"{name}-{kind}", "start": "2026-06-01T09:00:00", "duration": 20}
            rows.append(common | {"history": name, "source": f"{kind}.jsonl"})
            labels.append(common | {"kind": kind, "window": window, "evidence": ["m2"], "mention": ["lid"]})
    write_lines(cases / "cases.jsonl", rows)
    write_lines(cases / "labels.jsonl", labels)
    return cases


@needs_sandbox
def test_a_case_folder_scores_the_program_in_the_live_assistant(grow, wearers, run, tmp_path):
    deaf = shipped_with("def bring_up(query, tools):\n    scores = {}\n    return scores")
    tree = grow(task=wearers, root=deaf)
    root, child = tree.nodes
    assert (root.train.overall, root.train.by_category["quiet"], root.assessment) == (50, 100, {"not brought up": 50})
    assert child.changes[0] in ("add hunches", "add like cues") and tree.test_marks(child).overall == 100
    for each, strict in ((root, 0), (child, 100)):
        settings = Settings(memory={"program": str(tree.file(each))})
        assert run("default", "stepwise", settings, only=["c"]).report.strict.value == strict
    assert json.loads((tmp_path / "out/run.json").read_text())["program"] == child.digest


def test_cases_are_divided_by_history_with_a_test_split_and_its_scenarios_kept_apart(wearers):
    def sides():
        return [[item.case.id for item in side] for side in _divided(labelled(wearers), wearers).values()]

    def change(name, **fields):
        rows = read_lines((wearers / name).read_text())
        write_lines(wearers / name, [row | fields.get(row["id"].replace("-", "_"), {}) for row in rows])

    assert sides() == [["a-due", "a-plain"], ["b-due", "b-plain"], ["c-due", "c-plain"]]
    change("cases.jsonl", a_due={"split": "test"}, a_plain={"split": "test"})
    change("labels.jsonl", a_due={"scenario": "kettle"}, b_due={"scenario": "kettle"})
    assert sides() == [["b-plain"], ["c-due", "c-plain"], ["a-due", "a-plain"]]
    with pytest.raises(EgocueError, match="it takes three"):
        _divided(labelled(wearers, ["b-due", "c-due"]), wearers)
    with pytest.raises(EgocueError, match="leaves none to evolve on"):
        _divided(labelled(wearers, ["test"]), wearers)
