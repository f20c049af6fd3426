from datetime import UTC, datetime, timedelta

import pytest

from egocue import EgocueError
from egocue.runtime.live.pace import Pace
from egocue.runtime.live.timeline import Timeline

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Clocks:
    def __init__(self, system):
        self.steady, self.system = 500.0, system

    def run(self, seconds):
        self.steady += seconds
        self.system += timedelta(seconds=seconds)

    def timeline(self, start=None, has_been=None):
        return Timeline(start, has_been, lambda: self.steady, lambda: self.system)


@pytest.mark.parametrize("by", [timedelta(days=3), timedelta(hours=-1)])
def test_a_jump_moves_the_date_and_not_the_seconds(by):
    clocks = Clocks(NOON)
    timeline = clocks.timeline()
    clocks.run(10)
    assert not timeline.jump()
    clocks.system += by
    assert (timeline.jump(), timeline.t(), timeline.time_of(10)) == (by, 10, clocks.system)
    assert not timeline.jump()


def test_a_clock_that_was_never_set_runs_on_from_the_last_write_until_it_is():
    clocks = Clocks(EPOCH)
    timeline = clocks.timeline(has_been=NOON)
    clocks.run(10)
    assert (timeline.jump(), timeline.time_of(10)) == (timedelta(), NOON + timedelta(seconds=10))
    clocks.system = NOON + timedelta(hours=5, seconds=10)
    assert (timeline.jump(), timeline.time_of(10)) == (timedelta(hours=5), clocks.system)


def test_a_clock_that_is_a_little_behind_is_believed():
    assert Clocks(NOON).timeline(has_been=NOON + timedelta(hours=2)).time_of(0) == NOON


def test_a_given_start_ignores_the_system_clock():
    clocks = Clocks(EPOCH)
    timeline = clocks.timeline(NOON)
    clocks.system += timedelta(days=1)
    assert (timeline.jump(), timeline.time_of(0)) == (timedelta(), NOON)


def test_a_hosts_seconds_may_start_anywhere_and_start_again():
    timeline = Clocks(NOON).timeline()
    assert [timeline.stamp(given) for given in (1e9, 1e9 + 2, 0.0, 1.0, 2e9)] == [0, 2, 2, 3, 3]
    with pytest.raises(EgocueError, match="not nan"):
        timeline.stamp(float("nan"))


def test_a_hosts_dates_are_kept_and_time_runs_on_between_them():
    clocks = Clocks(EPOCH)
    timeline = clocks.timeline()
    assert timeline.time_of(timeline.stamp(NOON)) == NOON
    clocks.run(4)
    assert timeline.time_of(timeline.t()) == NOON + timedelta(seconds=4)


def test_the_rate_follows_what_frames_cost_but_not_one_slow_frame():
    pace, rates = Pace(1.5), []
    for number, cost in enumerate([9, 0.1, 0.1, 2, 2, 2, 0.1, 0.1, 0.1]):
        pace.record(number, number, number + cost)
        rates.append(pace.affordable)
    assert (rates[:3], rates[5], rates[-1]) == ([1.5] * 3, pytest.approx(0.3), 1.5)
