from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from egocue import EgocueError
from egocue.memory_graph.when.spans import read_span

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 30, 15, 20, tzinfo=BERLIN).astimezone(UTC)  # The clocks went forward the day before.


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("the last ten minutes", 600),
        ("Last 10 mins.", 600),
        ("10m", 600),
        ("past twenty-five seconds", 25),
        ("the last hour", 3600),
        ("the last half hour", 1800),
        ("1.5 hours", 5400),
        ("the last 2 days", 172_800),
        ("the last month", 30 * 86_400),
        ("the last year", 365 * 86_400),
    ],
)
def test_a_length_ends_now(words, seconds):
    assert read_span(words, NOW, BERLIN) == (NOW - timedelta(seconds=seconds), NOW)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("yesterday", "03-29 00:00", "03-29 23:59"),
        ("this morning", "03-30 04:00", "03-30 11:59"),
        ("yesterday afternoon", "03-29 12:00", "03-29 17:59"),
        ("last night", "03-29 18:00", "03-30 03:59"),
        ("last week", "03-23 00:00", "03-29 23:59"),
        ("on 3 March", "03-03 00:00", "03-03 23:59"),
    ],
)
def test_days_and_their_parts_are_local(words, first, last):
    assert [f"{end.astimezone(BERLIN):%m-%d %H:%M}" for end in read_span(words, NOW, BERLIN)] == [first, last]


def test_tonight_is_the_night_that_is_still_on():
    now = datetime(2026, 6, 17, 2, tzinfo=BERLIN)
    assert read_span("tonight", now, BERLIN) == read_span("last night", now, BERLIN)


@pytest.mark.parametrize(
    "words",
    ["1.5 months", "9999 years", "ten", "minutes", "yesterday at 3pm", "all but today", "just now", "10 minutes ago"],
)
def test_nothing_is_guessed(words):
    with pytest.raises(EgocueError, match="Cannot read"):
        read_span(words, NOW, BERLIN)
