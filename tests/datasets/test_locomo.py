import json

import pytest
from programs import write_locomo

from egocue import EgocueError
from egocue.datasets.locomo import read_locomo


def test_the_published_file(data):
    conversations = read_locomo(data / "locomo" / "locomo10.json")
    assert sum(len(each.history) for each in conversations) == 5882
    assert sum(len(each.questions) for each in conversations) == 1540 - 4
    for each in conversations:
        assert [line["time"] for line in each.history] == sorted({line["time"] for line in each.history})


def test_untidy_evidence_is_read_and_nothing_but_turns_is_indexed(tmp_path):
    samples = json.loads(write_locomo(tmp_path / "l.json").read_text())
    samples[0]["conversation"]["session_100"][0]["blip_caption"] = "a photo of a kennel"
    samples[0]["qa"] = [
        {"question": "a", "evidence": ["D100:1; D:100:02", "D", "D9:9"], "category": 1},
        {"question": "b", "evidence": [], "category": 2},
        {"question": "c", "evidence": ["D100:1"], "category": 5},
    ]
    (tmp_path / "l.json").write_text(json.dumps(samples), encoding="utf-16")
    first = read_locomo(tmp_path / "l.json")[0]
    assert [(q.category, q.evidence) for q in first.questions] == [("multi-hop", ("D100:1", "D100:2"))]
    assert first.history[0] == {
        "id": "D100:1",
        "time": "2023-05-01 13:56:00",
        "text": "Ana: So what is your dog called?",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[", "not valid JSON"),
        ("{}", "is not LoCoMo"),
        ("[{}]", "1: lacks the field 'sample_id'"),
        ("[1]", "is not as"),
    ],
)
def test_another_file_is_refused(tmp_path, text, cause):
    (tmp_path / "l.json").write_text(text)
    with pytest.raises(EgocueError, match=cause):
        read_locomo(tmp_path / "l.json")


def test_a_turn_without_text_is_refused(tmp_path):
    path = write_locomo(tmp_path / "l.json")
    path.write_text(path.read_text().replace('"Pickle."', "null"))
    with pytest.raises(EgocueError, match="conversation 2"):
        read_locomo(path)
