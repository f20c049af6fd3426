from datetime import UTC, datetime

import av
from support import read_lines, write_lines, write_stills

from egocue.core.progress import silent
from egocue.lab.bench import histories, videos


def test_the_bench_measures_all_three_pipelines_and_leaves_the_home_alone(egocue, home, tmp_path):
    rows = [{"time": f"2026-03-{day:02}", "text": f"Washed {day} plates."} for day in range(1, 9)]
    history, clip = write_lines(tmp_path / "h.jsonl", rows), write_stills(tmp_path / "clip.mp4", ("coffee", 1))
    result = egocue("bench", clip, "--history", history, "--only", "throughput", "--seconds", 2, "--json")
    found = {measure["name"]: measure["value"] for measure in read_lines(result.stdout)}
    assert all(found[f"throughput.{name}"] > 0 for name in ("floor", "egocue", "plain"))
    assert (found["sampled_frames"], found["captions"], home.exists()) == (1, 30, False)
    assert 0.1 < found["memory.captions_off"] < found["memory"]


def test_an_unknown_group_is_refused(egocue):
    assert "choose among ingest" in egocue("bench", "--only", "sped", ok=False).stderr


def test_no_text_is_in_two_years():
    year = [(datetime(2026, 3, 1, tzinfo=UTC), text) for text in ("Cut an apple.", "Slept badly.")]
    records = list(histories.years_like(year, 10))
    assert len({record["text"] for record in records}) == len({record["time"] for record in records}) * 2 == 20


def test_a_looped_video_is_as_long_as_asked(tmp_path):
    videos.write_video(tmp_path / "clip.mp4", videos.moving([], 2), 3, silent, shrink=6, rate=2)
    videos.write_looped(tmp_path / "long.mp4", tmp_path / "clip.mp4", 10)
    with av.open(tmp_path / "long.mp4") as container:
        assert [frame.time for frame in container.decode(video=0)] == [n / 2 for n in range(20)]
