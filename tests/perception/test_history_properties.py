import csv
import io
import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import LONG_RUN, damaged, read_or_refuse, saved, seeded, sentences

from egocue.core.text_files import clean_text
from egocue.core.times import parse_time, settle_date_order
from egocue.perception.histories import history_records

ZONE = timezone(timedelta(hours=2))
TIMES = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0, tzinfo=ZONE)
)
DATES = st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%A, %d %B %Y", "%d-%b-%Y"])
CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I.%M%p"]


def entries(texts):
    return st.lists(st.tuples(TIMES, texts), min_size=1, max_size=3)


def read(path):
    records = history_records(path)
    order = settle_date_order(record["time"] for _, record in records)
    return [(parse_time(r["time"], ZONE, place, order), clean_text(r["text"], place)) for place, r in records]


def read_back(path, text, data):
    path.write_bytes(data.draw(saved(text)))
    return read(path)


@seeded(50)
@given(entries(sentences() | st.just("two\nlines\u2028and a\ttab")), st.data())
def test_json_reads_back(tmp_path, written, data):
    time_key = data.draw(st.sampled_from(["time", "Time", "timestamp", "date"]))
    text_key = data.draw(st.sampled_from(["text", "TEXT ", "note", "content"]))
    stamp = data.draw(st.sampled_from([datetime.isoformat, datetime.timestamp, lambda t: str(t.astimezone(UTC))]))
    records = [{text_key: text, "mood": [1, {"time": 2}], time_key: stamp(time)} for time, text in written]
    options = {"indent": data.draw(st.sampled_from([None, 2])), "ensure_ascii": data.draw(st.booleans())}
    between = data.draw(st.sampled_from(["\n", "\n\n", None]))
    text = between.join(json.dumps(r, **options) for r in records) if between else json.dumps(records, **options)
    assert read_back(tmp_path / data.draw(st.sampled_from(["a.jsonl", "a.json.gz", "a"])), text, data) == written


@seeded(80)
@given(entries(sentences() | st.sampled_from(['"Hot", she said', "two\n\nlines", "time,text"])), st.data())
def test_a_table_reads_back(tmp_path, written, data):
    date = data.draw(DATES)
    clock = data.draw(st.sampled_from([*CLOCKS, "%H:%M:%S.%f", "%H:%M%z", "%H.%M.%S"]))
    stamps = data.draw(st.sampled_from([{"time": f"{date} {clock}"}, {"Date": date, " TIME ": clock}]))
    other = data.draw(st.sampled_from(["mood", "mood, 1-5; or|not", "mood\n(1-5)", ""]))
    names = data.draw(st.permutations([*stamps, "Note", other, "place"]))
    rows = [{name: f"{time:{form}}" for name, form in stamps.items()} | {"Note": text} for time, text in written]
    title = data.draw(st.sampled_from([[], [["My diary", "", ""], []], [["Kept by Bo, 2026"]]]))
    blank = data.draw(st.sampled_from([[], [[]], [[""] * len(names)]]))
    out = io.StringIO()
    quoting = data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(out, delimiter=data.draw(st.sampled_from(",;\t|")), quoting=quoting, lineterminator="\n")
    writer.writerows([*title, names])
    for row in rows:
        writer.writerows([[row.get(name, "fine") for name in names], *blank])
    assert read_back(tmp_path / data.draw(st.sampled_from(["a.csv", "a.txt"])), out.getvalue(), data) == written


@seeded(120)
@given(entries(sentences()), st.data())
def test_a_diary_reads_back(tmp_path, written, data):
    date, clock = data.draw(DATES), data.draw(st.sampled_from(CLOCKS))
    bullet = data.draw(st.sampled_from(["", "- ", "* ", "- [x] ", "\u2022 ", "1) ", "1. "]))
    marked = data.draw(st.sampled_from(["{} ", "{}: ", "{} - ", "[{}] ", "**{}** ", "_{}_ ", "{}\t", "{}\n  "]))
    heading = data.draw(st.sampled_from([None, "## {}", "#{}", "{}\n=====", "**{}**", "__{}__", "# Diary for {}"]))
    tail = data.draw(st.sampled_from(["", "-23:59", " \u2013 23:59"] + ([] if heading else ["+02:00", " +0200"])))
    lines = ["# My diary"]
    for time, text in written:
        if heading:
            lines += [heading.format(f"{time:{date}}"), bullet + marked.format(f"{time:{clock}}{tail}") + text]
        else:
            lines.append(bullet + marked.format(f"{time:{date} {clock}}{tail}") + text)
    assert read_back(tmp_path / "a.md", data.draw(st.sampled_from(["\n", "\n\n"])).join(lines), data) == written


SAMPLES = [
    '{"id": "a", "time": "2026-03-06T16:11:20+01:00", "text": "Tea"}\n{"time": 1772809880, "text": "Café"}',
    'Diary\nDate;Time;Note\n14.03.2026;08:05;"Tea; toast"\n03/25/2026;7:30 PM;Café',
    "## Saturday 14 March 2026\n- 08:05 Tea, then\n  a walk\n\n2026-03-15 19:30 UTC: Café",
]


@seeded(200)
@given(damaged(SAMPLES), st.sampled_from(["a.txt", "a.txt", "a.csv", "a.jsonl"]))
def test_anything_is_read_or_refused(tmp_path, content, name):
    for time, text in read_or_refuse(read, tmp_path / name, content) or []:
        assert time.tzinfo == UTC and text == text.strip() != ""


@seeded(30)
@given(st.sampled_from(SAMPLES), st.sampled_from(' \n"#*_-[{,1:'), st.randoms(use_true_random=True))
def test_a_long_run_of_one_character_takes_no_time(tmp_path, text, character, chance):
    at = chance.randint(0, len(text))
    read_or_refuse(read, tmp_path / "a.txt", (text[:at] + character * (LONG_RUN // 4) + text[at:]).encode())


@pytest.mark.parametrize(
    ("text", "time", "words"),
    [
        ('time,"mood, 1-5",text,place\n2026-03-14 08:05,3,Tea,home', "08:05", "Tea"),
        ('"mood\n(1-5)",time,text\n3,2026-03-14 08:05,Tea', "08:05", "Tea"),
        ("date;time;text\n14.03.2026;8.05.30;Tea", "08:05:30", "Tea"),
        ("date,time,text\n2026-03-14,07:05+0100,Tea", "08:05", "Tea"),
        ("date,time,text\n2026-03-01,2026-03-14 08:05,Tea", "08:05", "Tea"),
        ("2026-03-14 10:00-11:00 Dentist", "10:00", "Dentist"),
        ("2026-03-14 10:00-1:30pm Dentist", "10:00", "Dentist"),
        ("2026-03-14 10:00 - 11:00 Dentist", "10:00", "Dentist"),
        ("2026-03-14 10:00-05:00 Dentist", "17:00", "Dentist"),
        ("2026-03-14T03:00-05:00 Dentist", "10:00", "Dentist"),
        ("2026-03-14 03:00:00-05:00 Dentist", "10:00", "Dentist"),
        ("2026-03-14 10:00 -0500 Dentist", "17:00", "Dentist"),
        ("2026-03-14 10:00 UTC+3 Dentist", "09:00", "Dentist"),
        ("2026-03-13\n_2026-03-14_\n1. 08:05 Tea", "08:05", "Tea"),
        ("1. Mar 14, 2026 08:05 Tea", "08:05", "Tea"),
        ("14. March 2026\n#1 rule: hold the lid", "00:00", "#1 rule: hold the lid"),
        ("2026-03-14\n2026-03-01_scan.pdf is lost", "00:00", "2026-03-01_scan.pdf is lost"),
    ],
)
def test_forms_that_are_easily_misread(tmp_path, text, time, words):
    (tmp_path / "a.txt").write_text(text)
    assert read(tmp_path / "a.txt") == [(datetime.fromisoformat(f"2026-03-14 {time}+02:00"), words)]
