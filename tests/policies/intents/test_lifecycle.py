"""Across restarts, crashes and failed deliveries, no intent is lost and none fires once it is closed."""

import shutil
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from egocue import Assistant, Busy, Observation, Receipt, Report, Tick

# The goal, its condition, and an event that meets it.
ERRANDS = (
    ("call the dentist", "in 10 minutes", Tick()),
    ("pay the rent", "in 2 hours", Tick()),
    ("pump up the tyres", "when I see the bike", Observation("wheel out the bike")),
    ("set the alarm", "when I close the garage door", Observation("close the garage door")),
    ("fold the towels", "when the dryer has finished", Report("The dryer has finished.")),
    ("stretch my back", "every 3 hours", Tick()),
)
RECEIPTS = st.sampled_from([True, True, False, None])
"""None is a crash between the delivery and its receipt."""


@dataclass
class Expected:
    entry: str
    errand: tuple
    is_open: bool = True


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, models):
        super().__init__()
        self.home, self.models = tempfile.mkdtemp(), models
        # The clocks go back in the night that follows.
        self.now = datetime(2026, 10, 24, 22, tzinfo=ZoneInfo("UTC"))
        self.assistant, self.expected, self.keys = Assistant(self.home, models=models), {}, set()

    def pending(self):
        return [key for key, intent in self.expected.items() if intent.is_open]

    def later(self, seconds=1):
        self.now += timedelta(seconds=seconds)
        return self.now

    def take(self, event, receipt):
        if not (hint := self.assistant.step(event, self.later()).hint):
            return None
        [key] = [key for key, intent in self.expected.items() if intent.entry == hint.evidence[0]]
        assert self.expected[key].is_open, "it fired after it was closed"
        assert hint.key not in self.keys, "one occasion was delivered twice"
        if receipt is None:
            self.restart()
            return None
        self.assistant.step(Receipt(hint.id, receipt), self.now)
        if receipt:
            self.keys.add(hint.key)
            self.expected[key].is_open = self.expected[key].errand[1].startswith("every")
        return key

    @rule(errand=st.sampled_from(ERRANDS))
    def ask(self, errand):
        if all(self.expected[key].errand != errand for key in self.pending()):
            understood = self.assistant.tell(f"Remind me to {errand[0]} {errand[1]}.", self.later())
            [key] = understood.intents
            self.expected[key] = Expected(understood.id, errand)

    @precondition(pending)
    @rule(data=st.data(), by_words=st.booleans())
    def cancel(self, data, by_words):
        key = data.draw(st.sampled_from(self.pending()))
        if by_words:
            self.assistant.tell(f"Cancel the reminder to {self.expected[key].errand[0]}.", self.later())
        else:
            self.assistant.cancel_intent(key, self.later())
        self.expected[key].is_open = False

    @precondition(pending)
    @rule(data=st.data())
    def snooze(self, data):
        goal = self.expected[data.draw(st.sampled_from(self.pending()))].errand[0]
        self.assistant.tell(f"Snooze the reminder to {goal} for 15 minutes.", self.later())

    @rule(errand=st.sampled_from(ERRANDS), wait=st.sampled_from([0, 9, 40, 700, 8000]), receipt=RECEIPTS)
    def happen(self, errand, wait, receipt):
        self.later(wait)
        self.take(errand[2], receipt)

    @rule(busy=st.booleans(), receipt=RECEIPTS)
    def mark(self, busy, receipt):
        self.take(Busy(busy), receipt)

    @rule()
    def restart(self):
        self.assistant.close()
        self.assistant = Assistant(self.home, models=self.models)

    @invariant()
    def none_is_lost_or_revived(self):
        listed = {intent.id: intent.status == "pending" for intent in self.assistant.intents()}
        assert listed == {key: intent.is_open for key, intent in self.expected.items()}

    def teardown(self):
        """Whatever went before, each pending intent is still delivered when its condition is met."""
        try:
            self.restart()
            owed = set(self.pending())
            self.later(2 * 24 * 3600)
            for key in sorted(owed):
                for _ in ERRANDS:
                    self.later(10)
                    owed.discard(self.take(self.expected[key].errand[2], True))
            assert owed == set()
        finally:
            self.assistant.close()
            shutil.rmtree(self.home)


def test_no_intent_is_lost_and_none_fires_after_it_is_closed(models):
    options = settings(max_examples=25, stateful_step_count=25, deadline=None, derandomize=True, database=None)
    run_state_machine_as_test(lambda: Lifecycle(models), settings=options)
