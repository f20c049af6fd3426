import builtins
import random

import pytest
from programs import bare, program, shipped_with
from support import KETTLE, remember, see

from egocue.lab.evolve import editing
from egocue.lab.evolve.draft import confined
from egocue.lab.evolve.transformations import STAGES, Move, applied, is_assembled, moves
from egocue.memory_graph.program.source import shipped_source


def stages_of(source, function="search"):
    return [stage.name for stage in STAGES[function] if stage.line in editing.lines_of(source, function)]


@pytest.mark.parametrize("function", STAGES)
def test_every_move_makes_a_program_that_runs(function, open_assistant, tmp_path):
    remember(open_assistant(), tmp_path, "Sam: I bought a dog last week. " * 5, "Mowed the lawn.", KETTLE)
    source = bare()
    for name in [move.target for move in moves(source, function) if move.kind in ("add", "replace")]:
        source = applied(Move("add", name), source)
        assert name in stages_of(source, function) and is_assembled(source)
        assistant = open_assistant(program=(running := confined(source)), overlay=True)
        if function == "search":
            assert assistant.recall("When did Sam buy a pet in March 2026?", 1)[0].entry.id == "m1"
        else:
            assert see(assistant, "fill the kettle").hint and not see(assistant, "open the door").hint
        running.close()


def test_any_walk_of_moves_leaves_stages_in_order_and_nothing_unused_or_missing():
    rng, source = random.Random(0), shipped_source()
    for _ in range(25):
        source = applied(rng.choice([move for move in moves(source, "search") if move.kind != "raise"]), source)
        lines = [stage.line for stage in STAGES["search"]]
        present = [line for line in editing.lines_of(source, "search") if line in lines]
        assert present == sorted(present, key=lines.index) and sum("fused_by" in line for line in present) == 1
        exec(source, names := {})
        assert all(source.count(name) > 1 for name in editing.definitions(source) if name not in editing.ENTRY_POINTS)
        called = {word for f in names.values() if hasattr(f, "__code__") for word in f.__code__.co_names}
        assert not {word for word in called if word.isupper() and word != "IGNORECASE"} - {*names, *dir(builtins)}


def test_removing_a_stage_undoes_adding_it():
    added = applied(Move("add", "sentences"), shipped_source())
    assert "keys += sentence_keys(entry, tools)" in editing.lines_of(added, "construct")
    assert applied(Move("remove", "sentences"), added) == shipped_source()


def test_a_constant_keeps_its_type_and_only_those_that_the_task_reaches_are_offered():
    source = shipped_with("DEPTH = 1\nWORDS_WEIGHT = 1.0")
    for move in (Move("raise", "DEPTH"), Move("lower", "WORDS_WEIGHT")):
        source = applied(move, source)
    assert "DEPTH = 2\n" in source and "WORDS_WEIGHT = 0.62\n" in source
    assert "DEPTH" not in {move.target for move in moves(source, "bring_up")}


def test_stages_that_a_task_cannot_judge_are_never_removed():
    assert all(name in bare() for name in ("by_sight(", "by_fragments(", "truth_first(", "day_first("))


@pytest.mark.parametrize(
    "source",
    [
        program(),
        shipped_with("import os"),
        shipped_with("DEPTH = int('5')"),
        shipped_with("print(1)"),
        shipped_source().replace("    return day_first", "    open('x')\n    return day_first"),
    ],
)
def test_code_from_elsewhere_is_not_taken_for_egocue_s_own(source):
    assert not is_assembled(source)
