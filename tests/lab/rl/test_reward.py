import pytest
from hypothesis import given
from hypothesis import strategies as st

from egocue import Settings
from egocue.datasets.cases import Label
from egocue.lab.results import Prediction
from egocue.lab.rl.measures import Always, by_policy, measure
from egocue.lab.rl.reward import marks, reward
from egocue.lab.rl.rollouts import Rollouts
from egocue.lab.scoring import PASSED, outcome

DUE = Label(id="c", kind="incident", window=(10, 18), evidence=("m1",), mention=("lid",))
SILENT = Label(id="c", kind="plain", window=None)


def hint(t, evidence="m1", text="Hold the lid."):
    return Prediction(case="c", t=t, text=text, evidence=(evidence,))


@pytest.mark.parametrize(
    ("label", "hints", "expected", "earned"),
    [
        (DUE, [], [], 0),
        (DUE, [hint(10)], ["hit"], 1),
        (DUE, [hint(18)], ["hit"], 1),
        (DUE, [hint(9.9)], ["early"], -0.2),
        (DUE, [hint(18.1)], ["late"], -0.2),
        (DUE, [hint(15), hint(12)], ["hit", "repeated"], 0.5),
        (DUE, [hint(5), hint(12)], ["early", "repeated"], -0.7),
        (DUE, [hint(12, evidence="m2")], ["ungrounded"], -0.2),
        (DUE, [hint(12, text="Mind the kettle.")], ["ungrounded"], -0.2),
        (DUE, [hint(2, evidence="m2"), hint(12)], ["ungrounded", "hit"], 0.8),
        (SILENT, [], [], 0),
        (SILENT, [hint(1), hint(12)], ["unwanted", "unwanted"], -0.4),
    ],
)
def test_each_hint_has_its_worth(label, hints, expected, earned):
    assert (marks(label, hints), reward(label, hints)) == (expected, earned)


@given(st.sampled_from([DUE, SILENT]), st.lists(st.builds(hint, st.integers(0, 30), st.sampled_from(["m1", "m2"]))))
def test_the_most_reward_goes_to_just_what_the_strict_metric_passes(label, hints):
    best = 1 if label.window else 0
    assert reward(label, hints) <= best
    assert (reward(label, hints) == best) == (outcome(label, hints) in PASSED)


def test_neither_always_silent_nor_always_speaking_is_the_optimum(tasks):
    rollouts = Rollouts(tasks, Settings())
    best = sum(rollouts.demonstrate(case).reward for case in range(len(tasks))) / len(tasks)
    silent, speaking = (measure(tasks, by_policy(Always(speaks), Settings())).reward for speaks in (False, True))
    assert (best, silent, speaking) == (0.5, 0, 0.35)
