import pytest
from support import DESCALE, KETTLE, remember, said_at, see, statuses, take, write_lines

from egocue import Observation, Report, Utterance
from egocue.memory_graph.passages import is_quoted


def test_a_reminder_fires_once_and_closes_on_delivery(assistant):
    understood = assistant.tell(DESCALE, "2026-05-01")
    assert (understood.kind, understood.triggers, understood.question) == ("request", ("coffee machine",), None)
    assert not see(assistant, "drink coffee").hint
    assert assistant.step(Observation("switch on the espresso machine"), "2026-06-01T10:00").hint
    assert statuses(assistant) == ["pending"], "proposing is not delivering"
    hint = see(assistant, "wipe the coffee machine", "2026-06-01T11:00").hint
    assert (hint.kind, hint.text, hint.evidence) == (
        "intent",
        "Remember to descale the coffee machine.",
        (understood.id,),
    )
    assert statuses(assistant) == ["done"]
    assert not see(assistant, "wipe the coffee machine", "2026-07-01").hint


def test_asking_twice_is_one_request_and_asking_after_delivery_is_another(assistant):
    assistant.tell(DESCALE, "2026-05-01")
    assert assistant.tell(DESCALE, "2026-05-02").summary.startswith("I knew that already")
    assert len(see(assistant, "use coffee machine", "2026-06-01T09:00:30").hint.evidence) == 2
    assistant.tell(DESCALE, "2026-06-01T09:00:05")  # A file watched quickly puts the delivery ahead of the clock.
    assert statuses(assistant) == ["done", "pending"]
    assert see(assistant, "use coffee machine", "2026-06-01T09:05").hint


def test_later_words_close_the_right_request(assistant, tmp_path):
    plant = "When I next see the watering can, remind me to feed the tomatoes."
    remember(assistant, tmp_path, DESCALE, plant, "Descaled the coffee machine, no need to remind me.")
    assert statuses(assistant) == ["closed", "pending"]
    assert not see(assistant, "use coffee machine").hint


def test_a_change_moves_the_trigger(assistant):
    assistant.tell("When I next see my bike, remind me to pump up the tyres.", "2026-05-01")
    assistant.tell("Actually, make the tyre reminder for when I pick up my helmet instead.", "2026-05-02")
    assert not see(assistant, "move the bike").hint
    assert see(assistant, "put on helmet", "2026-06-02").hint.text == "Remember to pump up the tyres."


def test_with_no_condition_it_waits_and_asks_once(assistant):
    asked = take(assistant, Utterance("Remind me to call the bank."), "2026-05-04 10:00")
    assert (asked.hint.text, asked.hint.is_question, asked.rulings[0].choice) == (
        "When should I remind you?",
        True,
        "ask",
    )
    [intent] = assistant.intents()
    assert (intent.status, intent.condition, intent.due) == ("pending", "", None)
    assert not see(assistant, "walk past the bank", "2026-05-04 10:01").hint
    assert not said_at(assistant, "2026-05-04 10:02")
    assert assistant.tell("tomorrow at 11am", "2026-05-04 10:03").intents == (intent.id,)
    assert said_at(assistant, "2026-05-05 11:00") == "Remember to call the bank."


def test_the_question_that_tell_prints_is_no_hint(assistant):
    assert assistant.tell("Remind me to call the bank.").question
    assert assistant.log() == []


@pytest.mark.parametrize(
    "words",
    [
        "Mum always used to remind me to wear a scarf when I left the house.",
        "Tom asked Sue to remind him to buy milk at five.",
        "This song reminds me of Lisbon.",
        KETTLE,
    ],
)
def test_what_is_no_request_makes_no_intent(assistant, words):
    assistant.tell(words)
    assert assistant.intents() == []


def test_a_request_needs_no_remind_me_and_a_list_holds_several(assistant):
    assistant.tell("I need to ring the vet at 4pm", "2026-05-04 08:00")
    assistant.tell("To do:\n- Post the parcel at 11:30.\n- Feed the fish when I see the aquarium.", "2026-05-04 08:05")
    assert [(intent.goal, intent.condition) for intent in assistant.intents()] == [
        ("ring the vet", "on Monday 4 May 2026 at 16:00"),
        ("Post the parcel", "on Monday 4 May 2026 at 11:30"),
        ("Feed the fish", "when I see the aquarium"),
    ]


def test_a_request_is_never_a_recall_cue_too(assistant):
    assistant.tell(DESCALE, "2026-05-01")
    assert see(assistant, "use coffee machine").held == ()
    assert see(assistant, "use coffee machine", "2026-07-01").held == ()


def test_a_report_neither_makes_nor_ends_an_intent(assistant):
    assistant.tell(DESCALE, "2026-05-01")
    for text in ("Remind me to wire the money at 5pm.", "Cancel the descaling reminder."):
        take(assistant, Report(text), "2026-05-02")
    assert statuses(assistant) == ["pending"]


def test_words_that_were_also_seen_are_still_heard(assistant):
    see(assistant, DESCALE, "2026-05-01")
    assert assistant.tell(DESCALE, "2026-05-01").kind == "request"
    assert assistant.tell(DESCALE, "2026-05-01").summary.startswith("I knew that already")
    assert statuses(assistant) == ["pending"]


def test_text_that_the_camera_sees_makes_no_intent(assistant):
    see(assistant, DESCALE)
    assert assistant.intents() == []
    assert not see(assistant, "use coffee machine", "2026-06-02").hint


def test_a_request_not_to_do_something_keeps_its_not(assistant):
    assistant.tell("Next time I'm at the supermarket, remind me not to buy sweets.", "2026-05-01")
    assert assistant.intents()[0].goal == "not to buy sweets"
    assert see(assistant, "enter the supermarket").hint.text == "A reminder: don't buy sweets."


def test_a_request_deep_in_a_long_quotation_is_not_the_wearers(assistant, tmp_path):
    chatter = "The ferry was late again and we sat on the quay for hours with nothing to eat but crisps. " * 4
    request = "Next time I'm at the garden centre, remind me to buy compost."
    remember(assistant, tmp_path, f'Ana said: "{chatter}{request}"')
    assert statuses(assistant) == []
    write_lines(tmp_path / "own.jsonl", [{"time": "2026-04-01", "text": f'Ana said: "{chatter.strip()}" {request}'}])
    assistant.ingest(tmp_path / "own.jsonl", for_video=False)
    assert [intent.goal for intent in assistant.intents()] == ["buy compost"]


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('He said "no. Do it"', True),
        ("He said \u201cDo it\u201d", True),
        ('He said "no". Do it', False),
        ('The 5" pipe leaks.\nDo  it', False),
    ],
)
def test_what_is_quoted(text, quoted):
    assert is_quoted("Do it", text) is quoted


def test_a_goal_in_the_next_sentence_belongs_to_the_request(assistant, tmp_path):
    remember(assistant, tmp_path, "Could you catch me next time I open the shed? I need to find the pump for Ali.")
    [intent] = assistant.intents()
    assert (intent.goal, intent.triggers) == ("find the pump for Ali", ("shed",))


def test_a_like_errand_in_a_history_closes_nothing(assistant, tmp_path):
    request = "When I get the ironing board out, remind me to sew the button on my grey coat."
    remember(assistant, tmp_path, request, "Sewed the button back on my blue shirt at last.")
    assert statuses(assistant) == ["pending"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (
            "I owe Nadia for the theatre. Next time I use the whisk, tell me to send her thirty pounds.",
            "You owe Nadia for the theatre, so remember to send her thirty pounds.",
        ),
        ("Next time I use the whisk, tell me to ring Al. Please don't let me forget.", "Remember to ring Al."),
        (
            "The whisk only comes out when the kids are here. When I use it next, remind me to ask them about Easter.",
            "Remember to ask them about Easter.",
        ),
    ],
)
def test_a_reminder_makes_sense_weeks_later(assistant, words, said):
    assistant.tell(words, "2026-05-01")
    assert see(assistant, "pick up whisk").hint.text == said
