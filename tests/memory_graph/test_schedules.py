from datetime import date, datetime

import pytest

from egocue.memory_graph.when.schedules import read_schedule

WRITTEN = date(2026, 6, 1)  # a Monday


@pytest.mark.parametrize(
    ("phrase", "inside", "outside"),
    [
        ("after three in the afternoon", ["1 15:00", "1 23:30"], ["1 14:59", "1 08:00"]),
        ("after half past one", ["1 13:30"], ["1 13:29"]),
        ("after 9am", ["1 09:00"], ["1 08:59"]),
        ("before nine", ["1 08:59"], ["1 09:00", "1 20:00"]),
        ("before noon", ["1 11:59"], ["1 12:00"]),
        ("between 4 and 7pm", ["1 16:00", "1 18:59"], ["1 05:00", "1 19:00"]),
        ("between eleven and three", ["1 11:00", "1 14:00"], ["1 15:00", "1 02:00"]),
        ("from 6 to 9 every morning", ["1 07:00"], ["1 19:00"]),
        ("from 22:00 to 06:00", ["1 23:00", "1 05:00"], ["1 12:00"]),
        ("from eight at night until noon", ["1 21:00", "1 11:00"], ["1 13:00"]),
        ("from dawn until sunset", ["1 12:00"], ["1 21:00"]),
        ("from suppertime on", ["1 21:00"], ["1 12:00"]),
        ("before lunch", ["1 09:00"], ["1 15:00"]),
        ("weekday mornings", ["5 08:00"], ["6 08:00", "5 15:00"]),
        ("fri or sat nights", ["5 22:00", "6 22:00"], ["4 22:00", "5 12:00"]),
        ("Tuesday to Thursday", ["2 10:00", "3 10:00", "4 10:00"], ["1 10:00", "5 10:00"]),
        ("every day except Sundays", ["6 10:00"], ["7 10:00"]),
        ("b4 10am on wkdays", ["1 09:00"], ["1 11:00", "6 09:00"]),
        ("after 22h30", ["1 22:30"], ["1 22:29"]),
        ("after nine thirty", ["1 21:30"], ["1 21:29"]),
        ("2 to 4 am", ["1 03:00"], ["1 15:00"]),
        ("between midnight and six", ["1 05:00"], ["1 07:00"]),
        ("7-10am and 4-7pm", ["1 08:00", "1 17:00"], ["1 12:00", "1 20:00"]),
        ("before 8 or after 5", ["1 07:00", "1 18:00"], ["1 12:00"]),
        ("from dusk to midnight", ["1 21:00"], ["1 12:00", "1 02:00"]),
        ("from 8 at night till breakfast", ["1 21:00", "1 06:00"], ["1 12:00"]),
        ("evenings and weekends", ["1 19:00", "6 10:00"], ["1 10:00"]),
        ("Monday and Friday evenings", ["1 19:00"], ["1 10:00", "2 19:00"]),
        ("outside office hours", ["1 19:00", "6 10:00"], ["1 10:00"]),
        ("evenings except Fridays", ["1 19:00"], ["1 10:00", "5 19:00"]),
        ("Mondays and Fridays, those two days", ["1 09:00", "5 20:00"], ["2 14:30"]),
        ("after eight, no, make it seven", ["1 19:30", "1 23:00"], ["1 18:00"]),
        ("tomorrow morning", ["2 08:00"], ["1 08:00", "3 08:00"]),
    ],
)
def test_everyday_phrases(phrase, inside, outside):
    schedule = read_schedule(phrase, WRITTEN, lapses=True)
    holds = [schedule.holds(datetime.strptime(f"2026-06-{at}", "%Y-%m-%d %H:%M")) for at in inside + outside]
    assert holds == [True] * len(inside) + [False] * len(outside)


def test_a_request_for_tomorrow_does_not_lapse():
    assert read_schedule("tomorrow", WRITTEN, lapses=False).holds(datetime(2026, 6, 9))


def test_a_phrase_without_hours_or_days_sets_no_condition():
    assert read_schedule("when it rains", WRITTEN, lapses=True) is None


def test_a_note_that_names_the_fine_times_holds_at_the_others():
    schedule = read_schedule("before noon", WRITTEN, lapses=True, exempt=True)
    assert [schedule.holds(datetime(2026, 6, 1, hour)) for hour in (9, 15)] == [False, True]
    assert schedule.wording == "other than before noon"
