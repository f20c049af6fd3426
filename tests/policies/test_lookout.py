from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from egocue import Observation, Settings
from egocue.memory_graph.cues import Match
from egocue.policies.lookout import SALIENT, Lookout

START = datetime(2026, 6, 1, tzinfo=UTC)
ABSENT, WEAK, FAINT, CLEAR = 0.0, SALIENT - 0.2, SALIENT + 0.2, SALIENT + 2


class Kettle:
    """A watchlist that takes a frame's only number for the kettle's salience."""

    def in_views(self, views, least):
        return {"note": Match(views.item(), "kettle", "kettle")} if views.item() >= least else {}

    def in_text(self, text):
        return {}

    def written_between(self, start, end):
        return []


def first_sighting(saliences, rate, gap=None, narration=None):
    lookout = Lookout()
    for number, salience in enumerate(saliences):
        t = number * (gap or 1 / rate)
        context = SimpleNamespace(now=START + timedelta(seconds=t), settings=Settings())
        found = lookout.matches(Observation(views=np.array([[salience]]), interval=1 / rate), Kettle(), context)
        if found and found["note"].score >= 0.5:
            return round(t, 2)
        if narration:
            lookout.matches(Observation(narration), Kettle(), context)
    return None


@pytest.mark.parametrize(("rate", "seconds"), [(0.2, 5), (1, 1), (1.5, 1.33), (3, 1), (5, 1)])
def test_a_faint_thing_must_stay_for_a_second_at_any_rate(rate, seconds):
    assert first_sighting([FAINT] * 10, rate) == seconds


@pytest.mark.parametrize("rate", [1, 1.5, 3, 30])
def test_a_clear_thing_takes_two_frames(rate):
    assert first_sighting([CLEAR] * 10, rate) == round(1 / rate, 2)
    assert first_sighting([CLEAR, ABSENT] * 5, rate) is None


def test_a_narration_between_two_frames_does_not_part_them():
    assert first_sighting([CLEAR] * 10, 1, narration="pick up the milk") == 1


def test_glimpses_of_a_faint_thing_do_not_add_up():
    assert first_sighting([FAINT, FAINT, ABSENT] * 5, 1.5) is None


def test_a_weak_match_is_no_sighting_however_long_it_stays():
    assert first_sighting([WEAK] * 30, 3) is None


def test_frames_that_come_slower_than_wanted_count_by_their_own_times():
    assert first_sighting([FAINT] * 10, 1.5, gap=1) == 1
    assert first_sighting([CLEAR] * 10, 1.5, gap=10) is None
