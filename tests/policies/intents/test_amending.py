from datetime import datetime

import numpy as np
import pytest
from support import DESCALE, said_at, see, statuses, take, write_lines

from egocue import EgocueError, Observation, Utterance


@pytest.fixture
def calls(assistant):
    assistant.tell("Remind me to call Bob at 3pm.", "2026-05-04 08:00")
    assistant.tell("Remind me to call the dentist at 4pm.", "2026-05-04 08:01")
    return assistant


def hours(assistant):
    return [intent.due and f"{intent.due.astimezone(assistant.zone):%a %H:%M}" for intent in assistant.intents()]


@pytest.mark.parametrize(
    ("words", "due"),
    [
        ("Move the dentist call to 5:30.", ["Mon 15:00", "Mon 17:30"]),
        ("Make the call to Bob tomorrow instead.", ["Tue 15:00", "Mon 16:00"]),
        ("Push the call to Bob back by half an hour.", ["Mon 15:30", "Mon 16:00"]),
        ("Bring the dentist call forward an hour.", ["Mon 15:00", "Mon 15:00"]),
        ("Cancel the dentist reminder.", ["Mon 15:00", None]),
        ("I already called Bob.", [None, "Mon 16:00"]),
        ("Cancel all my reminders.", [None, None]),
        ("Bob is a funny man.", ["Mon 15:00", "Mon 16:00"]),
        ("Cancel the reminder about the library books.", ["Mon 15:00", "Mon 16:00"]),
    ],
)
def test_later_words_amend_the_right_intent_only(calls, words, due):
    calls.tell(words, "2026-05-04 10:00")
    assert hours(calls) == due
    assert [intent.goal for intent in calls.intents()] == ["call Bob", "call the dentist"]


def test_it_asks_when_two_fit_and_takes_the_answer_after_a_restart(calls, open_assistant):
    asked = calls.tell("Cancel the call.", "2026-05-04 10:00")
    assert asked.question == 'Which one do you mean: "call Bob" or "call the dentist"?'
    assert statuses(calls) == ["pending", "pending"]
    answer = open_assistant().tell("the dentist one", "2026-05-04 10:01")
    assert statuses(calls) == ["pending", "closed"]
    assert calls.intents()[1].evidence[1:] == (asked.id, answer.id)


def test_a_question_is_forgotten_with_the_request_that_it_quotes(calls):
    assert "dentist" in take(calls, Utterance("Cancel the call."), "2026-05-04 10:00").hint.text
    calls.forget(*calls.intents()[1].evidence)
    assert not any(b"dentist" in path.read_bytes() for path in calls.home.iterdir())


def test_a_forgotten_thing_is_not_stored_again_by_the_next_frame(assistant, models):
    request = assistant.tell("Next time I see the zither, remind me to tune it.", "2026-05-04 08:00")
    see(assistant, "open fridge")
    assistant.forget(request.id)
    assistant.step(Observation(views=models.image_encoder.views(np.zeros((8, 8, 3), np.uint8))), "2026-06-02")
    assert not any(b"zither" in path.read_bytes() for path in assistant.home.iterdir())


def test_ending_it_twice_does_not_end_its_neighbour(calls):
    for minute in (0, 30):
        calls.tell("No need to call the dentist any more.", f"2026-05-04 10:{minute:02}")
    assert statuses(calls) == ["pending", "closed"]


def test_a_snooze_brings_back_what_was_just_said(calls):
    assert said_at(calls, "2026-05-04 15:00")
    calls.tell("Snooze that for 20 minutes.", "2026-05-04 15:01")
    assert not said_at(calls, "2026-05-04 15:20")
    assert said_at(calls, "2026-05-04 15:21") == "Remember to call Bob."
    assert len({hint.key for hint in calls.log()}) == 2


def test_an_added_condition_holds_beside_the_first(assistant):
    first = assistant.tell(DESCALE, "2026-05-04 08:00")
    second = assistant.tell("Only remind me about the descaling at weekends.", "2026-05-04 09:00")
    assert not see(assistant, "use coffee machine", "2026-05-05").hint
    assert see(assistant, "use coffee machine", "2026-05-09").hint.evidence == (first.id, second.id)


def test_one_day_can_be_taken_out_of_a_recurrence(assistant):
    assistant.tell("Every day at 8am remind me to take my pills.", "2026-05-04 09:00")
    assistant.tell("Skip the pills reminder tomorrow.", "2026-05-04 10:00")
    assert hours(assistant) == ["Wed 08:00"]


@pytest.mark.parametrize("request_words", ["Remind me to email Priya.", "Remind me to email Priya on 30 February."])
def test_an_answer_goes_to_its_question_though_another_reminder_fired_between(calls, request_words):
    assert calls.tell(request_words, "2026-05-04 14:59").question
    assert said_at(calls, "2026-05-04 15:00") == "Remember to call Bob."
    calls.tell("6 May at 9am", "2026-05-04 15:01")
    assert hours(calls) == [None, "Mon 16:00", "Wed 09:00"]


@pytest.mark.parametrize(("words", "status"), [("Never mind.", "closed"), ("No.", "pending")])
def test_a_request_is_taken_back_in_two_words(calls, words, status):
    calls.tell(words, "2026-05-04 08:02")
    assert statuses(calls) == ["pending", status]


def test_an_unclear_new_time_leaves_the_old_one(calls):
    assert "no such time" in calls.tell("Move the call to Bob to 25:00.", "2026-05-04 10:00").question
    assert hours(calls) == ["Mon 15:00", "Mon 16:00"]


def test_forgetting_a_change_undoes_it_and_the_past_is_kept(calls):
    change = calls.tell("Cancel the dentist reminder.", "2026-05-04 10:00")
    assert [intent.status for intent in calls.intents(datetime(2026, 5, 4, 9))] == ["pending", "pending"]
    assert {r.entry.id: r.superseded_by for r in calls.recall("dentist")}[calls.intents()[1].evidence[0]] == change.id
    calls.forget(change.id)
    assert statuses(calls) == ["pending", "pending"]


def test_a_cancellation_may_be_ingested_before_its_request(assistant, tmp_path):
    for name, day, text in (("b", 2, "Descaled the coffee machine, no need to remind me."), ("a", 1, DESCALE)):
        assistant.ingest(write_lines(tmp_path / name, [{"time": f"2026-03-0{day}", "text": text}]), for_video=False)
    assert statuses(assistant) == ["closed"]


def test_an_edit_is_whole_or_nothing(calls):
    bob = calls.intents()[0]
    with pytest.raises(EgocueError, match="Nothing was changed"):
        calls.edit_intent(bob.id, when="yesterday at 9am", goal="text Bob", at="2026-05-04 10:00")
    assert calls.intents()[0] == bob
    edited = calls.edit_intent(bob.id, when="when I see the car", at="2026-05-04 10:00")
    assert (edited.triggers, edited.due, edited.evidence) == (("car",), None, bob.evidence)
    calls.cancel_intent(bob.id)
    with pytest.raises(EgocueError, match="no longer pending"):
        calls.edit_intent(bob.id, when="at 5pm")
