from datetime import UTC, datetime

import pytest
from support import photograph, remember, see

from egocue import Answer, EgocueError
from egocue.core.events import Scene

NOON = "2026-06-01 12:00"
UNKNOWN = Answer("I don't know.")


def test_a_told_place_comes_with_its_local_time_and_not_before_it(assistant):
    told = assistant.tell("I put my passport in the blue drawer.", "2026-05-31 14:05")
    assert assistant.ask("Where's my passport?", NOON) == Answer(
        "You put your passport in the blue drawer. You told me yesterday at 14:05.",
        (told.id,),
        datetime(2026, 5, 31, 12, 5, tzinfo=UTC),
    )
    assert "on 31 May 2026 at 14:05" in assistant.ask("Where's my passport?", "2027-01-05 09:00").text
    assert assistant.ask("Where's my passport?", "2026-05-31 14:04") == UNKNOWN


def test_the_newest_of_words_and_narrations_says_where(assistant):
    assistant.tell("My keys are in the bowl.", "2026-06-01 08:00")
    see(assistant, "put keys on the shelf", "2026-06-01 09:00")
    assert assistant.ask("where are my keys", NOON).text == "Today at 09:00 I saw you put keys on the shelf."
    assistant.tell("Found my keys and hung them on the hook.", "2026-06-01 10:00")
    assert "on the hook" in assistant.ask("where are my keys", NOON).text


def test_lookalikes_say_nothing_of_where_a_thing_is(assistant, tmp_path):
    remember(
        assistant,
        tmp_path,
        "Sam's keys are on the piano.",
        "Remind me to put the keys in the safe tomorrow at nine.",
        "Had key lime pie at the cafe.",
        'Lena said: "My keys are in the car."',
        "If I left the keys in the door I'd be in trouble.",
        "Talked about keys at the pub.",
        "I put the glass in the cupboard.",
    )
    assert assistant.ask("Where are my keys?", NOON) == UNKNOWN
    assert assistant.ask("Where are my glasses?", NOON) == UNKNOWN
    assert assistant.ask("Where are Sam's keys?", NOON).evidence == ("m1",)


def test_a_superseded_fact_is_never_the_answer(assistant, tmp_path):
    remember(assistant, tmp_path, "My passport is in the desk drawer.", "My passport is in the safe now.")
    assert assistant.ask("What is in the desk drawer?", "2026-03-01 12:00").evidence == ("m1",)
    assert assistant.ask("What is in the desk drawer?", NOON) == UNKNOWN


def test_a_fact_is_quoted_only_if_it_answers(assistant, tmp_path):
    remember(
        assistant,
        tmp_path,
        "The wifi password is hunter2.",
        "I forgot the wifi password again.",
        "I'm allergic to penicillin.",
        "I have a peanut allergy.",
        "Tom is allergic to shellfish.",
        "I'm not allergic to eggs.",
    )
    assert assistant.ask("What's the wifi password?", NOON).evidence == ("m1",)
    assert assistant.ask("What am I allergic to?", NOON).evidence == ("m4", "m3")
    assert assistant.ask("What's the email password?", NOON) == UNKNOWN


def test_a_deed_is_the_wearers_own_and_on_the_day_asked(assistant, tmp_path):
    remember(assistant, tmp_path, "Paid the rent.", "Ravi paid the rent.", "I nearly paid the rent twice.")
    see(assistant, "turn on oven")
    assert assistant.ask("When did I last pay the rent?", NOON).evidence == ("m1",)
    assert assistant.ask("Did I pay the rent today?", NOON) == UNKNOWN
    assert assistant.ask("Did I turn on the oven today?", NOON).evidence
    assert assistant.ask("Did I turn off the oven?", NOON) == UNKNOWN


def test_reminders_are_listed_soonest_first_and_within_the_limits(assistant):
    assert assistant.ask("What are my reminders?", NOON).text == "You have no reminders pending."
    goals = ["call Bob", "water the ferns", "post the parcel", "feed the cat", "book the van", "pay the rent"]
    told = [assistant.tell(f"Remind me to {goal} at {9 - n}pm", f"2026-06-01 08:0{n}") for n, goal in enumerate(goals)]
    answer = assistant.ask("What are my reminders?", NOON)
    assert answer.text.startswith("You have 6 reminders. Pay the rent, on Monday 1 June 2026 at 16:00.")
    assert answer.text.endswith(f"And {6 - len(answer.evidence)} more.")
    assert answer.evidence[0] == told[-1].id
    assert len(answer.text) <= 300


def test_a_frame_is_believed_and_its_caption_is_not(assistant, models):
    assistant.tell("The cat is in the garden.", "2026-06-01 08:00")
    seen_at, views = datetime(2026, 6, 1, 7, tzinfo=UTC), models.image_encoder.views(photograph("chelsea"))
    assistant.step(Scene("The keys are on the table.", ("cat", "sofa"), views, seen_at), seen_at)
    answer = assistant.ask("Where is the cat?", NOON)
    assert answer.text.startswith("I think I last saw the cat today at 09:00, with the sofa in view. The cat is in")
    assert (answer.time, len(answer.evidence)) == (seen_at, 2)
    assert assistant.ask("Where are the keys?", NOON) == UNKNOWN
    assert assistant.ask("Where is Anna's cat?", NOON) == UNKNOWN


def test_a_long_entry_is_cut_and_keeps_its_time(assistant, tmp_path):
    remember(assistant, tmp_path, f"The drill is in the {'very ' * 45}big box under the {'x' * 200} bench.")
    text = assistant.ask("Where is the drill?", NOON).text
    assert len(text) <= 300
    assert text.endswith("on 1 March at 09:00.")


def test_odd_questions_get_no_answer_and_an_empty_one_is_refused(assistant, tmp_path):
    remember(assistant, tmp_path, "The drill is in the garage.")
    for question in ["?", "where is", "where is the", "did I", 'what is "( OR *', "where is \U0001f511", "ok " * 600]:
        assert assistant.ask(question, NOON) == UNKNOWN
    with pytest.raises(EgocueError, match="empty"):
        assistant.ask(" ")
