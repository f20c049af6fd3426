"""When an intent may fire, and how long one firing stands for."""

import itertools
from datetime import datetime, timedelta, tzinfo

from egocue.memory_graph.intents.state import NEARLY_DUE, IntentState

LATE = timedelta(seconds=60)


def is_listening(state: IntentState, local: datetime) -> bool:
    """Whether a sign would count now."""
    is_held = state.owed or state.snoozed or state.unmet or not state.is_set
    return not is_held and state.since <= local and state.condition.holds(local)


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
