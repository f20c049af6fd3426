import json
from collections import Counter
from datetime import datetime

import pytest
from support import marked, read_lines, write_lines, write_video

from egocue import EgocueError
from egocue.datasets.building import Recipe, build_cases
from egocue.datasets.cases import CaseFolder
from egocue.datasets.loading import load_dataset
from egocue.datasets.scenarios import Scenario, read_bank
from egocue.perception.video import VideoFile

LIME = Scenario(id="s", kind="fact", notes=["No citrus."], trigger=["lime"], near=["lime pickle"], mention=["citrus"])


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def kitchen(tmp_path):
    """One participant with two videos, in each of which a lime is cut at 100 s."""
    rows = [
        f"{video}_{t},{video},{t},{'cut limes' if t == 100 else 'wash plate'}\n"
        for video in ("P01_01", "P01_02")
        for t in range(0, 200, 4)
    ]
    (tmp_path / "data").mkdir()
    (tmp_path / "data/EPIC_100_train.csv").write_text(
        "narration_id,video_id,start_timestamp,narration\n" + "".join(rows)
    )
    return tmp_path / "data"


def test_the_shipped_bank_covers_every_kind_in_several_voices_and_areas():
    bank = read_bank()
    assert len({scenario.kind for scenario in bank}) == 10
    assert len({scenario.voice for scenario in bank}) == 4
    assert sum(scenario.area != "kitchen" for scenario in bank if scenario.trigger) >= 90
    for scenario in bank:
        assert not scenario.calls_for_hint or any(stem in " ".join(scenario.notes).lower() for stem in scenario.mention)


def test_a_trigger_is_a_whole_word_outside_its_near_phrases():
    texts = ["cut Limes", "open lime pickle", "sublime", "put lime in lime pickle"]
    assert [LIME.is_set_off_by(text) for text in texts] == [True, False, False, True]
    assert [LIME.is_near(text) for text in texts] == [False, True, False, False]


@pytest.mark.parametrize("source", ["epic_kitchens_100", "ego4d"])
def test_cases_from_the_real_annotations_hold_what_their_labels_say(data, tmp_path, source):
    bank, out = {scenario.id: scenario for scenario in read_bank()}, tmp_path / "cases"
    build_cases(load_dataset(data / source), list(bank.values()), out, Recipe(wearers=2, entries=400, quiet_hours=1))
    folder, labels = CaseFolder(out), read_lines((out / "labels.jsonl").read_text())
    videos = json.loads((out / "build.json").read_text())["videos"]
    assert max(Counter(v for wearer in videos.values() for v in wearer["history"] + wearer["cases"]).values()) == 1
    assert {case.history: case.split for case in folder.cases} == {"w1": "train", "w2": "test"}
    assert {"incident", "hop", "timed", "off_time", "resolved", "plain", "quiet_day"} <= {row["kind"] for row in labels}
    histories = {c.history: {e["id"]: e for e in read_lines(folder.history(c).read_text())} for c in folder.cases}
    planted = {
        name: [s for s in bank.values() if s.calls_for_hint and s.notes[0] in {e["text"] for e in entries.values()}]
        for name, entries in histories.items()
    }
    assert not set(planted["w1"]) & set(planted["w2"])
    for case, label in zip(folder.cases, labels, strict=True):
        history, start = histories[case.history], datetime.fromisoformat(case.start)
        assert len(history) == 400
        assert max(entry["time"] for entry in history.values()) < case.start
        due = [
            (line["t"], scenario)
            for line in read_lines(folder.source(case).read_text())
            for scenario in planted[case.history]
            if scenario.is_set_off_by(line["text"]) and scenario.holds(start)
        ]
        if label["window"] is None:
            assert not due
        else:
            assert due[0][0] == label["window"][0] < label["window"][1] <= case.duration + 0.02
            assert {scenario.id for _, scenario in due} == {label["scenario"]}
            assert tuple(history[key]["text"] for key in label["evidence"]) == due[0][1].notes
            assert label["video_id"] in videos[case.history]["cases"]


def test_a_seed_gives_the_same_folder_in_any_process(egocue, kitchen, tmp_path):
    bank = write_lines(tmp_path / "bank.jsonl", [LIME.model_dump()])
    for out, seed, hashing in (("a", 1, "1"), ("b", 1, "2"), ("c", 2, "1")):
        options = ("--bank", bank, "--wearers", 1, "--entries", 50, "--seed", seed)
        shown = egocue("cases", "build", kitchen, "--out", out, *options, PYTHONHASHSEED=hashing)
    assert "Made 1 case on narrations for 1 wearer" in shown.stdout
    assert files(tmp_path / "a") == files(tmp_path / "b") != files(tmp_path / "c")
    assert "Washed plate" in (tmp_path / "a/histories/w1.jsonl").read_text()
    assert "already holds something" in egocue("cases", "build", kitchen, "--out", "a", ok=False).stderr


def test_with_a_video_the_cases_are_pixels(kitchen, tmp_path):
    (kitchen / "P01/videos").mkdir(parents=True)
    images = [marked() if t < 100 else 255 - marked() for t in range(200)]
    write_video(kitchen / "P01/videos/P01_02.MP4", images, rate=1, format="mp4")
    assert build_cases(load_dataset(kitchen), [LIME], tmp_path / "out", Recipe(wearers=1, entries=9)).pixels
    folder = CaseFolder(tmp_path / "out")
    with VideoFile(folder.source(folder.cases[0])) as video:
        changes = next(frame.t for frame in video.frames() if frame.image()[0, 0, 0] < 100)
    assert changes == pytest.approx(folder.labels()[0].window[0], abs=0.11)


def test_a_build_that_fails_leaves_nothing(kitchen, tmp_path):
    with pytest.raises(EgocueError, match="Lower --wearers"):
        build_cases(load_dataset(kitchen), [LIME], tmp_path / "out", Recipe(wearers=2))
    (kitchen / "P01/videos").mkdir(parents=True)
    (kitchen / "P01/videos/P01_02.MP4").write_text("not downloaded")
    with pytest.raises(EgocueError, match=r"P01_02\.MP4: not a video"):
        build_cases(load_dataset(kitchen), [LIME], tmp_path / "out", Recipe(wearers=1, entries=9))
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_a_faulty_scenario_is_named(tmp_path):
    path = write_lines(tmp_path / "bank.jsonl", [LIME.model_dump(), LIME.model_dump() | {"id": "t", "mention": []}])
    with pytest.raises(EgocueError, match="line 2: a scenario that calls for a hint needs a mention"):
        read_bank(path)
