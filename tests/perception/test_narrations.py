import pytest

from egocue import EgocueError, Observation, Utterance
from egocue.perception.narrations import read_narration


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return [(t, type(event), event.text) for t, event in read_narration(tmp_path / name)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", '{"t": "1:02", "text": "salt & pepper"}\n\n{"t": 1.5, "text": "pick up kettle"}\n'),
        (
            "a.SRT",
            "1\n00:00:01,500 --> 00:00:03,000\n<i>pick up</i>\nkettle\n\n\n"
            "2\n00:01:02,000 --> 00:01:04,000\nsalt & pepper",
        ),
        (
            "a.vtt",
            "WEBVTT\n\nintro\n00:01.500 --> 00:03.000 align:start\n<v Me>pick up kettle\n\nNOTE a comment\n\n"
            "00:01:02.000 --> 00:01:04.000\nsalt &amp; pepper\n",
        ),
    ],
)
def test_every_format_gives_the_same_events(tmp_path, name, text):
    assert read(tmp_path, name, text) == [(1.5, Observation, "pick up kettle"), (62, Observation, "salt & pepper")]


def test_say_is_the_wearer_speaking(tmp_path):
    assert read(tmp_path, "a.jsonl", '{"t": 3, "say": "hello"}') == [(3, Utterance, "hello")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.jsonl", '{"t": -1, "text": "a"}', "line 1: the time must be 0 to"),
        ("a.jsonl", '{"t": NaN, "text": "a"}', "the time must be 0 to"),
        ("a.jsonl", '{"t": 1772809880, "text": "a"}', "the time must be 0 to"),
        ("a.jsonl", '{"t": "soon", "text": "a"}', "must be in seconds"),
        ("a.jsonl", '{"t": 1}', "text is missing"),
        ("a.jsonl", '{"time": "2026-03-01", "text": "a"}', "egocue ingest"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\na\n\n2\nbroken\nb\n", "line 5: expected a timing"),
        ("a.vtt", "WEBVTT\n", "holds no narration"),
    ],
)
def test_a_bad_line_is_named(tmp_path, name, text, cause):
    with pytest.raises(EgocueError, match=cause):
        read(tmp_path, name, text)
