from zoneinfo import ZoneInfo

import pytest

from egocue.core.errors import InputError
from egocue.core.times import local_iso, parse_time
from egocue.perception.histories import history_records

ZONE = ZoneInfo("Europe/Berlin")
EXPECTED = [("2026-03-14T08:05:00", "Tea, then a walk"), ("2026-03-15T19:30:00", "Café with Bo")]


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    records = history_records(tmp_path / name)
    return [(local_iso(parse_time(r["time"], ZONE, place), ZONE), r["text"].strip()) for place, r in records]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'time,text\n2026-03-14 08:05,"Tea, then a walk"\n2026-03-15 19:30,Café with Bo\n'),
        ("a.csv", "My diary;\n;\n Text ; TIME \nTea, then a walk;14.03.2026 08:05\n;\n\nCafé with Bo;15.03.2026 19:30"),
        ("a.CSV", "sep=;\nid;time;text;\n1;2026-03-14 08:05;Tea, then a walk;\n2;2026-03-15 19:30;Café with Bo;\n"),
        ("a.txt", "Date\tTime\tNote\n2026-03-14\t08:05\tTea, then a walk\n2026-03-15\t7:30 PM\tCafé with Bo\n"),
        ("a.md", "# Diary\n\n## 2026-03-14\n- 08:05 Tea, then a walk\n\n## 2026-03-15\n* 19:30 - Café with Bo\n"),
        (
            "a.md",
            "# March 2026\n## Saturday 14 March 2026\n### 8:05\n"
            "Tea, then\n  a walk\n**15 March 2026**\n7.30pm: Café with Bo",
        ),
        ("a.txt", "2026-03-14 08:05 Tea, then a walk\n[2026-03-15T19:30] Café with Bo\n"),
        ("a.txt", "14.03.2026\n==========\n08:05 Tea, then a walk\n- March 15, 2026 at 7:30 pm: Café with Bo\n"),
        ("2026-03-14.md", "- [x] **08:05** Tea, then a walk\n---\n2026-03-15 19:30 | Café with Bo"),
        (
            "a",
            '{"Time": "2026-03-14T07:05Z", "text": "Tea, then a walk"}\n{"time": 1773599400, "text": "Café with Bo"}',
        ),
    ],
)
def test_every_format_gives_the_same_entries(tmp_path, name, text):
    assert read(tmp_path, name, text) == EXPECTED


def test_wrapped_lines_join_and_short_ones_do_not(tmp_path):
    first = "We drove out to the lake in the morning and walked all the way"
    text = f"# 2026-03-14\n{first}\nround it.\nbought milk\n2 eggs left\n\n18:00 swim\nthen supper\n"
    assert [(time[11:16], words) for time, words in read(tmp_path, "a.md", text)] == [
        ("00:00", f"{first} round it."),
        ("00:00", "bought milk"),
        ("00:00", "2 eggs left"),
        ("18:00", "swim"),
        ("18:00", "then supper"),
    ]


def test_undated_text_is_reported(tmp_path, caplog):
    assert len(read(tmp_path, "a.txt", "Some preface\n\n2026-03-14 Tea")) == 1
    assert "from line 1" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "when,what\n2026-03-14,Tea", "no header row"),
        ("a.csv", "time,text\n2026-03-14,Tea\n2026-03-14,Tea, toast", "line 3: more cells"),
        ("a.csv", 'title\ntime,text\n2026-03-14,"Tea\n2026-03-15,Toast', "line 3: not valid CSV"),
        ("a.md", "## 2026-03-13\nTea\n## 14 March\nToast", "line 3: .* has no year"),
        ("a.md", "- 08:05 Tea", "line 1: a time with no date"),
        ("a.txt", "Only prose.", "found no dates"),
        ("a.jsonl", " \n", "the file is empty"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)
