import pytest
from support import KETTLE, remember, see, write_lines

from egocue import Observation, Receipt, Settings, Utterance

PEANUTS = "I am allergic to peanuts, they make my throat swell."
FRIEND = "At Jo's party I learnt that her friend Tariq gets a terrible rash from strawberries."


def test_a_lesson_is_said_once_per_occasion_across_a_restart(open_assistant, tmp_path):
    remember(open_assistant(), tmp_path, KETTLE)
    hint = see(open_assistant(), "fill the kettle", "2026-06-01T08:00").hint
    assert (hint.kind, hint.evidence) == ("recall", ("m1",))
    assert hint.text == "The kettle lid falls off when you pour, so hold it down."
    again = see(open_assistant(), "pick up kettle", "2026-06-01T08:20")
    assert (again.hint, again.reason) == (None, f"already said on this occasion, as {hint.id}")
    assert see(open_assistant(), "pick up kettle", "2026-06-02T08:00").hint


@pytest.mark.parametrize(
    ("note", "sets_off", "near_miss"),
    [
        ("The doctor says I must avoid dairy, it upsets my gut.", "grate the cheddar", "peel a carrot"),
        ("Remind me at the tip to ask about old paint.", "arrive at the tip", "tip rice into pan"),
        ("The frying pan handle is loose, so lift it with both hands.", "lift frying pan", "lift the kettle"),
        ("I am allergic to eggplant.", "slice aubergines", "slice a courgette"),
        ("The doctor says coffee gives me palpitations, so I must stop.", "pour coffee", "wipe the coffee table"),
        ("The theodolite tips over unless I lock its legs first.", "unpack theodolite", "lock the door"),
    ],
)
def test_categories_synonyms_and_unknown_things(assistant, tmp_path, note, sets_off, near_miss):
    remember(assistant, tmp_path, note)
    assert see(assistant, near_miss).reason == "no cue matches what is in view"
    assert see(assistant, sets_off).hint


def test_nothing_is_known_before_it_was_written(assistant, tmp_path):
    remember(assistant, tmp_path, KETTLE)
    assert not see(assistant, "fill the kettle", "2026-02-01T08:00").hint


def test_a_problem_that_has_ended_is_not_brought_up(assistant, tmp_path):
    remember(assistant, tmp_path, KETTLE, PEANUTS, "Threw out the old kettle and bought a new one with a proper lid.")
    assert see(assistant, "fill the kettle").reason == "no longer true: ended by [m3]"
    assert see(assistant, "fill the kettle", "2026-03-02T12:00").hint
    assert see(assistant, "open peanuts").hint


def test_hours_are_local_on_both_sides_of_a_clock_change(assistant, tmp_path):
    remember(assistant, tmp_path, "No coffee after 3pm, the doctor says it wrecks my sleep.")
    for day in ("2026-03-28", "2026-03-30"):
        assert see(assistant, "make coffee", f"{day}T14:50").reason == 'it holds only "after 3pm"'
        assert see(assistant, "make coffee", f"{day}T15:10").hint


def test_two_entries_months_apart_make_one_hint_until_one_of_them_ends(assistant, tmp_path):
    remember(assistant, tmp_path, FRIEND)
    assert see(assistant, "slice strawberries", "2026-04-01").reason == "it is about someone or somewhere else"
    moved_in = assistant.tell("Tariq has moved into our spare room and eats with us every night.", "2026-05-20")
    hint = see(assistant, "slice strawberries").hint
    assert hint.evidence == ("m1", moved_in.id)
    assert "rash" in hint.text
    assistant.tell("Tariq has moved out and gone back to Leeds.", "2026-07-01")
    assert not see(assistant, "slice strawberries", "2026-07-02").hint


def test_something_ever_present_is_no_sign(assistant, tmp_path):
    remember(assistant, tmp_path, KETTLE)
    rows = [{"time": 1773000000 + 3600 * n, "text": "I filled the kettle."} for n in range(250)]
    assistant.ingest(write_lines(tmp_path / "routine.jsonl", rows))
    assert "too common" in see(assistant, "fill the kettle").reason


def test_a_candidate_that_loses_is_not_spent(assistant, tmp_path):
    remember(assistant, tmp_path, KETTLE, PEANUTS)
    first = see(assistant, "put peanuts beside the kettle", "2026-06-01T09:00:00")
    assert [verdict.reason for verdict in first.held] == ["another hint goes first"]
    early = see(assistant, "put peanuts beside the kettle", "2026-06-01T09:00:02")
    assert "too soon after the last hint" in [verdict.reason for verdict in early.held]
    second = see(assistant, "put peanuts beside the kettle", "2026-06-01T09:00:30")
    assert {first.hint.evidence, second.hint.evidence} == {("m1",), ("m2",)}


def test_the_hourly_limit(open_assistant, tmp_path):
    assistant = open_assistant(settings=Settings(policy={"hints_per_hour": 1}))
    remember(assistant, tmp_path, KETTLE, PEANUTS)
    assert see(assistant, "take kettle", "2026-06-01T09:00").hint
    assert "limit of 1" in see(assistant, "take peanuts", "2026-06-01T09:30").reason
    assert see(assistant, "take peanuts", "2026-06-01T10:01").hint


def test_only_a_delivered_hint_is_spent(assistant, tmp_path):
    remember(assistant, tmp_path, KETTLE)

    def hint_at(clock):
        return assistant.step(Observation("take kettle"), f"2026-06-01T{clock}").hint

    assistant.step(Receipt(hint_at("09:00:00").id, delivered=False), "2026-06-01T09:00:00")
    assert hint_at("09:00:01")
    assert not hint_at("09:00:15"), "its receipt is still awaited"
    assert hint_at("09:01:00"), "no receipt came"


def test_the_wearer_is_not_told_what_they_have_just_said(assistant):
    see(assistant, "pour from kettle", "2026-06-01T09:00:00")
    assistant.step(Utterance(KETTLE), "2026-06-01T09:00:03")
    assert "ever since this was said" in see(assistant, "put down kettle", "2026-06-01T09:00:10").reason
    assert see(assistant, "take kettle", "2026-06-02T09:00").hint
