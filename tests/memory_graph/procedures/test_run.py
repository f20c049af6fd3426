"""The fold of a run's lines, which needs no model."""

from datetime import UTC, datetime
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from egocue.core.journal import JournalRecord, Line
from egocue.core.procedures import Procedure, Step
from egocue.memory_graph.procedures.briefing import briefing
from egocue.memory_graph.procedures.run import Run

NEEDS = {"a": "", "b": "a", "c": "", "d": "bc", "e": "", "f": "", "g": "d"}
TASK = Procedure("Task", tuple(Step(key, f"Do part {key}", tuple(needs)) for key, needs in NEEDS.items()))
IDS = count()


def line(step, outcome="shown", actor="wearer", **fields):
    record = JournalRecord(f"work on {step}", actor, error="it broke" if outcome == "failed" else "")
    return Line(str(next(IDS)), "r", datetime.now(UTC), record, "written", outcome, step, **fields)


def shape(run):
    return ["".join(each.step for each in node.lines) for node in run.tree.path]


def test_finished_parts_are_summed_up_and_the_last_steps_stay_raw():
    run = Run("r", TASK, map(line, "abcdef"))
    assert shape(run) == ["ab", "cd", "e", "f"]
    assert briefing(run).splitlines() == [
        "Task: Task",
        "Done: Do part a; Do part b; Do part c; Do part d",
        "Done, by wearer: work on e",
        "Done, by wearer: work on f",
    ]
    assert shape(Run("r", TASK, [line("a", "begun"), *map(line, "cef")])) == list("acef")


def test_a_summary_is_not_trusted_while_the_journal_does_not_bear_it_out():
    run = Run("r", TASK, [line("b"), line("c", "claimed", "Sam"), line("e"), line("f")])
    assert run.tree.path[0].doubted == ("b", "c")
    assert "Not confirmed: Do part b; Do part c" in briefing(run)
    run.take(line("a"))
    assert run.tree.path[0].doubted == ("c",)
    run.take(line("c", actor="Sam"))
    assert "Not confirmed" not in briefing(run)


def test_an_error_takes_back_its_step_and_what_rests_on_it_and_is_kept_as_a_hint():
    run = Run("r", TASK, map(line, "acbdef"))
    [found] = run.take(line("b", "failed"))
    assert (found.kind, found.correction) == ("facts", 'Do it again, and then "Do part d".')
    assert (shape(run), [step.id for step in run.ready]) == (["ac", "e", "f"], ["b"])
    assert "Failed, to be done again: Do part b (it broke)" in briefing(run)
    assert [run.take(line(key)) for key in "bdg"] == [[], [], []]
    assert run.is_finished and not run.open_findings
    assert "Went wrong once: Do part b (it broke)" in briefing(run)


def test_a_missing_step_is_named_once():
    run = Run("r", TASK, map(line, "ab"))
    assert [[found.steps for found in run.take(line(key))] for key in "dg"] == [[("c",)], []]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(list(NEEDS)), st.booleans()), max_size=40), st.integers(40, 400))
def test_the_tree_agrees_with_a_plain_replay_and_keeps_to_its_budget(deeds, budget):
    run, done = Run("r", TASK), set()
    for key, went_well in deeds:
        run.take(line(key, "shown" if went_well else "failed"))
        done = done | {key} if went_well else done - {key, *(step.id for step in TASK.resting_on(key))}
        assert run.done == done == {each.step for node in run.tree.path for each in node.lines}
    assert {key for key, _ in run.tree.failures()} == {key for key, went_well in deeds if not went_well}
    assert len(briefing(run, budget)) <= budget
