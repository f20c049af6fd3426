from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egocue.core.errors import InputError
from egocue.core.relative_days import day_meant
from egocue.core.times import local_iso, parse_time, settle_date_order, system_zone

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("written", "local"),
    [
        ("2026-03-06T16:11:20", "2026-03-06T16:11:20"),
        ("2026-03-06T15:11:20Z", "2026-03-06T16:11:20"),
        ("2026-03-06T10:11:20-05:00", "2026-03-06T16:11:20"),
        ("2026-03-06 17:11 GMT+2", "2026-03-06T16:11:00"),
        ("2026-03-06 16:11", "2026-03-06T16:11:00"),
        ("2026/03/06 4:11 PM", "2026-03-06T16:11:00"),
        ("6 March 2026", "2026-03-06T00:00:00"),
        ("Friday, March 6th, 2026 at 4.11 pm", "2026-03-06T16:11:00"),
        ("14.03.2026 08:05", "2026-03-14T08:05:00"),
        ("06.03.26 08:05", "2026-03-06T08:05:00"),
        ("3/14/2026", "2026-03-14T00:00:00"),
        (1772809880, "2026-03-06T16:11:20"),
        ("1772809880000", "2026-03-06T16:11:20"),
    ],
)
def test_times_as_people_write_them(written, local):
    assert local_iso(parse_time(written, BERLIN, "here"), BERLIN) == local


@pytest.mark.parametrize(
    "written",
    ["", None, "soon", "6 March", "March 2026", "16:11", "2026-02-30", "31/31/2026", 12, "2026-03-06 9:00 XYZ"],
)
def test_nothing_is_guessed(written):
    with pytest.raises(InputError, match="line 7"):
        parse_time(written, BERLIN, "line 7")


def test_an_ambiguous_date_is_settled_by_the_file_or_by_the_option():
    with pytest.raises(InputError, match="--date-order"):
        parse_time("03/06/2026", BERLIN, "here")
    assert settle_date_order(["03/06/2026", "25/06/2026"]) == "dmy"
    assert settle_date_order(["03/06/2026", "06/25/2026"]) == "mdy"
    assert settle_date_order(["25/06/2026", "06/25/2026"]) is None
    assert parse_time("03/06/2026 12:00", BERLIN, "here", "dmy").date() == date(2026, 6, 3)
    assert parse_time("03/06/2026 12:00", BERLIN, "here", "mdy").date() == date(2026, 3, 6)


@given(st.datetimes(datetime(2026, 10, 24), datetime(2026, 10, 26), timezones=st.just(UTC)))
def test_printed_times_read_back_even_as_the_clocks_change(time):
    assert parse_time(local_iso(time, BERLIN), BERLIN, "here") == time


def test_the_system_zone_follows_tz(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert local_iso(datetime(2026, 1, 1, tzinfo=UTC), system_zone()) == "2026-01-01T09:00:00"


@pytest.mark.parametrize(
    ("text", "day"),
    [("Yesterday I fell", 5), ("two days ago", 4), ("a week ago", -1), ("last Monday", 2), ("tomorrow", 7), ("hm", 6)],
)
def test_relative_days(text, day):
    assert (day_meant(text, date(2026, 3, 6)) - date(2026, 2, 28)).days == day
