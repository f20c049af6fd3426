"""What statements do to an intent, given that they were read correctly."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from egocue.core.intents import Revision, Sign, Statement
from egocue.core.memories import Entry
from egocue.memory_graph.intents.clerk import Restored
from egocue.policies.intents.describing import occasion

MONDAY = datetime(2026, 5, 4, 5, tzinfo=UTC)
KETTLE = (Sign("thing", "when I see the kettle", ("kettle",)),)


class Wearer:
    def __init__(self, assistant):
        self.assistant, self.now, self._numbers = assistant, MONDAY, count()

    def says(self, act, when="", text="", told=True, **read):
        """Returns the question, if one is asked."""
        self.now += timedelta(seconds=1)
        entry, memory = Entry.create(self.now, "words", "seen"), self.assistant.memory
        memory.writer.add([entry])
        read = {"goal": "take the pills"} | read if act == "request" else read
        statement = Statement(entry.id, entry.id, self.now, text or when or act, told, act, when=when, **read)
        changes = memory.clerk.changes([statement], Restored(), lambda *report: None)
        memory.clerk.file(changes)
        return changes.heard[0].question

    def controller(self, *acts):
        for act in acts:
            self.now = max(self.now, self.state.due) if act == "due" else self.now
            revision = Revision(f"r{next(self._numbers)}", self.state.request.id, self.now, act, detail="clock")
            self.assistant.memory.book.record([revision])

    @property
    def states(self):
        return list(self.assistant.memory.book.as_of(None).values())

    @property
    def state(self):
        return self.states[0]

    @property
    def due(self):
        return self.state.due and f"{self.state.due.astimezone(self.assistant.zone):%a %H:%M}"

    @property
    def condition(self):
        return occasion(self.state, self.assistant.zone)


@pytest.fixture
def wearer(assistant):
    return Wearer(assistant)


def test_a_stray_everything_is_not_all_reminders(wearer):
    wearer.says("request", "at 3pm")
    wearer.says("request", "at 4pm", goal="buy flour")
    wearer.says("cancel", text="Cancel that, I have everything I need")
    assert [state.status for state in wearer.states] == ["pending", "closed"]


def test_done_answers_the_last_reminder_and_not_the_next(wearer):
    wearer.says("request", "every 2 hours")
    wearer.controller("due", "delivered")
    wearer.says("done")
    assert wearer.due == "Mon 11:00"


def test_done_stands_for_the_day_of_a_daily_sign(wearer):
    wearer.says("request", "every day", signs=KETTLE)
    wearer.says("done")
    assert wearer.state.since == datetime(2026, 5, 4, 22, tzinfo=UTC)


@pytest.mark.parametrize(("act", "due"), [("widen", "Mon 08:00"), ("snooze", "Tue 19:00")])
def test_an_answer_completes_the_act_that_was_asked_about(wearer, act, due):
    wearer.says("request", "every day at 8am")
    assert wearer.says(act, "tomorrow at 7")
    wearer.says("move", "pm")
    assert (wearer.due, wearer.state.condition.recurs, "19:00" in wearer.condition) == (due, True, True)


def test_an_answer_revives_what_was_delivered(wearer):
    wearer.says("request", "at 8am")
    wearer.controller("due", "delivered")
    assert wearer.says("move", "tomorrow at 7")
    wearer.says("move", "pm")
    assert wearer.due == "Tue 19:00"


def test_a_question_about_the_day_keeps_the_sign(wearer):
    assert wearer.says("request", "on 05/06", signs=KETTLE)
    assert wearer.condition == ""
    wearer.says("move", "5 June")
    assert wearer.condition == "when I see the kettle (from Friday 5 June)"


def test_two_times_give_two_reminders(wearer):
    wearer.says("request", "at 9am and 5pm")
    wearer.controller("due", "delivered")
    assert wearer.due == "Mon 17:00"
    wearer.controller("due", "delivered")
    assert wearer.state.status == "done"


@pytest.mark.parametrize(
    "requests",
    [
        [{"signs": (Sign("action", f"when I {verb} the door", ("door",)),)} for verb in ("open", "close")],
        [{"when": f"every year on 3 {month}"} for month in ("March", "June")],
    ],
)
def test_one_goal_may_have_two_requests(wearer, requests):
    for request in requests * 2:
        wearer.says("request", **request)
    assert len(wearer.states) == 2


@pytest.mark.parametrize(
    ("when", "text", "due"),
    [
        ("", "skip the next one", "Sat 06:00"),
        ("on Friday and Saturday", "", "Sun 06:00"),
        ("until Monday", "", "Mon 06:00"),
        ("from Friday", "", None),
    ],
)
def test_days_off(wearer, when, text, due):
    wearer.now += timedelta(3)
    wearer.says("request", "every day at 6am")
    wearer.says("cancel", when, text)
    assert (wearer.due, wearer.state.status) == (due, "pending")


def test_further_days_add_to_a_window(wearer):
    wearer.says("request", "on Saturdays", signs=KETTLE)
    wearer.says("widen", "on Sundays")
    assert [wearer.state.condition.holds(MONDAY + timedelta(days)) for days in (4, 5, 6)] == [False, True, True]


def test_a_change_that_would_leave_no_time_gets_a_question(wearer):
    wearer.says("request", "tomorrow at 9am")
    assert "no time" in wearer.says("restrict", "at weekends")
    assert wearer.due == "Tue 09:00"


def test_both_times_of_a_recurrence_move(wearer):
    wearer.says("request", "every day at 8am and 8pm")
    wearer.says("move", "at 9am and 9pm")
    assert wearer.condition == "every day at 09:00 and every day at 21:00"


@pytest.mark.parametrize(
    ("act", "when", "due"), [("snooze", "for 20 minutes", "Mon 08:20"), ("cancel", "today", "Tue 08:00")]
)
def test_what_is_owed_can_be_put_off_or_skipped(wearer, act, when, due):
    wearer.says("request", "every day at 8am", "Remind me to take the pills every day at 8am")
    wearer.controller("due")
    wearer.says(act, when, reference="the pills", text=f"{act} the pills {when}")
    assert (wearer.due, wearer.state.owed) == (due, None)


def test_a_request_from_a_history_may_be_late_once_the_wearer_has_spoken_of_it(wearer):
    wearer.says("request", "at 4pm", told=False)
    assert not wearer.state.may_be_late
    wearer.says("move", "to 5:30")
    assert wearer.state.may_be_late


def test_a_meal_s_time_moves_with_its_day(wearer):
    wearer.says("request", signs=(Sign("thing", "with dinner", ("dinner",)),))
    wearer.says("move", "tomorrow")
    assert wearer.due == "Tue 21:00"
