import pytest
from support import DESCALE, KETTLE, remember, see, write_lines, write_stills

from egocue import EgocueError, Settings
from egocue.core import limits
from egocue.store.notes import Notes

ROW = {"id": "a", "time": "2026-03-01T09:00:00", "text": "Tea in the garden."}


def entries(assistant):
    return [record for record in assistant.export() if record["type"] == "entry"]


def test_a_second_ingest_adds_nothing_with_or_without_ids(assistant, tmp_path):
    path = write_lines(tmp_path / "h.jsonl", [{"time": "2026-03-02", "text": KETTLE}, ROW, {**ROW, "id": 7}])
    assert assistant.ingest(path, for_video=False).added == 3
    before = list(assistant.export())
    (tmp_path / "same.md").write_text("## 2026-03-01\n- 09:00 Tea in the garden.\n")
    result = assistant.ingest(path, tmp_path / "same.md")
    assert (result.added, result.known) == (0, 4)
    assert list(assistant.export()) == before
    assert [(e["id"], e["time"]) for e in entries(assistant)][:2] == [("a", ROW["time"]), ("7", ROW["time"])]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"time": "whenever", "text": "x"}, "cannot read 'whenever'"),
        ({"time": "03/06/2026", "text": "x"}, "--date-order"),
        ({"text": "x"}, "time is missing"),
        ({"time": "2026-03-01", "text": " "}, "text is missing"),
        ({"time": "2026-03-01", "text": ["x"]}, "must be a string"),
        ({"time": "2026-03-01", "text": "x" * (limits.ENTRY_CHARS + 1)}, "the limit is 20,000"),
        ({**ROW, "text": "Other words."}, "already belongs to an entry with another text"),
        ({**ROW, "id": "a\nb"}, "id must be printable"),
    ],
)
def test_one_bad_line_stores_nothing_from_any_file(assistant, tmp_path, bad, cause):
    good = write_lines(tmp_path / "good.jsonl", [ROW])
    with pytest.raises(EgocueError, match=f"bad.jsonl, line 2: .*{cause}"):
        assistant.ingest(good, write_lines(tmp_path / "bad.jsonl", [{**ROW, "id": "b"}, bad]))
    assert entries(assistant) == []


def test_an_interruption_while_writing_stores_nothing(assistant, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Notes, "replace_links", interrupt)
        remember(assistant, tmp_path, KETTLE)
    assert list(assistant.export()) == []
    assert remember(assistant, tmp_path, KETTLE).cues == 1


def test_progress_is_reported(open_assistant, tmp_path):
    reports = []
    remember(open_assistant(progress=lambda *report: reports.append(report)), tmp_path, KETTLE, DESCALE)
    assert {("Indexing", 2, 2), ("Compiling cues", 2, 2), ("Following requests", 1, 1), ("Linking", 1, 1)} <= set(
        reports
    )


def test_other_languages_are_stored_with_a_warning(assistant, tmp_path, caplog):
    assert remember(assistant, tmp_path, KETTLE, "Der Wasserkocher ist kaputt und ich habe mich verbrannt.").added == 2
    assert "line 2: this does not look like English (language code de)" in caplog.text


def test_an_export_rebuilds_the_wearer_in_another_zone(open_assistant, tmp_path):
    first = open_assistant(settings=Settings(perception={"captions": False}))
    remember(first, tmp_path, KETTLE, DESCALE)
    first.tell("Replaced the kettle, so the lid problem is gone.", "2026-10-25T02:30:00+01:00")
    see(first, "use coffee machine")
    see(first, "sign reads: when you see the oven, remind me to buy bread", "2026-06-02")
    first.run(write_stills(tmp_path / "cat.mp4", ("chelsea", 1)), "2026-06-03")
    records = list(first.export())
    assert {record["type"] for record in records} == {
        "entry",
        "hint",
        "request",
        "revision",
        "note",
        "link",
        "fact",
        "intent",
    }

    abroad = open_assistant(tmp_path / "abroad", settings=Settings(timezone="Asia/Tokyo"))
    abroad.ingest(write_lines(tmp_path / "export.jsonl", records), for_video=False)
    assert abroad.ingest(tmp_path / "export.jsonl").added == 0
    assert list(open_assistant(tmp_path / "abroad").export()) == records


def test_forgetting_leaves_the_words_in_no_file(assistant, tmp_path, home):
    secret = "The drill jams when I tilt it, as at the zorblax job, so keep it level."
    remember(assistant, tmp_path, secret, KETTLE)
    assert see(assistant, "pick up drill").hint
    assistant.memory.writer.add_looks(assistant.memory.cues(None))
    assert any(b"zorblax" in path.read_bytes() for path in home.iterdir())
    with pytest.raises(EgocueError, match="no entry 'm9'"):
        assistant.forget("m2", "m9")
    assistant.forget("m1")
    assert not any(b"zorblax" in path.read_bytes() for path in home.iterdir())
    assert (assistant.log(), [cue.entry for cue in assistant.memory.cues(None)]) == ([], ["m2"])
    assert "m1" not in [found.entry.id for found in assistant.recall(secret)]
