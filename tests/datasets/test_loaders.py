import json
import shutil

import numpy as np
import pytest
from support import marked, write_video

from egocue import EgocueError
from egocue.datasets.clips import cut_clip, frames_at
from egocue.datasets.loading import load_dataset
from egocue.datasets.recordings import Action
from egocue.perception.video import VideoFile

HEADER = "narration_id,participant_id,video_id,narration_timestamp,start_timestamp,narration\n"


def clip_at(path, codec="libx264"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_video(path, [marked()] * 3, codec=codec, format="mp4")


def test_the_real_epic_kitchens_tables_with_a_downloaded_video(data, tmp_path, caplog):
    video = clip_at(tmp_path / "EPIC-KITCHENS/P01/videos/P01_11.MP4")
    caplog.set_level("INFO")
    dataset = load_dataset(data / "epic_kitchens_100", videos=tmp_path)
    [filmed] = [recording for recording in dataset.recordings if recording.video]
    assert (filmed.id, filmed.wearer, filmed.video) == ("P01_11", "P01", video)
    assert filmed.actions[:2] == (Action(0, "take plate"), Action(1.56, "put down plate"))
    assert len(filmed.actions) == 148
    assert all(list(r.actions) == sorted(r.actions) for r in dataset.recordings)
    assert dataset.skipped == {"rows without a narration, as in the test split": 199}
    assert "390 of 391 recordings have no video" in caplog.text


def test_the_real_goal_step_file_in_the_downloaders_layout(data, tmp_path):
    shutil.copytree(data / "ego4d", tmp_path / "v2/annotations")
    videos = json.loads((data / "ego4d/goalstep_valid.json").read_text())["videos"]
    joined = next(video["video_uid"] for video in videos if video["video_uid"].startswith("grp-"))
    clip_at(tmp_path / f"v2/full_scale/{joined}.mp4", "libvpx-vp9")
    recordings = load_dataset(tmp_path).recordings
    steps = [step for video in videos for step in video["segments"]]
    assert len(recordings) == 134
    assert sum(len(r.actions) for r in recordings) == sum(len(step["segments"]) or 1 for step in steps)
    assert [r.id for r in recordings if r.video] == [joined]
    assert all(list(r.actions) == sorted(r.actions) for r in recordings)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    rows = "a,P01,P01_01,,00:01:02.50,cut lime\nb,P01,P01_01,00:00:03.000,,wash lime\nc,P01,P01_01,,,eat lime\n"
    (tmp_path / "EPIC_100_train.csv").write_text((HEADER + rows).replace(",", ";"), "utf-16", newline="\r\n")
    dataset = load_dataset(tmp_path)
    assert dataset.recordings[0].actions == (Action(3, "wash lime"), Action(62.5, "cut lime"))
    assert dataset.skipped == {"rows without a video_id or a time": 1}


def test_ego4d_narrations(tmp_path):
    def lines(*rows):
        return {"narrations": [{"timestamp_sec": t, "narration_text": text} for t, text in rows], "summaries": []}

    first = lines((9, "#O man X waves"), (2.5, "# C C opens the #Unsure tin."), (None, "#C C sits"))
    narrations = {
        "both": {"narration_pass_1": first, "narration_pass_2": lines((3, "#C C opens a can"))},
        "second": {"narration_pass_2": lines((1, "#c c carries a ladder "))},
        "redacted": {"status": "redacted"},
    }
    (tmp_path / "v2/annotations").mkdir(parents=True)
    (tmp_path / "v2/annotations/narration.json").write_text(json.dumps(narrations), "utf-8-sig")
    people = [{"video_uid": "both", "fb_participant_id": 0}, {"video_uid": "second", "fb_participant_id": None}]
    (tmp_path / "ego4d.json").write_text(json.dumps({"videos": people}))
    dataset = load_dataset(tmp_path)
    assert [(r.wearer, r.actions) for r in dataset.recordings] == [
        ("participant-0", (Action(2.5, "open the tin"), Action(9, "man X waves"))),
        ("second", (Action(1, "carry a ladder"),)),
    ]
    assert dataset.skipped == {"narrations without a time or text": 1, "videos without narrations": 1}
    assert [r.id for r in load_dataset(tmp_path, only=["second"]).recordings] == ["second"]
    with pytest.raises(EgocueError, match="no narrations for the video third"):
        load_dataset(tmp_path, only=["second", "third"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", "", "holds no known annotations"),
        ("narration.json", '{"a": {"narration_pass_1": ', "narration.json: not valid JSON"),
        ("goalstep_test.json", '{"videos": [{"video_uid": "a"}]}', "without an id or steps, as in the test split: 1"),
        ("EPIC_100_train.csv", "a,b\n1,2\n", "expected the columns"),
        ("EPIC_100_train.csv", HEADER + "a,P01,P01_01,,soon,cut\n", "line 2: the time must be"),
    ],
)
def test_what_cannot_be_loaded_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(EgocueError, match=cause):
        load_dataset(tmp_path)


def numbered(path, codec, rate, count=120):
    """Frame n is as bright as 2n."""
    images = [np.full((64, 96, 3), 2 * n, np.uint8) for n in range(count)]
    return write_video(path, images, codec=codec, rate=rate, options={"g": "12", "crf": "4"}, format="mp4")


@pytest.mark.parametrize("decoder", ["pyav", "decord"])
@pytest.mark.parametrize(("codec", "rate"), [("libx264", 50), ("libvpx-vp9", 25)])
def test_both_decoders_seek_to_the_same_frames(tmp_path, decoder, codec, rate):
    if decoder == "decord":
        pytest.importorskip("decord")
    path = numbered(tmp_path / "clip-10:30 é.MP4", codec, rate)
    with VideoFile(path) as video:
        every = [frame.image() for frame in video.frames()]
    numbers = [30, 30.5, 31, 77.9, 119, 121]
    found = list(frames_at(path, [number / rate for number in numbers], decoder))
    assert len(found) == 5
    for image, number in zip(found, numbers, strict=False):
        assert np.array_equal(image, every[int(number)])


def test_a_clip_is_cut_by_seconds(tmp_path):
    source = numbered(tmp_path / "long.mp4", "libx264", 20)
    cut_clip(source, 2, 3, tmp_path / "cut.mp4")
    with VideoFile(tmp_path / "cut.mp4") as video:
        levels = [frame.image().mean() for frame in video.frames()]
    assert levels == pytest.approx(range(80, 200, 4), abs=4)
    with pytest.raises(EgocueError, match="ends before 7 s"):
        cut_clip(source, 7, 3, tmp_path / "late.mp4")
