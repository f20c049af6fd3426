from itertools import permutations

import pytest
from chat_server import completion, profile, prompt_of
from support import KETTLE, add_procedure, take, watch, write_stills

from egocue import Busy, Observation, Receipt, Settings, Tick, Utterance

SEEN = {
    "boil": "boil some water in the kettle",
    "filter": "place paper filter into the dripper",
    "grind": "grinding coffee beans",
    "grounds": "add the coffee grounds to the filter",
    "pour": "pour hot water onto the grounds",
}
BOIL, FILTER, GRIND, GROUNDS, POUR = SEEN.values()
WARNING = "Before you tip the grounds into the filter, you still need to put a paper filter in the dripper."
QUESTION = "Before you tip the grounds into the filter: did you put a paper filter in the dripper?"
SOUP = {
    "name": "Noodle soup",
    "steps": [
        {"id": "boil", "text": "Boil the water"},
        {"id": "chop", "text": "Chop an onion"},
        {"id": "cook", "text": "Add the noodles to the pot", "needs": ["boil", "chop"]},
    ],
}


@pytest.fixture
def assistant(assistant):
    add_procedure(assistant)
    return assistant


def states(assistant, **options):
    return [
        (run.procedure, run.state, sum(s.state == "done" for s in run.steps))
        for run in assistant.procedures.status(**options)
    ]


def test_every_valid_order_passes_in_silence(assistant):
    [version] = assistant.procedures.all()
    valid = [o for o in permutations(SEEN) if all(o.index(a) < o.index(b) for a, b in version.procedure.edges)]
    for day, order in enumerate(valid, 1):
        assert watch(assistant, *map(SEEN.get, order), start=f"2026-06-{day:02}T09:00") == []
    assert states(assistant, everything=True) == [("Pour-over coffee", "finished", 5)] * 8


def test_a_skipped_step_gets_one_warning_in_each_run(assistant):
    assert watch(assistant, BOIL, GRIND, GROUNDS, GROUNDS, Tick(), POUR, POUR) == [WARNING]
    [hint] = assistant.log()
    assert (hint.kind, hint.time.second, hint.is_question) == ("procedure", 40, False)
    assert "Put a paper filter in the dripper" in assistant.memory.entry(*hint.evidence).text
    assert watch(assistant, BOIL, GRIND, GROUNDS, start="2026-06-01T09:05") == [WARNING]


def test_an_interruption_and_an_interleaved_task_pass_in_silence(assistant):
    add_procedure(assistant, SOUP)
    assert watch(assistant, BOIL, "answer the phone", "chopping onions", FILTER, "wash hands", GRIND) == []
    assert states(assistant) == [("Pour-over coffee", "open", 3), ("Noodle soup", "open", 2)]
    assert watch(assistant, "put noodles in the pot", GROUNDS, POUR, start="2026-06-01T11:00") == []
    assert states(assistant, everything=True) == [("Pour-over coffee", "finished", 5), ("Noodle soup", "finished", 3)]


def test_everyday_life_and_an_exclusion_begin_no_run(assistant):
    assert watch(assistant, "wash the dripper", "pour water", "open fridge", "pick up the beans") == []
    assert watch(assistant, "open the jar of instant coffee", BOIL, POUR, start="2026-06-02T09:00") == []
    assert states(assistant) == []
    assert [why for _, why in assistant.procedures.find("making instant coffee")] == ["using instant coffee"]
    assert assistant.procedures.find("fix a puncture") == []


def test_two_loose_matches_out_of_order_give_no_warning_until_a_third_bears_them_out(assistant):
    assert watch(assistant, "boil pasta", "pour water") == []
    [hint] = watch(assistant, GRIND, start="2026-06-01T09:01")
    assert "paper filter" in hint
    [run] = assistant.procedures.status()
    assert run.corrections[0].correction.count("the wearer has to") == 1


@pytest.mark.parametrize(("answer", "state"), [("yes", "claimed"), ("no, not yet", "next")])
def test_after_a_restart_it_knows_where_it_was_and_asks_of_what_it_may_have_missed(
    assistant, open_assistant, answer, state
):
    watch(assistant, BOIL, GRIND)
    assistant.close()
    again = open_assistant()
    assert watch(again, Utterance("where was I?"), GROUNDS, Utterance(answer), POUR, start="2026-06-01T09:01") == [
        "Pour-over coffee: 2 of 5 steps done. The last was to grind the beans. "
        "Next, put a paper filter in the dripper.",
        QUESTION,
    ]
    assert again.procedures.status(everything=True)[0].steps[1].state == state


def test_the_wearer_may_announce_a_task_and_tell_of_a_step(assistant):
    assert (
        assistant.tell("I'm making a pour-over coffee", "2026-06-01 08:59").summary
        == "I am following Pour-over coffee."
    )
    assistant.tell("remind me to grind the beans tomorrow", "2026-06-01 08:59")
    assert (
        "Done: Put a paper filter"
        in assistant.tell("I've already put the filter in the dripper", "2026-06-01 08:59").summary
    )
    [hint] = watch(assistant, GROUNDS)
    assert "grind the beans" in hint and "paper filter" not in hint


def test_a_warning_is_given_only_when_its_condition_holds(assistant):
    add_procedure(assistant, warnings=[{"step": "pour", "text": "hold the lid down", "when": "using the old kettle"}])
    assert watch(assistant, *SEEN.values()) == []
    assert watch(assistant, "fill the old kettle", *SEEN.values(), start="2026-06-02T09:00") == ["Hold the lid down."]


def test_it_passes_the_same_gate_and_log(assistant):
    assistant.tell(KETTLE, "2026-05-01 09:00")
    watch(assistant, "boil water", GRIND)
    assert take(assistant, Observation("lift kettle"), "2026-06-01 09:00:40").hint.kind == "recall"
    assert take(assistant, Observation(GROUNDS), "2026-06-01 09:00:42").reason == "too soon after the last hint"
    assistant.step(Receipt(assistant.step(Tick(), "2026-06-01 09:00:49").hint.id, False), "2026-06-01 09:00:49")
    hint = take(assistant, Tick(), "2026-06-01 09:00:50").hint
    assert hint.text == WARNING
    assert watch(assistant, "boil water", GRIND, Busy(), GROUNDS, FILTER, Busy(False), start="2026-06-02T09:00") == []
    assistant.feedback(hint.id, "never")
    assert watch(assistant, "boil water", GRIND, GROUNDS, start="2026-06-03T09:00") == []


def test_a_server_is_shown_the_tree_and_may_veto(assistant, open_assistant, server):
    server.answer = lambda request: completion("No.")
    verified = open_assistant(settings=profile(server.url, uses=["verification"]))
    assert watch(verified, BOIL, GRIND, GROUNDS, Tick()) == []
    assert f"Done, by wearer: {GRIND}" in prompt_of(server.requests[-1])


def test_from_pixels_it_asks(open_assistant, tmp_path):
    assistant = open_assistant(tmp_path / "film", settings=Settings(perception={"captions": False}))
    steps = [
        ("cat", "Look at the tabby cat", []),
        ("coins", "Count the old coins", []),
        ("cup", "Serve a cup of espresso", ["coins"]),
    ]
    add_procedure(assistant, {"name": "Morning", "steps": [{"id": a, "text": b, "needs": c} for a, b, c in steps]})
    [hint] = assistant.run(write_stills(tmp_path / "a.mp4", ("chelsea", 5), ("coffee", 5)), "2026-06-01 09:00")
    assert (hint.text, hint.is_question) == ("Before you serve a cup of espresso: did you count the old coins?", True)
    assert 5 < hint.t < 10


def test_a_forgotten_narration_is_not_written_in_the_journal_later(assistant):
    watch(assistant, "open the jar of zorblat instant coffee")
    [seen] = [found.entry for found in assistant.recall("zorblat") if found.entry.source == "seen"]
    assistant.forget(seen.id)
    watch(assistant, BOIL, FILTER, GRIND, start="2026-06-01T09:01")
    assert states(assistant) == [("Pour-over coffee", "open", 3)]
    assert "zorblat" not in str(list(assistant.export()))
