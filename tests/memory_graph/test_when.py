import itertools
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from egocue.memory_graph.when.parts import UnclearTimeError
from egocue.memory_graph.when.reading import read_when
from egocue.memory_graph.when.resolving import clocks_for

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2026, 3, 25, 10, 15, tzinfo=BERLIN)


def occurrences(words, count=3, order=None):
    clocks = clocks_for(read_when(words, WEDNESDAY.date(), order), WEDNESDAY, BERLIN, 9)
    times = sorted(time for clock in clocks for time in itertools.islice(clock.after(WEDNESDAY, BERLIN), count))
    return ", ".join(f"{time.astimezone(BERLIN):%d %b %H:%M}" for time in times[:count])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("at quarter to five", "25 Mar 16:45"),
        ("at 9am", "26 Mar 09:00"),
        ("tmrw at half six in the evening", "26 Mar 18:30"),
        ("tonight at one", "26 Mar 01:00"),
        ("at five, no, six", "25 Mar 18:00"),
        ("in an hour and a half", "25 Mar 11:45"),
        ("in 96 hours", "29 Mar 11:15"),
        ("on Friday", "27 Mar 09:00"),
        ("on Monday 13 at 6pm", "13 Apr 18:00"),
        ("on Monday 13 30", "30 Mar 13:30"),
        ("the Friday after next at noon", "10 Apr 12:00"),
        ("two months after next Friday", "03 Jun 09:00"),
        ("on the twenty-first of April at 19:05", "21 Apr 19:05"),
        ("on Easter Monday", "06 Apr 09:00"),
        ("at 3pm UTC", "25 Mar 16:00"),
        ("every weekday at 7:30am", "26 Mar 07:30, 27 Mar 07:30, 30 Mar 07:30"),
        ("every other Friday at 6pm", "27 Mar 18:00, 10 Apr 18:00, 24 Apr 18:00"),
        ("every day at 8am and 8pm", "25 Mar 20:00, 26 Mar 08:00, 26 Mar 20:00"),
        ("on the 31st of every month", "31 Mar 09:00, 30 Apr 09:00, 31 May 09:00"),
        ("the last Sunday of every month at 2:30am", "29 Mar 03:30, 26 Apr 02:30, 31 May 02:30"),
        ("every 90 minutes", "25 Mar 11:45, 25 Mar 13:15, 25 Mar 14:45"),
    ],
)
def test_times(words, expected):
    assert occurrences(words) == expected


@pytest.mark.parametrize(
    ("words", "question"),
    [
        ("on 30 February", "There is no 30 February"),
        ("at 25:00", "no such time"),
        ("yesterday at 9am", "has passed"),
        ("tomorrow at seven", "morning or in the evening"),
        ("on 04/05", "4 May or 5 April"),
        ("on Monday 1 April", "is a Wednesday"),
        ("on Sunday at 2:30am", "clocks go forward"),
        ("on 25 October at 2:30am", "comes twice"),
        ("in a few days", "how long"),
        ("next month", "which day"),
        ("on Monday 21", "the day of the month or the hour"),
        ("twice a day", "which times"),
    ],
)
def test_an_impossible_or_ambiguous_time_gets_a_question(words, question):
    with pytest.raises(UnclearTimeError, match=question):
        occurrences(words)


@pytest.mark.parametrize(("hour", "day"), [(0, 25), (2, 26)])
def test_in_the_small_hours_tonight_has_begun(hour, day):
    now = WEDNESDAY.replace(hour=hour)
    [clock] = clocks_for(read_when("tonight at 1am", now.date()), now, BERLIN, 9)
    assert clock.first == datetime(2026, 3, day, 1)


def test_the_order_of_day_and_month_is_a_setting():
    assert [occurrences("on 04/05", order=order) for order in ("dmy", "mdy")] == ["04 May 09:00", "05 Apr 09:00"]
