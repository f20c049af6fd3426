from support import DESCALE, remember, see

from egocue import Observation


def statuses(assistant):
    return [intent.status for intent in assistant.intents()]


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


def test_no_trigger_is_invented(assistant):
    understood = assistant.tell("Remind me to call the bank.")
    assert (understood.kind, understood.triggers) == ("request", ())
    assert understood.question


def test_text_that_the_camera_sees_makes_no_intent(assistant):
    see(assistant, DESCALE)
    assert assistant.intents() == []
    assert not see(assistant, "use coffee machine", "2026-06-02").hint


def test_a_request_not_to_do_something_keeps_its_not(assistant):
    assistant.tell("Next time I'm at the supermarket, remind me not to buy sweets.", "2026-05-01")
    assert assistant.intents()[0].goal == "not to buy sweets"
    assert see(assistant, "enter the supermarket").hint.text == "A reminder: don't buy sweets."
