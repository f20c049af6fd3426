"""When an intent may fire, and how long one firing stands for."""

import itertools
from datetime import datetime, time, timedelta, tzinfo

from egocue.core.clocks import instant
from egocue.memory_graph.intents.state import NEARLY_DUE, IntentState

LATE = timedelta(seconds=60)
ONE_TIME = timedelta(minutes=5)
""""Every time" does not mean twice within this."""
ONE_MEAL = timedelta(hours=2)


def is_listening(state: IntentState, local: datetime) -> bool:
    """Whether a sign would count now."""
    return not (state.owed or state.snoozed or state.unmet) and state.since <= local and state.condition.holds(local)


def may_be_done(state: IntentState, local: datetime) -> bool:
    """Whether doing the thing now is doing it for this intent. Monday's pills are not Friday's."""
    if state.unmet or not state.condition.holds(local):
        return False
    if state.owed or state.snoozed or state.due is None or state.condition.signs:
        return True
    same_day = state.due.astimezone(local.tzinfo).date() == local.date()
    return state.due - local <= NEARLY_DUE or (same_day and not state.condition.recurs)


def latest_occurrence(state: IntentState, due: datetime, now: datetime, zone: tzinfo) -> datetime:
    """However many times the clock has come round, the reminder is said once, for the last of them."""
    passed = [due]
    for clock in state.condition.clocks:
        start = max(due, now - timedelta(8 if clock.unit == "minutes" else 400))
        times = itertools.takewhile(lambda moment: moment <= now, clock.after(start, zone))
        passed += [moment for moment in times if state.condition.holds(moment.astimezone(zone))]
    return max(passed)


def quiet_until(state: IntentState, now: datetime, zone: tzinfo) -> datetime | None:
    """Up to when a recurring intent that was dealt with now is not to fire again."""
    condition = state.condition
    if not (condition.recurs and condition.signs):
        return None
    if condition.clocks:
        # A meal is both a sign and a time, and whichever comes first stands for the two.
        by_clock = state.owed and state.owed.detail == "clock"
        return max(now + ONE_MEAL, now if by_clock else state.covered_by_doing(now))
    if condition.again == "every day" and len(condition.signs) == 1:
        return instant(datetime.combine(now.astimezone(zone).date() + timedelta(1), time()), zone)
    return now + ONE_TIME
