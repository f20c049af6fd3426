"""Works out the clock that some words set. What is impossible or ambiguous raises the question to ask."""

import calendar
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil import tz
from dateutil.relativedelta import relativedelta

from egocue.core.clocks import LAST, Clock, instant
from egocue.memory_graph.when.parts import Hour, UnclearTimeError, When
from egocue.memory_graph.when.times_of_day import PARTS

HORIZON_YEARS = 30
"""Weekdays and dates come round together within this time."""
WAKING = 6


def clocks_for(
    when: When, now: datetime, zone: tzinfo, usual_hour: int, previous: Clock | None = None
) -> tuple[Clock, ...]:
    """With a `previous` clock, the words move it, and it keeps what they leave out."""
    if question := when.doubt or when.fault:
        raise UnclearTimeError(question)
    with _within_the_calendar():
        if previous:
            when = _over(when, previous, now, zone)
        clocks = tuple(_clocks(when, now.astimezone(when.zone or zone), usual_hour, previous))
        if when.zone:
            clocks = tuple(_brought_home(clock, when.zone, zone) for clock in clocks)
    for clock in clocks:
        _check(clock, now, zone)
    return clocks


def day_of(when: When, today: date) -> date | None:
    """The day that the words name, whatever the hour."""
    if question := when.doubt:
        raise UnclearTimeError(question)
    with _within_the_calendar():
        return next(_days(when, today, including_today=True), None) if when.has_day or when.offset else None


@contextmanager
def _within_the_calendar() -> Iterator[None]:
    try:
        yield
    except (OverflowError, ValueError):
        raise UnclearTimeError("That is too far off. When should I remind you?") from None


def _clocks(when: When, now: datetime, usual_hour: int, previous: Clock | None) -> Iterator[Clock]:
    assert now.tzinfo
    offset, wall = when.offset, now.replace(tzinfo=None)
    if when.unit in ("minutes", "hours") and when.every:
        began = now.replace(minute=0, second=0, microsecond=0) if when.on_the_hour else now
        first = began.astimezone(UTC) + timedelta(**{when.unit: when.every})
        if when.hours or when.offset or when.day:
            first = instant(next(_clocks(replace(when, every=0), now, usual_hour, None)).first, now.tzinfo)
        yield Clock(first, when.every, when.unit)
    elif offset is not None and when.is_shift and previous and not (when.has_day or when.has_time):
        yield _moved(previous, previous.first + offset)
    elif offset is not None and when.is_elapsed and when.every and (when.has_time or when.has_day):
        for hour in when.hours or [None]:
            since_midnight = _since_midnight(when, hour, usual_hour, None) + (wall + offset - wall)
            yield _recurring(replace(when, offset=None), since_midnight, now)
    elif offset is not None and (when.is_elapsed or not offset):
        anchored = when.has_time or when.has_day
        start = next(_clocks(replace(when, offset=None), now, usual_hour, None)) if anchored else Clock(now)
        yield replace(start, first=instant(start.first, now.tzinfo) + offset)
    elif when.every:
        for hour in when.hours or [None]:
            yield _recurring(when, _since_midnight(when, hour, usual_hour, previous), now)
    else:
        yield from (Clock(_once(when, hour, wall, usual_hour, previous)) for hour in when.hours or [None])


def _once(when: When, hour: Hour | None, now: datetime, usual_hour: int, previous: Clock | None) -> datetime:
    today = now.date()
    named = when.has_day or when.offset is not None
    days = _days(when, today, including_today=when.has_time) if named else iter([today, today + timedelta(1)])
    for day in days:
        reading = datetime.combine(day, time())
        reading += _since_midnight(
            when, hour, usual_hour, previous, now if day == today and not when.weekdays else None
        )
        if reading > now:
            return reading
        if day == today and when.year and not hour:
            raise UnclearTimeError("At what time today?")
    raise UnclearTimeError("That time has passed. When should I remind you?")


def _since_midnight(
    when: When, hour: Hour | None, usual_hour: int, previous: Clock | None, now: datetime | None = None
) -> timedelta:
    """It is over a day for "tonight at one". `now` is given where the day is today."""
    if hour is None:
        return timedelta(hours=PARTS[when.part][1] if when.part else usual_hour)
    said = timedelta(hours=hour.hour, minutes=hour.minute, seconds=hour.second)
    half_day = timedelta(hours=12)
    early, late = said % half_day, said % half_day + half_day
    if when.part == "night" and (hour.hour % 12 < 5 if hour.is_open else hour.hour < 5):
        is_that_night = now and now < datetime.combine(now, time()) + early
        return early if is_that_night else early + 2 * half_day
    if not hour.is_open:
        return said
    if when.part:
        return early if "morning" in when.part or (when.part == "lunchtime" and hour.hour == 11) else late
    if previous and not previous.first.tzinfo:
        before = previous.first - datetime.combine(previous.first, time())
        return min(late, early, key=lambda option: abs(option - before))
    if now:
        elapsed = now - datetime.combine(now, time())
        if elapsed >= late or (elapsed < early and hour.hour % 12 >= WAKING):
            return early
        # At noon, "at eleven" may well mean tomorrow.
        if when.has_day or hour.hour not in (10, 11) or now.hour >= 17:
            return late
    elif hour.hour % 12 < WAKING:
        return late
    elif hour.hour >= 9 or hour.in_figures:
        return early
    raise UnclearTimeError(f"Is that {hour.hour}:{hour.minute:02} in the morning or in the evening?")


def _days(when: When, today: date, *, including_today: bool) -> Iterator[date]:
    """The days that fit, soonest first. One that is pinned down is given even if it has passed."""
    if when.offset is not None:
        rest = replace(when, offset=None, weekdays=()) if when.week is None else replace(when, offset=None)
        day = (next(_days(rest, today, including_today=True)) if rest.has_day else today) + when.offset
        in_that_week = when.weekdays and when.week is None
        yield day + timedelta(when.weekdays[0] - day.weekday()) if in_that_week else day
    elif when.month or when.day or when.nth:
        yield from _dates(when, today)
    elif not when.weekdays:
        raise UnclearTimeError("On which day?")
    elif when.week is not None:
        yield today + timedelta(7 * when.week + when.weekdays[0] - today.weekday())
    else:
        soon = (today + timedelta(days) for days in range(0 if including_today else 1, 8))
        yield from (day for day in soon if day.weekday() in when.weekdays)


def _dates(when: When, today: date) -> Iterator[date]:
    if not (when.day or when.nth) and when.month <= 12:
        raise UnclearTimeError(f"On which day in {calendar.month_name[when.month]}?")
    start = date(when.year, 1, 1) if when.year else today.replace(day=1)
    months = (start + relativedelta(months=n) for n in range(12 if when.year else 12 * HORIZON_YEARS))
    days = [day for month in months if when.month in (0, month.month) and (day := _in_month(when, month))]
    days = days if when.year else [day for day in days if day >= today]
    if not days:
        name = calendar.month_name[when.month] if 0 < when.month <= 12 else ""
        raise UnclearTimeError(f"There is no {f'{when.day} {name}' if name else 'such date'}. On which day?")
    if when.weekdays and not when.month:
        days = [day for day in days if day.weekday() in when.weekdays]
    elif when.weekdays and days[0].weekday() not in when.weekdays:
        raise UnclearTimeError(f"{days[0].day} {days[0]:%B %Y} is a {days[0]:%A}. On which day?")
    yield from days[:2]


def _in_month(when: When, month: date) -> date | None:
    days = [month.replace(day=day) for day in range(1, calendar.monthrange(month.year, month.month)[1] + 1)]
    if when.nth:
        days = [day for day in days if day.weekday() in when.weekdays]
    number = when.nth or when.day
    return days[-1] if number == LAST and days else days[number - 1] if 0 < number <= len(days) else None


def _recurring(when: When, since_midnight: timedelta, now: datetime) -> Clock:
    assert now.tzinfo
    today, time_of_day = now.date(), (datetime.min + since_midnight % timedelta(1)).time()
    by_date = when.unit in ("months", "years") and not when.nth
    dated = replace(when, every=0, weekdays=() if not when.nth else when.weekdays)
    pinned = bool(when.month or (when.day and not by_date) or when.offset)
    start = next(_days(dated, today, including_today=True)) if pinned else today
    if not 0 <= when.day <= 31 and when.day != LAST:
        raise UnclearTimeError("There is no such date. On which day?")
    monthday = (31 if when.day == LAST else when.day or start.day) if by_date else 0
    # Friday night at one is on Saturday.
    weekdays = () if by_date else _shifted(when.weekdays, 0 if when.nth else since_midnight.days)
    clock = Clock(datetime.combine(start, time_of_day), when.every, when.unit, weekdays, when.nth, monthday)
    if when.unit != "days" and not (when.has_day or when.offset):
        return clock
    # "Every other Friday" counts from the first Friday to come, whichever week that is in.
    first = next(replace(clock, every=1).after(now, now.tzinfo))
    return replace(clock, first=datetime.combine(first.astimezone(now.tzinfo), time_of_day))


def _over(when: When, previous: Clock, now: datetime, zone: tzinfo) -> When:
    if when.offset is not None and (when.is_shift or when.is_elapsed):
        return when
    when = replace(when)
    old = _reading(instant(previous.first, zone), zone)
    if not when.has_time and previous.unit not in ("minutes", "hours"):
        when.hours = (Hour(old.hour, old.minute),)
    if previous.every and not when.every and not when.year and when.offset is None:
        when.every, when.unit = previous.every, previous.unit
        if not when.has_day:
            when.weekdays, when.nth, when.day = previous.weekdays, previous.nth, previous.monthday
            when.month = old.month if previous.unit == "years" else 0
        elif when.weekdays:
            when.unit, when.every = "weeks", previous.every if previous.unit == "weeks" else 1
    elif not (when.every or when.has_day or when.offset) and old.date() > now.astimezone(zone).date():
        when.set_date(old.date())
    return when


def _brought_home(clock: Clock, there: tzinfo, home: tzinfo) -> Clock:
    if clock.first.tzinfo:
        return clock
    first = _reading(instant(clock.first, there), home)
    if clock.nth and first.date() != clock.first.date():
        raise UnclearTimeError("That is on another day here. On which day, and at what time by your own clock?")
    return _moved(clock, first)


def _moved(clock: Clock, first: datetime) -> Clock:
    """The days on which it recurs move with it."""
    days, monthday = (first.date() - clock.first.date()).days, clock.monthday
    if monthday and first.day != clock.first.day:
        monthday = 31 if (monthday, days) == (1, -1) else first.day
    return replace(clock, first=first, weekdays=_shifted(clock.weekdays, days), monthday=monthday)


def _shifted(weekdays: tuple[int, ...], days: int) -> tuple[int, ...]:
    return tuple(sorted((day + days) % 7 for day in weekdays))


def _reading(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone).replace(tzinfo=None)


def _check(clock: Clock, now: datetime, zone: tzinfo) -> None:
    first = clock.first
    if not (clock.every or first.tzinfo):
        at = f"{first:%H:%M} on {first.day} {first:%B}"
        if not tz.datetime_exists(first, zone):
            raise UnclearTimeError(f"The clocks go forward, so there is no {at}. At what time?")
        if tz.datetime_ambiguous(first, zone):
            raise UnclearTimeError(f"The clocks go back, so {at} comes twice. Which other time will do?")
    if next(clock.after(now, zone), None) is None:
        raise UnclearTimeError("That time has passed. When should I remind you?")
