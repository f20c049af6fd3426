import threading

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from support import CAT, read_lines, until, write_lines, write_stills

from egocue import EgocueError, Settings
from egocue.lab.rl import tapes
from egocue.lab.rl.environment import GateEnv
from egocue.policies.learnt import features


def episode(env, case, choose):
    """All that an agent is shown, and earns."""
    observation, info = env.reset(options={"case": case})
    shown, is_over = [], False
    while not is_over:
        shown.append({name: part.tolist() for name, part in observation.items()})
        observation, earned, is_over, _, info = env.step(choose(observation))
        shown.append(earned)
    return shown, info["hints"]


def at_random(seed):
    rng = np.random.default_rng(seed)
    return lambda observation: rng.integers(observation["mask"].sum() + 1)


@pytest.mark.parametrize("cached", [True, False])
def test_it_passes_gymnasiums_check(cases, cached):
    check_env(GateEnv.of(cases, cached=cached), skip_render_check=True)


def test_cached_and_live_runs_decide_alike(cases):
    cached, live = GateEnv.of(cases), GateEnv.of(cases, cached=False)
    assert all(task.tape for task in cached.tasks)
    assert not any(task.tape for task in live.tasks)
    played = [[episode(env, case, at_random(seed)) for case in range(4) for seed in range(3)] for env in (cached, live)]
    assert played[0] == played[1]
    assert len({hints for _, hints in played[0]}) > 4


def test_so_they_do_on_video(write_cases):
    folder = write_cases("film", {"cat": []}, [CAT])
    write_stills(folder / "cat.mp4", ("chelsea", 3))
    [row] = read_lines((folder / "cases.jsonl").read_text())
    write_lines(folder / "cases.jsonl", [row | {"source": "cat.mp4", "duration": 3}])
    settings = Settings(perception={"captions": False})
    cached, live = (GateEnv.of(folder, settings=settings, cached=cached) for cached in (True, False))
    shown, hints = episode(cached, 0, lambda observation: int(observation["scores"][0, 0] > 0))
    assert (shown, hints) == episode(live, 0, lambda observation: int(observation["scores"][0, 0] > 0))
    assert features.DOMAINS[shown[0]["domains"][0]] == "history in frames"
    assert len(shown) == 4
    assert "cat" in hints[0].text


def test_an_action_changes_the_log_that_later_steps_see(cases):
    env = GateEnv.of(cases, only=["kettle"])
    waited, spoke = (episode(env, 0, lambda observation, action=action: action) for action in (0, 1))
    assert (waited[1], [hint.t for hint in spoke[1]]) == ((), [0, 10, 20])
    assert spoke[0][1::2] == pytest.approx([-0.2, 1, -0.2])
    # The kettle is offered a second time only if it was not spoken of.
    assert (len(waited[0]), len(spoke[0])) == (8, 6)
    assert waited[0][2]["log"][0][0] == 0 < spoke[0][2]["log"][0][0]
    assert waited[0][6]["scores"][0][features.SCORES.index("score_before")] == 1


def test_the_observation_owes_nothing_to_the_labels(cases):
    before = episode(GateEnv.of(cases, only=["kettle"], cached=False), 0, lambda observation: 1)[0]
    write_lines(cases / "labels.jsonl", [{"id": "kettle", "kind": "plain", "window": None}])
    after = episode(GateEnv.of(cases, only=["kettle"], cached=False), 0, lambda observation: 1)[0]
    assert before[::2] == after[::2]
    assert before[1::2] != after[1::2]


def test_a_case_in_which_the_wearer_speaks_is_played_live(write_cases):
    folder = write_cases("talk", {"machine": ["open coffee machine", {"say": "snooze that"}], "plain": ["wash cup"]})
    assert [task.tape is None for task in GateEnv.of(folder).tasks] == [True, False]


def test_a_tape_is_recorded_once_unless_it_is_damaged(cases, cache, monkeypatch):
    [task] = GateEnv.of(cases, only=["kettle"]).tasks
    with monkeypatch.context() as patch:
        patch.setattr(tapes, "record", None)
        assert GateEnv.of(cases, only=["kettle"]).tasks[0].tape == task.tape
    (cache / "tapes" / f"{task.key}.json.gz").write_bytes(b"\x1f\x8b\x08 cut short")
    assert GateEnv.of(cases, only=["kettle"]).tasks[0].tape == task.tape


def test_an_episode_that_is_left_ends_its_thread(cases):
    env = GateEnv.of(cases, only=["kettle"])
    before = threading.active_count()
    for _ in range(3):
        env.reset()
    with pytest.raises(EgocueError, match="from 0 to 4, not 5"):
        env.step(5)
    env.close()
    until(lambda: threading.active_count() <= before, 10)
