import calendar
import itertools
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from dateutil import tz
from hypothesis import given
from hypothesis import strategies as st
from properties import moments, quickly, seeded

from egocue.core.clocks import LAST, Clock, instant
from egocue.core.errors import InputError
from egocue.core.relative_days import NUMBERS, WEEKDAYS, day_meant, relative_days
from egocue.core.times import local_iso, parse_time, settle_date_order, to_utc

BERLIN = ZoneInfo("Europe/Berlin")
DAYS = st.dates(date(1975, 1, 1), date(2060, 1, 1))
DATES = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %B %Y",
    "%a, %d %b %Y",
    "%B %d, %Y",
    "%d-%b-%Y",
]
CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%H.%M", "%H.%M.%S", "%I:%M %p", "%I:%M\u202f%p", "%I.%M%p"]


@seeded(200)
@given(moments(), st.sampled_from(DATES), st.sampled_from([" ", ", ", " at "]), st.sampled_from(CLOCKS), st.data())
def test_a_local_stamp_reads_back(moment, day, between, clock, data):
    utc, zone = moment
    local = utc.astimezone(zone)
    stamp = local.strftime(day + between + clock)
    dotted = stamp.replace("AM", "A.M.").replace("PM", "P.M.")
    stamp = data.draw(st.sampled_from([stamp, stamp.lower(), stamp.upper(), dotted, dotted.lower()]))
    assert parse_time(stamp, zone, "here") == local.replace(fold=0).astimezone(UTC)


@seeded(150)
@given(moments(), st.integers(-48, 56), st.data())
def test_a_stamp_with_its_offset_means_the_same_in_every_zone(moment, quarters, data):
    utc, zone = moment
    there = utc.astimezone(timezone(timedelta(minutes=15 * quarters)))
    forms = ["%Y-%m-%d %H:%M:%S %z", "%Y%m%dT%H%M%S%z", "%a, %d %b %Y %H:%M:%S %z", "%d.%m.%Y %H:%M %Z"]
    forms += ["%a %b %d %Y %H:%M:%S GMT%z (Some Standard Time)"]
    stamps = [*map(there.strftime, forms), there.isoformat(), utc.timestamp(), int(utc.timestamp()) * 1000]
    assert parse_time(data.draw(st.sampled_from([*stamps, local_iso(utc, zone)])), zone, "here") == utc


@seeded(60)
@given(moments(), st.sampled_from(["%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d %H%M", "%Y%m%dT%H%M%S"]))
def test_a_stamp_of_figures_alone_reads_back(moment, form):
    assert parse_time(moment[0].strftime(form), UTC, "here") == moment[0]


@seeded(100)
@given(st.lists(DAYS, min_size=1, max_size=3), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y"]), st.sampled_from("/- "))
def test_day_and_month_are_settled_by_the_file_and_never_guessed(days, form, mark):
    stamps = [day.strftime(form.replace("/", mark)) for day in days]
    order = settle_date_order(stamps)
    for day, stamp in zip(days, stamps, strict=True):
        if day.day == day.month or any(other.day > 12 for other in days):
            assert parse_time(stamp, UTC, "here", order).date() == day
        else:
            with pytest.raises(InputError, match="--date-order"):
                parse_time(stamp, UTC, "here", order)


PIECES = [*"-/.:,+ TZ", "2026", "03", "6", "31", "99", "0", "1772809880", "March", "Fri", "pm", "UTC", "CET", "h", "th"]
PIECES += ["2026-03-06", "16:11", "1e9", "inf", "nan", "\u0663", "²", "\0", "9" * 30]


@seeded(300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.floats() | st.integers())
def test_any_stamp_is_read_or_refused(stamp):
    try:
        with quickly():
            read = parse_time(stamp, BERLIN, "here")
    except InputError as error:
        assert str(error).startswith("here: ")
    else:
        assert read.tzinfo == UTC and 1899 <= read.year <= 2200


@pytest.mark.parametrize(
    ("stamp", "local"),
    [
        ("202603061611", "2026-03-06T16:11:00"),
        ("20260306110120", "2026-03-06T11:01:20"),
        ("999999999999", "2001-09-09T03:46:39.999000"),
        ("6.3.2026 8.05.30", "2026-03-06T08:05:30"),
        ("2026-03-06 4.11pm+02:00", "2026-03-06T15:11:00"),
        ("Fri 06.03.26", "2026-03-06T00:00:00"),
        ("March 6, 2026 4:11 P.M.", "2026-03-06T16:11:00"),
        ("Fri Mar 06 2026 10:11:20 GMT-0500 (Eastern Standard Time)", "2026-03-06T16:11:20"),
    ],
)
def test_stamps_that_are_easily_misread(stamp, local):
    assert local_iso(parse_time(stamp, BERLIN, "here"), BERLIN) == local


@pytest.mark.parametrize("stamp", ["03 06 2026", "2026-14-03", "2026/14/03 08:05", "9" * 30 + ":11"])
def test_what_is_ambiguous_or_impossible_is_refused(stamp):
    with pytest.raises(InputError):
        parse_time(stamp, BERLIN, "here")


@seeded(100)
@given(moments(), st.integers(-90, 90), st.booleans())
def test_a_skipped_reading_comes_later_and_a_repeated_one_the_first_time(moment, minutes, by_dateutil):
    utc, zone = moment
    reading = utc.astimezone(zone).replace(tzinfo=None) + timedelta(minutes=minutes)
    expected = reading.replace(tzinfo=zone).astimezone(UTC)
    zone = tz.gettz(zone.key) if by_dateutil else zone
    assert instant(reading, zone) == to_utc(reading, zone) == expected


def falls_on(clock, day):
    first, length = clock.first.date(), calendar.monthrange(day.year, day.month)[1]
    months = 12 * (day.year - first.year) + day.month - first.month
    if clock.unit == "days":
        return (day - first).days % clock.every == 0
    if clock.unit == "weeks":
        return ((day - first).days + first.weekday()) // 7 % clock.every == 0 and day.weekday() in clock.weekdays
    if months % (clock.every * (12 if clock.unit == "years" else 1)):
        return False
    if clock.nth:
        is_nth = day.day + 7 > length if clock.nth == LAST else (day.day + 6) // 7 == clock.nth
        return is_nth and day.weekday() in clock.weekdays
    return day.day == min(clock.monthday, length)


RULES = [{"unit": "days"}, {"unit": "weeks", "weekdays": (6,)}, {"unit": "weeks", "weekdays": (0, 2, 5)}]
RULES += [{"unit": unit, "monthday": day} for unit in ("months", "years") for day in (1, 29, 31)]
RULES += [{"unit": "months", "weekdays": (6,), "nth": nth} for nth in (1, 4, LAST)]


@pytest.mark.parametrize("rule", RULES, ids=str)
@seeded(12)
@given(moments(), st.integers(-40, 2), st.integers(-90, 90), st.integers(1, 3))
def test_a_recurrence_keeps_its_days_and_its_hour(rule, moment, days, minutes, every):
    now, zone = moment
    clock = Clock(now.astimezone(zone).replace(tzinfo=None) + timedelta(days, minutes=minutes), every, **rule)
    every_day = (clock.first.date() + timedelta(n) for n in itertools.count())
    at = time(clock.first.hour, clock.first.minute, tzinfo=zone)
    times = (datetime.combine(day, at).astimezone(UTC) for day in every_day if falls_on(clock, day))
    expected = itertools.islice((each for each in times if each > now), 3)
    assert list(itertools.islice(clock.after(now, zone), 3)) == list(expected)


@seeded(50)
@given(moments(), st.integers(0, 5000), st.integers(1, 200), st.sampled_from(["minutes", "hours"]))
def test_a_recurrence_in_hours_counts_elapsed_time(moment, since, every, unit):
    now, zone = moment
    began, step = now - timedelta(minutes=since), timedelta(**{unit: every})
    first, second = itertools.islice(Clock(began.astimezone(zone), every, unit).after(now, zone), 2)
    assert now < first <= now + step and second - first == step and not (first - began) % step


CASES = st.sampled_from([str.lower, str.upper, str.title])


@seeded(100)
@given(DAYS, st.integers(1, 999), st.sampled_from([("day", 1), ("week", 7)]), CASES, st.booleans())
def test_days_ago_read_back(written, count, unit, case, in_words):
    count = count % 12 + 1 if in_words else count
    phrase = case(f"{NUMBERS[count - 1] if in_words else count} {unit[0]}{'s' * (count > 1)} ago")
    text = f"At the party {phrase}, I fell."
    [found] = relative_days(text, written)
    assert (text[found.start : found.end], found.day) == (phrase, written - timedelta(count * unit[1]))


@seeded(50)
@given(DAYS, st.integers(1, 7), CASES)
def test_last_monday_is_within_the_week_before(written, ago, case):
    day = written - timedelta(ago)
    assert day_meant(case(f"last {WEEKDAYS[day.weekday()]}"), written) == day


@pytest.mark.parametrize(
    "text",
    [
        "twenty-two days ago",
        "Thirty one days ago",
        "1.5 weeks ago",
        "1,200 days ago",
        "half a day ago",
        "a hundred and ten days ago",
        "LAST FR\u0130DAY",
        "f\u0131ve days ago",
    ],
)
def test_the_end_of_a_number_or_a_foreign_spelling_names_no_day(text):
    assert list(relative_days(text, date(2026, 3, 6))) == []
