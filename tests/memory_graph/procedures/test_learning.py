import pytest
from support import COFFEE, add_procedure, watch, write_lines

from egocue import EgocueError, JournalRecord

BOIL, FILTER, GRIND, GROUNDS, POUR = (step["text"] for step in COFFEE["steps"])
ORDERS = [
    [BOIL, FILTER, GRIND, GROUNDS, POUR],
    [GRIND, FILTER, GROUNDS, BOIL, POUR],
    [FILTER, BOIL, GRIND, GROUNDS, POUR],
    [GRIND, BOIL, FILTER, GROUNDS, POUR],
]


@pytest.fixture
def learn(assistant, tmp_path):
    def from_runs(*runs, name="Coffee"):
        rows = [
            [{"t": t} | ({"text": each} if isinstance(each, str) else each) for t, each in enumerate(run)]
            for run in runs
        ]
        first = len(list(tmp_path.glob("run-*")))
        return assistant.procedures.learn(
            name, *(write_lines(tmp_path / f"run-{n}.jsonl", run) for n, run in enumerate(rows, first))
        )

    return from_runs


def edges(version):
    return {(version.procedure.by_id[a].text, version.procedure.by_id[b].text) for a, b in version.procedure.edges}


def test_it_learns_the_graph_and_then_warns_by_it(assistant, learn):
    reworded = [GRIND, "check phone", "put the filter in the dripper", GROUNDS, "boiling water", POUR]
    version = learn(*ORDERS, reworded)
    assert edges(version) == {(FILTER, GROUNDS), (GRIND, GROUNDS), (BOIL, POUR), (GROUNDS, POUR)}
    assert [(check.name, check.passed) for check in version.checks] == [
        (name, True) for name in ("safety", "state", "causality", "repeatability")
    ]
    assert len(version.procedure.steps) == 5
    assert watch(assistant, BOIL, GRIND, GROUNDS) == [
        "Before you tip the grounds into the filter, you still need to put a paper filter in the dripper."
    ]
    # That run lacked the filter, which is no sign that the filter is not needed.
    assert assistant.procedures.learn("coffee").procedure.edges == version.procedure.edges


def test_having_come_earlier_once_is_no_dependency(learn):
    version = learn(ORDERS[0])
    assert (len(version.procedure.steps), edges(version)) == (5, set())


def test_an_order_that_has_once_worked_is_not_warned_of(assistant, learn):
    learn(*[ORDERS[0]] * 7, ORDERS[1])
    assert watch(assistant, *ORDERS[1]) == []


def test_only_verified_steps_count(learn):
    unproved, failed = (
        {"actor": "Sam", "action": "Warm the cups", "result": "done"},
        {"action": POUR, "error": "too soon"},
    )
    version = learn(*([*order, unproved] for order in ORDERS), [failed, *ORDERS[0][:-1]])
    assert {step.text for step in version.procedure.steps} == set(ORDERS[0])
    assert (GROUNDS, POUR) in edges(version)
    with pytest.raises(EgocueError, match="No step of Cups is verified"):
        learn([unproved], name="Cups")


def test_a_repeated_error_becomes_a_warning_with_its_condition(assistant, learn):
    def spilt(error):
        return [{"observation": "the big jug is out"}, *ORDERS[1][:-1], {"action": POUR, "error": error}]

    assert learn(*ORDERS, spilt("the filter overflowed")).procedure.warnings == ()
    [warning] = learn(spilt("the filter overflowed again")).procedure.warnings
    assert (warning.text, warning.when, warning.runs) == ("the filter overflowed", "the big jug is out", 2)
    assert watch(assistant, *ORDERS[0]) == []
    assert watch(assistant, "take out the big jug", *ORDERS[0], start="2026-06-02T09:00") == [
        "Careful as you pour the water over the grounds. This has gone wrong 2 times: the filter overflowed."
    ]


def test_a_misapplied_procedure_gets_an_exclusion(assistant):
    add_procedure(assistant)
    assert watch(assistant, "take the French press", BOIL, GRIND, POUR)
    assistant.procedures.record(
        JournalRecord(result="misapplied", observation="using the French press"), "2026-06-01 09:02"
    )
    assert assistant.procedures.learn(COFFEE["name"]).procedure.unless == (
        "using instant coffee",
        "using the French press",
    )
    assert not watch(assistant, "take the French press", BOIL, GRIND, POUR, start="2026-06-02T09:00")


def failed(version):
    return {check.name: check.reason for check in version.checks if not check.passed}


def test_safety_refuses_what_is_dropped_unasked(assistant):
    add_procedure(assistant, warnings=["Mind the steam"])
    shorter = COFFEE | {"steps": COFFEE["steps"][:-1]}
    assert (
        'the required step pour ("Pour the water over the grounds") and the warning "Mind the steam"'
        in failed(add_procedure(assistant, shorter))["safety"]
    )
    assert "safety" in failed(add_procedure(assistant, warnings=["Mind the steam"], pour={"optional": True}))
    assert "safety" in failed(add_procedure(assistant, warnings=[{"text": "Mind the steam", "when": "it is cold"}]))
    assert assistant.procedures.all()[0].number == 1
    assert add_procedure(assistant, shorter, drop=["pour", "Mind the steam"]).accepted


def test_safety_sees_through_a_recipe_that_is_numbered_afresh(assistant, tmp_path):
    def add(*steps):
        (tmp_path / "r.txt").write_text("".join(f"1. {step}\n" for step in steps))
        return assistant.procedures.add(tmp_path / "r.txt")[0]

    add(BOIL, FILTER, POUR)
    assert FILTER in failed(add(BOIL, POUR))["safety"]
    assert add(BOIL, GRIND, FILTER, POUR).accepted


def test_state_refuses_what_cannot_be_completed(assistant):
    assert "past the step grind" in failed(add_procedure(assistant, unless=["grinding the beans"]))["state"]
    assert "no step is required" in failed(add_procedure(assistant, steps=[{"text": BOIL, "optional": True}]))["state"]
    assert assistant.procedures.all() == []


def test_causality_and_repeatability_go_by_the_journal(assistant, learn):
    add_procedure(assistant)
    learn(*ORDERS, name=COFFEE["name"])
    assert list(failed(add_procedure(assistant, grind={"needs": ["boil"]}))) == ["repeatability"]
    backwards = add_procedure(assistant, boil={"needs": ["pour"]}, pour={"needs": ["grounds"]})
    assert (
        failed(backwards)["causality"] == "boil is said to need pour, but came before it in all 4 runs that have both"
    )
    invented = [{"need": "boil", "step": "pour", "runs": 9, "of": 9, "confidence": 1}]
    assert "in 0 of the journal's runs" in failed(add_procedure(assistant, name="Other", support=invented))["causality"]


def test_rollback_goes_back_one_version_at_a_time(assistant):
    for when in ("first", "second", "third"):
        add_procedure(assistant, when=when)
    assert add_procedure(assistant, when="third").number == 3
    assert [assistant.procedures.rollback("coffee").procedure.when for _ in range(2)] == ["second", "first"]
    with pytest.raises(EgocueError, match="no such version"):
        assistant.procedures.rollback("coffee")
    assert assistant.procedures.rollback("coffee", 3).procedure.when == "third"
    assert [version.number for version in assistant.procedures.history("coffee")] == [1, 2, 3, 4, 5, 6]
