from datetime import UTC

import pytest
from support import DESCALE, remember, said_at, see, statuses, take

from egocue import Report, Tick, Utterance
from egocue.core.intents import Condition, Sign
from egocue.memory_graph.quantities import meets_limit
from egocue.policies.intents.describing import described

MONDAY = "2026-05-04 08:00"


def test_closing_the_door_is_not_opening_it(assistant):
    assistant.tell("When I close the front door, remind me to set the alarm.", MONDAY)
    assert not see(assistant, "open the front door").hint
    assert see(assistant, "shut the front door", "2026-06-01 09:01").hint.text == "Remember to set the alarm."


def test_news_may_be_reported_or_said(assistant):
    assistant.tell("Remind me to hang the washing when the washing machine has finished.", MONDAY)
    assistant.tell("When the parcel arrives, remind me to thank Joe.", MONDAY)
    assert not take(assistant, Report("Washing machine: cycle started"), "2026-05-04 09:00").hint
    assert (
        "hang the washing" in take(assistant, Report("Washing machine: cycle complete"), "2026-05-04 10:00").hint.text
    )
    assert not take(assistant, Utterance("The parcel has just been delivered."), "2026-05-04 11:00").hint
    assert said_at(assistant, "2026-05-04 11:00:01") == "Remember to thank Joe."


def test_news_that_came_while_nothing_ran_is_not_lost(open_assistant):
    open_assistant().tell("Remind me to buy the tickets if the fare drops below $80.", MONDAY)
    assert open_assistant().report("Fare check: $99", "2026-05-05") == []
    assert len(open_assistant().report("Fare check: $79.50", "2026-05-06")) == 1
    assert said_at(open_assistant(), "2026-05-07") == "Remember to buy the tickets."


@pytest.mark.parametrize(
    ("sign", "event", "met"),
    [
        ("if it drops below $80", "Fell from $120 to $79.99", True),
        ("if it drops below $80", "Now $80, was $60", False),
        ("when it falls to twenty percent", "Phone 2: battery 20%", True),
        ("if savings go over 1,000 pounds", "At 09:30 the balance is £1,250.40", True),
        ("if it gets colder than -5 degrees", "Outside: -3°", False),
        ("when the queue is 3 or fewer", "2 waiting", True),
        ("when the queue is under 3", "The queue is long", None),
        ("when bus 12 comes", "Bus 12 is here", None),
    ],
)
def test_limits(sign, event, met):
    assert meets_limit(sign, event) is met


def test_a_day_and_a_sign_must_both_hold(assistant):
    assistant.tell("On Thursday, when I pick up the keys, remind me to take the parcel.", MONDAY)
    assert not see(assistant, "pick up the keys", "2026-05-06 09:00").hint
    assert not said_at(assistant, "2026-05-07 09:00")
    assert see(assistant, "pick up the keys", "2026-05-07 17:00").hint


def test_one_intent_waits_for_another(assistant):
    assistant.tell("Remind me to pay the rent at 5pm.", MONDAY)
    assistant.tell("After I've paid the rent, remind me to text the landlord.", "2026-05-04 08:01")
    assert not said_at(assistant, "2026-05-04 12:00")
    assert said_at(assistant, "2026-05-04 17:00:00") == "Remember to pay the rent."
    assert said_at(assistant, "2026-05-04 17:00:10") == "After you pay the rent, remember to text the landlord."


def test_doing_the_thing_closes_it_in_silence(assistant):
    assistant.tell(DESCALE, MONDAY)
    decision = see(assistant, "descale the coffee machine")
    assert (decision.hint, [ruling.choice for ruling in decision.rulings]) == (None, ["done"])
    assert [(intent.status, intent.outcome) for intent in assistant.intents()] == [("done", "seen done")]


def test_doing_it_today_does_not_close_next_week_s(assistant):
    assistant.tell("Remind me to water the ferns on Friday at 6pm.", MONDAY)
    see(assistant, "water the ferns", "2026-05-04 09:00")
    assert statuses(assistant) == ["pending"]


def test_a_clock_reminder_needs_no_frame(assistant):
    assistant.tell("Remind me in 90 seconds to drain the pasta.", MONDAY)
    assert [(hint.t, hint.text) for hint in assistant.run(None, MONDAY, duration=300)] == [
        (90, "Remember to drain the pasta.")
    ]


def test_what_fell_due_while_off_is_said_once_as_late(open_assistant):
    open_assistant().tell("Every day at 9am, remind me to take my pills.", MONDAY)
    hints = open_assistant().run(None, "2026-05-10 08:00", duration=60)
    assert [hint.text for hint in hints] == [
        "This is late, as it was due at 09:00 yesterday. Remember to take your pills."
    ]
    assert said_at(open_assistant(), "2026-05-10 09:00") == "Remember to take your pills."


def test_a_history_raises_no_late_reminder_but_keeps_a_future_one(assistant, tmp_path):
    remember(
        assistant, tmp_path, "Remind me to call Ann tomorrow at 10am.", "Remind me on 1 July at 10am to pay the tax."
    )
    decision = take(assistant, Tick(), "2026-06-01 09:00")
    assert (decision.hint, [ruling.choice for ruling in decision.rulings]) == (None, ["cancel"])
    assert [intent.outcome for intent in assistant.intents()] == ["missed", None]
    assert said_at(assistant, "2026-07-01 10:00") == "Remember to pay the tax."


def test_local_times_survive_daylight_saving(assistant):
    assistant.tell("Every day at 7:30am remind me to feed the hens.", "2026-03-28 12:00")
    assistant.tell("In 24 hours remind me to turn the cheese.", "2026-03-28 12:00")
    assert [intent.due.isoformat() for intent in assistant.intents()] == [
        "2026-03-29T05:30:00+00:00",
        "2026-03-29T11:00:00+00:00",
    ]


def test_every_time_means_once_for_each_visit(assistant):
    assistant.tell("Every time I use the oven, remind me to set a timer.", MONDAY)
    times = ["09:00:00", "09:00:20", "09:04:00", "18:00:00"]
    assert [bool(see(assistant, "open the oven", f"2026-05-05 {time}").hint) for time in times] == [
        True,
        False,
        False,
        True,
    ]
    assert statuses(assistant) == ["pending"]


def test_a_meal_fires_by_sight_or_else_by_the_clock_but_not_both(assistant):
    assistant.tell("Every day, remind me to take my antibiotic with dinner.", MONDAY)
    assert see(assistant, "eat dinner", "2026-05-04 19:00").hint
    assert not said_at(assistant, "2026-05-04 21:00")
    assert said_at(assistant, "2026-05-05 21:00")


@pytest.mark.parametrize(
    ("thing", "related"), [("spice drawer", "open cutlery drawer"), ("pizza cutter", "slice pizza with knife")]
)
def test_a_related_thing_is_no_trigger(assistant, thing, related):
    assistant.tell(f"Next time I use the {thing}, remind me to ring Gran.", MONDAY)
    assert not see(assistant, related).hint
    assert see(assistant, f"wipe {thing}", "2026-06-02").hint


def test_news_that_is_only_a_name_is_worded_as_heard_of():
    assert described(Condition((Sign("news", "the council's reply"),)), UTC) == "when I hear of the council's reply"


def test_a_thing_as_the_subject_may_be_a_sight_or_news(assistant):
    assert assistant.tell("When the blender comes out, tell me to call Jo.", MONDAY).triggers == ("blender",)
    assert assistant.tell("When the kettle boils, remind me to take my pill.", MONDAY).triggers == ()
