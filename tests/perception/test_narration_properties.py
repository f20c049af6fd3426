import html
import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import LONG_RUN, damaged, read_or_refuse, saved, seeded, sentences

from egocue.core import limits
from egocue.core.events import Busy, Observation, Report, Utterance
from egocue.core.journal import JournalRecord
from egocue.perception.narrations import read_narration

MILLISECONDS = st.integers(0, 3_599_999) | st.integers(0, limits.SOURCE_SECONDS * 100).map(lambda n: 10 * n)


def clock(milliseconds, *, short=False):
    minutes, seconds = divmod(milliseconds / 1000, 60)
    hours = "" if short and minutes < 60 else f"{minutes // 60:02.0f}:"
    return f"{hours}{minutes % 60:02.0f}:{seconds:06.3f}"


def read(path):
    """An observation equals only itself, so its text stands for it."""
    return [(round(t * 1000), e.text if isinstance(e, Observation) else e) for t, e in read_narration(path)]


def in_time_order(lines):
    return sorted(lines, key=lambda line: line[0])


def fields(event):
    match event:
        case str():
            return {"text": event}
        case Utterance() | Report():
            return {"say" if isinstance(event, Utterance) else "report": event.text}
        case JournalRecord():
            return asdict(event) | {"step": int(event.step)}
    return asdict(event)


EVENTS = st.one_of(
    sentences() | st.just("the sign says 00:01 --> 00:02"),
    st.builds(Utterance, sentences()),
    st.builds(Report, sentences()),
    st.builds(Busy, st.booleans()),
    st.builds(JournalRecord, sentences(), st.just("Sam"), error=st.just("") | sentences(), step=st.sampled_from("012")),
)


@seeded(60)
@given(st.lists(st.tuples(MILLISECONDS, EVENTS), min_size=1, max_size=4), st.data())
def test_json_reads_back_in_time_order(tmp_path, lines, data):
    stamp = data.draw(st.sampled_from([lambda t: t / 1000, lambda t: f"{t / 1000}".replace(".", ","), clock]))
    records = [{"t": stamp(t), **fields(event)} for t, event in lines]
    forms = ["\n".join(json.dumps(r, ensure_ascii=False) for r in records), json.dumps(records, indent=1)]
    path = tmp_path / data.draw(st.sampled_from(["a.jsonl", "a.txt"]))
    path.write_bytes(data.draw(saved(data.draw(st.sampled_from(forms)))))
    assert read(path) == in_time_order(lines)


@seeded(120)
@given(st.lists(st.tuples(MILLISECONDS, sentences()), min_size=1, max_size=3), st.booleans(), st.data())
def test_subtitles_read_back_in_time_order(tmp_path, lines, is_vtt, data):
    styles = ["<v Bo Li>{}", "<c.red>{}</c>", "<00:01.000>{}"] if is_vtt else ['<font color="red">{}</font>']
    style = data.draw(st.sampled_from(["{}", "<i>{}</i>", r"{{\an8}}{}", *styles]))
    short, wraps = data.draw(st.booleans()), data.draw(st.booleans())
    blocks = ["WEBVTT - kitchen\nKind: captions", "STYLE\n::cue { color: red }"] if is_vtt else []
    for number, (t, text) in enumerate(lines, 1):
        text = html.escape(text) if is_vtt else text
        text = style.format("\n".join(text.rsplit(" ", 1)) if wraps else text)
        start, end = (clock(at, short=short and is_vtt) for at in (t, t + 900))
        start = start.removesuffix("0") if short else start
        if is_vtt:
            name = data.draw(st.sampled_from(["", f"{number}\n", "NOTEBOOK\n", "NOTE seen at\n10:00\n\n"]))
            blocks.append(f"{name}{start} --> {end} align:start line:0,end\n{text}")
        else:
            blocks.append(f"{number}\n{start} --> {end}".replace(".", ",") + f"\n{text}")
    between = data.draw(st.sampled_from(["\n\n", "\n\n\n", "\n \n"] + ([] if is_vtt else ["\n"])))
    path = tmp_path / data.draw(st.sampled_from(["a.vtt" if is_vtt else "a.srt", "a.txt"]))
    path.write_bytes(data.draw(saved(between.join(blocks))))
    assert read(path) == in_time_order(lines)


SAMPLES = [
    '{"t": 1.5, "text": "pour", "say": "hi"}\n{"t": "1:02", "busy": true}\n{"t": 70, "action": "grind", "step": 2}',
    "1\n00:00:01,500 --> 00:00:03,000\n<i>pick up</i>\nkettle\n\n2\n00:01:02,000 --> 00:01:04,000\nsalt",
    "WEBVTT\n\nNOTE a\n\nintro\n00:01.500 --> 00:03.000 align:start\n<v Me>salt &amp; pepper",
]


@seeded(200)
@given(damaged(SAMPLES), st.sampled_from(["a.txt", "a.srt"]))
def test_anything_is_read_or_refused(tmp_path, content, name):
    if (lines := read_or_refuse(read_narration, tmp_path / name, content)) is not None:
        times = [t for t, _ in lines]
        assert times == sorted(times) and 0 <= times[0] <= times[-1] <= limits.SOURCE_SECONDS


@pytest.mark.parametrize("field", ["t", "text", "say", "busy", "action", "step", "error"])
@seeded(15)
@given(st.sampled_from([None, True, 0, -1, 1e999, "", " ", "soon", [], {}, ["a"], {"a": 1}]), st.booleans())
def test_any_value_in_any_field_is_read_or_refused(tmp_path, field, value, has_text):
    record = {"t": 1, "text": "pour" * has_text, field: value}
    for _, event in read_or_refuse(read_narration, tmp_path / "a.jsonl", json.dumps(record).encode()) or []:
        assert isinstance(event.busy, bool) if isinstance(event, Busy) else event.text.strip()


@pytest.mark.parametrize("run", [" ", "\n", "<", "<a", "< ", "{", "{\\", "1", "1:", "-->", "&", "&#1"])
def test_a_long_run_takes_no_time(tmp_path, run):
    for before in ("1\n", "1\n00:00:01,000 --> 00:00:02,000\na &#"):
        read_or_refuse(read_narration, tmp_path / "a.srt", f"{before}{run * (LONG_RUN // len(run))}b".encode())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\n00:00:01,000 --> 00:00:02,000\nset the oven to\n180", (1000, "set the oven to 180")),
        ("1\n00:00:01,50 --> 00:00:02,00\nstir", (1500, "stir")),
        ("1\n00:00:01 --> 00:00:02\nsee {left} that a < b and c > d", (1000, "see {left} that a < b and c > d")),
        ("1\n00:00:01,000 --> 00:00:02,000\nran 10:00.50 then 09:58.20", (1000, "ran 10:00.50 then 09:58.20")),
        ("1\n00:00:01,000 --> 00:00:02,000\nsalt<br>pepper\\Noil", (1000, "salt pepper oil")),
        ('{"t": 1, "text": "set it 0:30 --> 1:00"}', (1000, "set it 0:30 --> 1:00")),
        ('{"t": 1, "step": 0}', (1000, JournalRecord(step="0"))),
    ],
)
def test_forms_that_are_easily_misread(tmp_path, text, expected):
    (tmp_path / "a.txt").write_text(text)
    assert read(tmp_path / "a.txt") == [expected]
