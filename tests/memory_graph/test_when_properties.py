import calendar
import itertools
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import moments, quickly, seeded

from egocue.core.clocks import Clock
from egocue.memory_graph.when.parts import UnclearTimeError
from egocue.memory_graph.when.past import periods
from egocue.memory_graph.when.reading import read_when
from egocue.memory_graph.when.resolving import clocks_for, day_of
from egocue.memory_graph.when.schedules import read_schedule

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2026, 3, 25, 10, 15, tzinfo=BERLIN)
SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
SMALL = ["", *SMALL.split(), "eighteen", "nineteen"]
TIMES = st.builds(time, st.integers(0, 23), st.sampled_from([0, 15, 30, 45]) | st.integers(0, 59))
CASES = st.sampled_from([str, str.lower, str.upper])


def spelt(number):
    tens = ["twenty", "thirty", "forty", "fifty"]
    return SMALL[number] if number < 20 else f"{tens[number // 10 - 2]}-{SMALL[number % 10]}".rstrip("-")


def ordinal(number):
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def in_figures(at):
    hour, half = at.hour % 12 or 12, "am" if at.hour < 12 else "pm"
    forms = [f"{hour}:{at:%M}{half}", f"{hour}.{at:%M} {half}", f"{hour}:{at:%M} {half[0]}.m."]
    return forms + [f"{hour}{half}"] * (not at.minute) + [f"{at:%H:%M}", f"{at:%Hh%M}"] * (not 10 <= at.hour <= 12)


def ways_to_say(at):
    """Each leaves no doubt whether it is before noon."""
    hour, forms = spelt(at.hour % 12 or 12), in_figures(at)
    minute = f"oh {spelt(at.minute)}" if 0 < at.minute < 10 else spelt(at.minute)
    forms.append(f"{hour} {minute} {at:%p}")
    if 1 <= at.hour <= 22:
        part = "in the morning" if at.hour < 12 else "in the afternoon" if at.hour < 18 else "in the evening"
        gap = {15: "quarter", 30: "half", 45: "quarter"}.get(at.minute) or f"{spelt(min(at.minute, 60 - at.minute))}"
        gap += " minutes" * bool(at.minute % 5)
        near = f"{gap} past {hour}" if at.minute <= 30 else f"{gap} to {spelt(at.hour % 12 + 1)}"
        forms.append(f"{near if at.minute else hour + ' oclock'} {part}")
    return forms


def ways_to_write(day):
    month, short = f"{day:%B}", f"{day:%b}"
    forms = [f"{day.day} {month}", f"the {ordinal(day.day)} of {month}", f"{short} {ordinal(day.day)}"]
    forms += [f"{month} {day.day}, {day.year}", f"{day:%A} {day.day} {short} {day.year}", f"{day}", f"{day:%d.%m.%Y}"]
    return st.sampled_from(forms)


def occurrences(words, now, zone, count=1, previous=None):
    [clock] = clocks_for(read_when(words, now.astimezone(zone).date()), now, zone, 9, previous)
    return list(itertools.islice(clock.after(now, zone), count))


def on(day, at, zone):
    return datetime.combine(day, at, zone).astimezone(UTC)


def assert_set_for(words, day, at, now, zone):
    local = datetime.combine(day, at, zone)
    if local.utcoffset() == local.replace(fold=1).utcoffset():
        assert occurrences(words, now, zone) == [on(day, at, zone)]
    else:
        with pytest.raises(UnclearTimeError, match="The clocks go"):
            occurrences(words, now, zone)


@seeded(60)
@given(moments(), st.integers(1, 360), TIMES, CASES, st.data())
def test_a_date_and_a_time_read_back(moment, ahead, at, case, data):
    then, zone = moment
    day = then.astimezone(zone).date()
    order = data.draw(st.sampled_from(["on {0} at {1}", "at {1} on {0}", "{0}, at {1}"]))
    written, now = data.draw(ways_to_write(day)), on(day - timedelta(ahead), time(12), zone)
    for said in ways_to_say(at):
        assert_set_for(case(order.format(written, said)), day, at, now, zone)


@seeded(80)
@given(moments(), st.integers(1, 6), TIMES, st.data())
def test_a_day_counted_from_today_keeps_its_hour(moment, ahead, at, data):
    now, zone = moment
    day = now.astimezone(zone).date() + timedelta(ahead)
    forms = [f"on {day:%A}", f"{day:%a}", f"in {spelt(ahead)} days", f"{ahead} days from now"]
    forms += {1: ["tomorrow"], 2: ["the day after tomorrow"]}.get(ahead, [])
    named = data.draw(st.sampled_from(forms))
    for said in ways_to_say(at):
        assert_set_for(f"{named} at {said}", day, at, now, zone)


@seeded(100)
@given(moments(), st.integers(1, 59), st.integers(1, 59), st.data())
def test_a_delay_is_elapsed_time(moment, hours, minutes, data):
    now, zone = moment
    total = 60 * hours + minutes
    forms = [f"in {total} minutes", f"in {hours}h {minutes}m", f"{hours} hrs {minutes} mins from now"]
    forms += [f"in {spelt(hours)} hours and {spelt(minutes)} minutes", f"in {hours}h{minutes:02}"]
    assert occurrences(data.draw(st.sampled_from(forms)), now, zone) == [now + timedelta(minutes=total)]


WEEKDAYS = st.sets(st.integers(0, 6), min_size=1, max_size=3)


def weekly(weekdays, at, now, zone, later=timedelta(), count=4):
    days = (now.astimezone(zone).date() + timedelta(n) for n in range(-2, 40))
    readings = (datetime.combine(day, at) + later for day in days if day.weekday() in weekdays)
    return [t for reading in readings if (t := reading.replace(tzinfo=zone).astimezone(UTC)) > now][:count]


def every(weekdays):
    return f"every {' and '.join(calendar.day_name[day] for day in sorted(weekdays))}"


@seeded(120)
@given(moments(), WEEKDAYS | st.just(set(range(7))), TIMES, st.sampled_from([0, -10, 45, 90, -120]), st.data())
def test_a_recurrence_keeps_its_hour(moment, weekdays, at, minutes, data):
    now, zone = moment
    gap = f"{abs(minutes)} minutes {'after' if minutes > 0 else 'before'}" if minutes else "at"
    words = (
        f"{every(weekdays) if len(weekdays) < 7 else 'every day'} {gap} {data.draw(st.sampled_from(in_figures(at)))}"
    )
    assert occurrences(words, now, zone, 4) == weekly(weekdays, at, now, zone, timedelta(minutes=minutes))


@seeded(40)
@given(moments(), WEEKDAYS, st.sampled_from([("at midnight", 24), ("night at 1am", 25), ("night at 11", 23)]))
def test_a_night_belongs_to_the_day_on_which_it_begins(moment, weekdays, said):
    now, zone = moment
    expected = weekly(weekdays, time(), now, zone, timedelta(hours=said[1]))
    assert occurrences(f"{every(weekdays)} {said[0]}", now, zone, 4) == expected


@seeded(80)
@given(moments(), WEEKDAYS, TIMES, st.sampled_from([("UTC", 0), ("GMT+2", 2), ("UTC-5", -5), ("UTC+05:30", 5.5)]))
def test_a_recurrence_given_in_another_zone_falls_on_its_days_there(moment, weekdays, at, there):
    now, zone = moment[0], ZoneInfo("Pacific/Kiritimati" if moment[1].key < "B" else "Pacific/Honolulu")
    expected = weekly(weekdays, at, now, UTC, timedelta(hours=-there[1]))
    assert occurrences(f"{every(weekdays)} at {at:%I:%M %p} {there[0]}", now, zone, 4) == expected


@seeded(60)
@given(moments(), st.integers(1, 31), st.sampled_from([("", 9), ("an hour later", 10), ("2 hours earlier", 7)]))
def test_a_monthly_reminder_misses_no_month_even_when_moved(moment, number, move):
    now, zone = moment
    today = now.astimezone(zone).date()
    words = f"on the {ordinal(number)} of every month"
    [clock] = clocks_for(read_when(words, today), now, zone, 9)
    found = occurrences(move[0], now, zone, 13, clock) if move[0] else occurrences(words, now, zone, 13)
    local = [each.astimezone(zone) for each in found]
    assert all((t.day, t.hour) == (min(number, calendar.monthrange(t.year, t.month)[1]), move[1]) for t in local)
    assert all((after.month - before.month) % 12 == 1 for before, after in itertools.pairwise(local))


@seeded(100)
@given(WEEKDAYS, st.lists(TIMES, min_size=2, max_size=2, unique=True), st.data())
def test_a_window_reads_back(weekdays, ends, data):
    start, end = (data.draw(st.sampled_from(in_figures(at))) for at in ends)
    hours = data.draw(st.sampled_from(["from {} to {}", "between {} and {}", "{}-{}"])).format(start, end)
    days = " and ".join(f"{calendar.day_name[day]}s" for day in weekdays)
    schedule = read_schedule(f"on {days} {hours}", date(2026, 6, 1), lapses=True)
    assert schedule.days == tuple(sorted(weekdays))
    assert schedule.minutes == (tuple(60 * at.hour + at.minute for at in ends),)


@seeded(100)
@given(st.dates(date(1990, 1, 1), date(2060, 1, 1)) | st.just(date(2024, 2, 29)), st.integers(0, 364), st.data())
def test_a_past_date_reads_back(day, ago, data):
    words = data.draw(ways_to_write(day))
    [period] = periods(f"What did I cook on {words}?", day + timedelta(ago))
    assert (period.first, period.last) == (day, day)


PIECES = """at on in every other the of and to from after before last next this a half quarter past end until except no,
    0 1 2 7 12 13 24 29 31 60 99 2026 1900 9999 0.5 1th 5th 31st 0th 7:30 00:00 24:00 31/12 0/0 13/13/13 2026-02-30
    am pm noon midnight night morning tonight today tomorrow yesterday Monday Fridays weekend weekday February May
    Easter Christmas seconds minutes hours days week weeks month months year years daily hourly yearly twice later
    earlier ago UTC PST twenty second hundred \u0663 F\u0130VE th\u0131s \u017fix""".split()  # noqa: SIM905
PHRASES = [
    "every other Friday at half past 7 pm",
    "the last Sunday of every month at 2:30 am",
    "on Monday the 13th of April 2026 at noon UTC",
    "2 days before the 31st of May",
    "in 2 years and 3 months",
    "every 2 hours from 9 am tomorrow",
    "every year on 29 February",
    "2 hours earlier",
    "five months ago",
]
PREVIOUS = [None, None, Clock(datetime(2029, 1, 31, 9)), Clock(datetime(2026, 1, 31, 9), 1, "months", monthday=31)]
PREVIOUS += [Clock(datetime(2026, 1, 5, 9), 1, "months", (0,), 1), Clock(datetime(2026, 1, 1, tzinfo=UTC), 2, "hours")]


@pytest.mark.parametrize("start", PHRASES)
@seeded(30)
@given(moments(), st.sampled_from(PREVIOUS), st.randoms(use_true_random=True))
def test_any_words_give_a_time_to_come_or_a_question(start, moment, previous, chance):
    now, zone = moment
    words = start.split()
    for _ in range(chance.randint(1, 4)):
        at = chance.randint(0, len(words))
        words[at : at + chance.randint(0, 2)] = chance.choices(PIECES, k=chance.randint(0, 2))
    phrase, today = " ".join(words), now.astimezone(zone).date()
    with quickly():
        assert all(period.first <= period.last for period in periods(phrase, today))
        if schedule := read_schedule(phrase, today, lapses=True):
            assert all(0 <= minute <= 24 * 60 for ends in schedule.minutes for minute in ends)
        when = read_when(phrase, today)
        with suppress(UnclearTimeError):
            day_of(when, today)
        with suppress(UnclearTimeError):
            assert all(next(clock.after(now, zone)) > now for clock in clocks_for(when, now, zone, 9, previous))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("every day 30 minutes before 8pm", "Wed 25 19:30, Thu 26 19:30"),
        ("every Friday at midnight", "Sat 28 00:00, Sat 04 00:00"),
        ("every Monday at 11pm UTC", "Tue 31 01:00, Tue 07 01:00"),
        ("on the 14th of every month at 11pm UTC", "Wed 15 01:00, Fri 15 01:00"),
        ("on the 1st of every month at 1am UTC+9", "Tue 31 18:00, Thu 30 18:00"),
        ("at 3pm UTC+2", "Wed 25 14:00"),
        ("in two days at 17h30", "Fri 27 17:30"),
        ("at twelve minutes to two", "Wed 25 13:48"),
        ("90 minutes after 3pm", "Wed 25 16:30"),
    ],
)
def test_times_that_are_easily_misread(words, expected):
    times = occurrences(words, WEDNESDAY, BERLIN, 2)
    assert ", ".join(f"{each.astimezone(BERLIN):%a %d %H:%M}" for each in times) == expected


@pytest.mark.parametrize(
    ("words", "question"),
    [("on 2026-60-00", "no such date"), ("the first Monday of every month at 11pm UTC", "another day here")],
)
def test_a_time_that_cannot_be_kept_gets_a_question(words, question):
    with pytest.raises(UnclearTimeError, match=question):
        occurrences(words, WEDNESDAY, BERLIN)


def test_a_day_beyond_the_calendar_gets_a_question():
    with pytest.raises(UnclearTimeError, match="too far off"):
        day_of(read_when("in 9999 years", WEDNESDAY.date()), WEDNESDAY.date())


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("on 29 February", [date(2024, 2, 29)]),
        ("on 04.03.2026", [date(2026, 3, 4)]),
        ("twenty-two years ago", []),
        ("1.5 years ago", []),
        ("TH\u0130S WEEK", []),
    ],
)
def test_past_days_that_are_easily_misread(text, days):
    assert [period.first for period in periods(text, WEDNESDAY.date())] == days
