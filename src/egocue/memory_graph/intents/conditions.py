"""Turns the time and the events in a statement into a condition."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo

from egocue.core.clocks import Clock, instant
from egocue.core.intents import Condition, Sign, Statement
from egocue.core.memories import Schedule
from egocue.core.settings import IntentSettings
from egocue.memory_graph.intents.state import IntentState
from egocue.memory_graph.when.hours import DAY, HOUR
from egocue.memory_graph.when.parts import UnclearTimeError, When
from egocue.memory_graph.when.reading import completed, read_when
from egocue.memory_graph.when.resolving import clocks_for, day_of
from egocue.memory_graph.when.schedules import read_schedule
from egocue.memory_graph.when.spelling import plain

ASK_WHEN = "When should I remind you?"
STILL_ASKED = timedelta(hours=12)

_MEALS = {"breakfast": (7, 10), "lunch": (12, 14), "dinner|supper": (18, 21), "bed": (22, 23)}
"""A camera may miss a meal, so the clock stands in: at the first hour for "before" it, and otherwise at the second."""
_MEAL_EVENT = r"(?:(before)|at|with|after|over|during) (?:my |the |i go to |going to )?(?:{meal}) ?(?:time)?"
_LIMIT = re.compile(
    r"\b(?:(?:only )?(?:until|till?)|except|outside|apart from|between|during|for (?:the next )?(?:an?|\d+) \w+"
    r"|from [\d:. ]+(?:[ap]m )?to)\b.*"
)
_FROM_THEN_ON = re.compile(r"\b(?:after|from|starting|onwards?|not (?:until|till?|before))\b")
_ONE_ROUND = re.compile(r"\b(?:skip|next (?:time|one)|this time|just this once)\b", re.IGNORECASE)
_FROM_NOW = re.compile(r"\b(?:in|for|from|after|before)\b")
_UP_TO_THEN = re.compile(r"^(?:only )?(?:until|till?|before|up to)\b")


@dataclass(frozen=True, slots=True)
class Reader:
    """Raises `UnclearTimeError`, with the question to ask, for a time that cannot be used."""

    zone: tzinfo
    settings: IntentSettings

    def condition(self, statement: Statement, old: IntentState | None = None) -> Condition:
        """What a request sets, or what a move or a widening adds to the `old` intent."""
        found, words = events_of(statement), plain(statement.when)
        signs = found.signs
        when = self._when(words, statement.time)
        if words and not when:
            raise UnclearTimeError(f'I cannot tell when "{statement.when}" is. {ASK_WHEN}')
        is_deadline = statement.either or words.startswith("by ")
        is_a_day = not (when.hours or when.offset is not None)
        kept = old.condition if old and not signs and (is_a_day or old.unclear == "request") else Condition()
        if words and (signs or kept.signs) and not is_deadline:
            again = "every time" if statement.always and not when.every else "every day" if when.every else kept.again
            found = replace(found, windows=(self._window(words, statement.time),), again=again)
            found = replace(found, signs=kept.signs) if kept.signs and statement.act == "move" else found
        elif words:
            found = self._with_clocks(found, words, statement, old)
        return found if found.clocks else self._with_meal_times(found, statement.time)

    def restriction(self, statement: Statement) -> Condition:
        windows = (self._window(plain(statement.when), statement.time),) if statement.when else ()
        return Condition(windows=windows, provisos=(*statement.provisos, *(sign.words for sign in statement.signs)))

    def days_off(self, statement: Statement, old: IntentState) -> Condition | None:
        """What "not tomorrow" or "stop from Friday" takes out of a recurrence. None where all of it is cancelled."""
        when, today = self._when(statement.when, statement.time), self._today(statement.time)
        if when.every or not (when.has_day or when.part):
            if not _ONE_ROUND.search(statement.text):
                return None
            spans = [(day := self._today(old.due) if old.due and not old.owed else today, day)]
        elif _FROM_THEN_ON.search(words := plain(statement.when)):
            last = self._dates(when, today)[0] - timedelta(0 if words.startswith("after") else 1)
            return Condition(windows=(Schedule(f"until {_date(last)}", last_day=last.isoformat()),))
        elif _UP_TO_THEN.match(words):
            spans = [(today, self._dates(when, today)[0] - timedelta(1))]
        else:
            each = [replace(when, weekdays=(day,)) for day in when.weekdays] or [when]
            spans = [self._dates(one, today) for one in each]
        return Condition(windows=tuple(_left_out(*span) for span in spans))

    def end_of_snooze(self, statement: Statement, old: IntentState) -> datetime:
        now = statement.time
        when = self._completed(self._when(statement.when, now), old, now)
        if not when or (when.doubt and not re.search(r"\d", when.doubt)):
            if old.due and old.due > now and not (old.owed or old.snoozed or _just_said(old, now)):
                raise UnclearTimeError("Until when should I put it off?")
            when = When()
        if not when:
            return now + timedelta(minutes=self.settings.snooze_minutes)
        if (
            when.offset is not None
            and not re.match(r"(?i)in\b", statement.when)
            and not (old.owed or _just_said(old, now))
        ):
            now = max(now, old.due or now)
        return instant(clocks_for(replace(when, every=0), now, self.zone, self.settings.usual_hour)[0].first, self.zone)

    def _with_clocks(self, found: Condition, words: str, statement: Statement, old: IntentState | None) -> Condition:
        now = statement.time
        limit = _LIMIT.search(words)
        if limit and self._when(words[: limit.start()], now).every:
            found, words = replace(found, windows=(self._window(limit[0], now),)), words[: limit.start()]
        when = self._when(words, now)
        if old and when.offset is not None and not (when.is_shift or _FROM_NOW.search(words)):
            when = self._when(f"{words} {_direction(statement.text)}", now)
        clocks = old.condition.clocks if old and statement.act == "move" and not old.condition.unsettled else ()
        previous: list[Clock | None] = [None]
        if old and len(clocks) == 1:
            previous = [self._current(old, now)]
        elif clocks and all(clock.every for clock in clocks):
            previous = list(clocks[:1] if when.has_time else clocks)
        when, usual_hour = self._completed(when, old, now), self.settings.usual_hour
        moved = (clock for each in previous for clock in clocks_for(when, now, self.zone, usual_hour, each))
        return replace(found, clocks=tuple(dict.fromkeys(moved)))

    def _completed(self, when: When, old: IntentState | None, now: datetime) -> When:
        """With what the words that got a question had made clear."""
        if not (old and old.condition.unsettled and when and now - old.worded < STILL_ASKED):
            return when
        return completed(when, self._when(old.condition.unsettled, old.worded))

    def _current(self, old: IntentState, now: datetime) -> Clock:
        """The intent's clock, set to the time that the wearer has in mind."""
        [clock] = old.condition.clocks
        if clock.every:
            return clock
        if old.snoozed or old.outcome or old.owed:
            return Clock(max(old.snoozed or now, now))
        return clock

    def _window(self, words: str, now: datetime) -> Schedule:
        today, when = self._today(now), self._when(words, now)
        schedule = read_schedule(words, today, lapses=False) or Schedule(words)
        if when.day and not when.has_time:
            schedule = replace(schedule, minutes=())  # The figures are a date.
        if len(when.hours) == 1 and words.startswith("at ") and schedule.minutes:
            schedule = replace(schedule, minutes=((schedule.minutes[0][0], DAY),))
        if when.offset is not None and when.is_elapsed:
            local = (now + when.offset).astimezone(self.zone)
            return Schedule(f"from {local:%H:%M}", (), ((local.hour * HOUR + local.minute, DAY),), f"{local:%F}")
        ends = _UP_TO_THEN.match(words) or words.startswith("for ")
        if when.month or when.day or when.week or when.offset is not None or (ends and when.weekdays):
            first, last = self._dates(when, today)
            if ends and not when.hours:
                return Schedule(f"until {_date(last)}", last_day=last.isoformat())
            opens = first + timedelta(1 if words.startswith("after") and not when.has_time else 0)
            wording = f"from {_date(opens)}" + (f", {words}" if schedule.minutes else "")
            return Schedule(wording, (), schedule.minutes, opens.isoformat())
        if when.weekdays and _FROM_THEN_ON.search(words) and len(when.weekdays) == 1 and not when.has_time:
            opens = self._dates(when, today)[0]
            return Schedule(f"from {_date(opens)}", first_day=opens.isoformat())
        if schedule == Schedule(words) and not when.every:
            raise UnclearTimeError(f'I cannot tell when "{words}" is. {ASK_WHEN}')
        return schedule

    def _dates(self, when: When, today: date) -> tuple[date, date]:
        """The first and the last day of what is named."""
        if when.week is not None and not when.weekdays:
            monday = today + timedelta(7 * when.week - today.weekday())
            return monday, monday + timedelta(6)
        if when.month and not (when.day or when.nth):
            last = day_of(replace(when, day=-1), today) or today
            return last.replace(day=1), last
        day = day_of(when, today) or today
        return day, day

    def _with_meal_times(self, found: Condition, now: datetime) -> Condition:
        today = self._today(now)
        for sign, (meal, (before, by)) in ((sign, meal) for sign in found.signs for meal in _MEALS.items()):
            if match := re.fullmatch(_MEAL_EVENT.format(meal=meal), sign.words.lower()):
                daily = Clock(datetime.combine(today, time(before if match[1] else by)), 1)
                times = zip(range(800), daily.after(now, self.zone), strict=False)
                local = (moment.astimezone(self.zone) for _, moment in times)
                if first := next(filter(found.holds, local), None):
                    clock = daily if found.again else Clock(first.replace(tzinfo=None))
                    found = replace(found, clocks=(*found.clocks, clock))
        return found

    def _when(self, words: str, said: datetime) -> When:
        return read_when(words, self._today(said), self.settings.date_order)

    def _today(self, now: datetime) -> date:
        return now.astimezone(self.zone).date()


def events_of(statement: Statement) -> Condition:
    """The part of a condition that is no time. A proviso that stands alone is the news to wait for."""
    signs, provisos = statement.signs, statement.provisos
    if provisos and not (signs or statement.when):
        signs, provisos = (Sign("news", provisos[0]),), provisos[1:]
    return Condition(signs, provisos=provisos, again="every time" if statement.always else "")


def _direction(text: str) -> str:
    """In "push the call back half an hour", the word that makes it a shift may stand apart from the time."""
    if re.search(r"(?i)\b(?:forwards?|earlier|sooner|advance)\b", text):
        return "earlier"
    return "later" if re.search(r"(?i)\b(?:back|later|by|push|delay|postpone|defer)\b", text) else ""


def _left_out(first: date, last: date) -> Schedule:
    wording = f"not on {_date(first)}" if first == last else f"not from {_date(first)} to {_date(last)}"
    return Schedule(wording, first_day=first.isoformat(), last_day=last.isoformat(), exempt=True)


def _just_said(old: IntentState, now: datetime) -> bool:
    return old.finished is not None and now - old.finished < timedelta(hours=1)


def _date(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"
