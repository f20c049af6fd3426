"""Puts an intent's condition into words."""

import calendar
import re
from datetime import datetime, tzinfo

from egocue.core.clocks import LAST, Clock, instant
from egocue.core.intents import Condition, Intent, Sign
from egocue.core.relative_days import WEEKDAYS
from egocue.memory_graph.intents.state import IntentState
from egocue.policies.grammar import to_second_person, uncapitalised
from egocue.policies.wording import definite

_WEEKDAY = re.compile("|".join(WEEKDAYS))
_NOUN_PHRASE = re.compile(r"(?:the|an?|your) (?!next|first|moment|minute|second|day|morning|evening|night)")
_PLACES = {1: "first", 2: "second", 3: "third", 4: "fourth", LAST: "last"}


def as_intent(state: IntentState, zone: tzinfo) -> Intent:
    condition, owed = state.condition, state.owed
    recurrences = [_recurrence(clock) for clock in condition.clocks if clock.every]
    return Intent(
        *(state.id, state.goal, state.status, condition.things, state.evidence, state.request.time),
        condition=occasion(state, zone),
        recurrence=condition.again or " and ".join(dict.fromkeys(recurrences)),
        due=owed.until or owed.time if owed else state.due,
        outcome=state.outcome,
    )


def occasion(state: IntentState, zone: tzinfo) -> str:
    """Empty where the intent has none."""
    if state.snoozed:
        later = f"on {moment(state.snoozed, zone)}"
        return f"{later}, and then {described(state.condition, zone)}" if state.condition.recurs else later
    return described(state.condition, zone) if state.is_set else ""


def described(condition: Condition, zone: tzinfo) -> str:
    signs = " or ".join(dict.fromkeys(map(_sign, condition.signs)))
    clocks = " and ".join(_clock(clock, zone) for clock in condition.clocks)
    main = f"{signs}, or else {clocks}" if signs and clocks else signs or clocks
    limits = [_WEEKDAY.sub(lambda day: day[0].title(), window.wording) for window in condition.windows] + [
        condition.again
    ] * bool(condition.again and not clocks)
    provisos = "".join(f", but only {_own_words(proviso).removeprefix('only ')}" for proviso in condition.provisos)
    return main and main + (f" ({', '.join(limits)})" if limits else "") + provisos


def moment(time: datetime, zone: tzinfo) -> str:
    local = time.astimezone(zone)
    return f"{local:%A} {local.day} {local:%B %Y} at {local:%H:%M}"


def _sign(sign: Sign) -> str:
    if sign.kind == "thing" and sign.things:
        return f"when I see {' or '.join(map(definite, sign.things))}"
    words = _own_words(sign.words)
    return f"when I hear of {words}" if _NOUN_PHRASE.match(words) else words


def _own_words(words: str) -> str:
    return to_second_person(uncapitalised(words))


def _clock(clock: Clock, zone: tzinfo) -> str:
    start = instant(clock.first, zone).astimezone(zone)
    if not clock.every:
        return f"on {moment(start, zone)}"
    if clock.unit in ("minutes", "hours"):
        return f"{_recurrence(clock)} from {moment(start, zone)}"
    return f"{_recurrence(clock)} at {clock.first:%H:%M}"


def _recurrence(clock: Clock) -> str:
    every = f"every {clock.every} {clock.unit}" if clock.every > 1 else f"every {clock.unit[:-1]}"
    weekdays = clock.weekdays or ((clock.first.weekday(),) if clock.unit == "weeks" else ())
    days = "weekday" if weekdays == (0, 1, 2, 3, 4) else " and ".join(calendar.day_name[day] for day in weekdays)
    if clock.nth:
        return f"{every} on the {_PLACES[clock.nth]} {days}"
    if days:
        return f"every {days}" if clock.every == 1 else f"{every} on {days}"
    day = clock.monthday or clock.first.day
    return every + {"months": f" on day {day}", "years": f" on {day} {clock.first:%B}"}.get(clock.unit, "")
