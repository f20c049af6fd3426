"""The files in `released/` were written by the release whose format they name. See `make_released.py`."""

import gzip
import hashlib
from datetime import UTC, datetime
from pathlib import Path

import pytest
from support import read_lines, said_at, see, write_lines

from egocue import Settings
from egocue.core.settings import RetentionSettings
from egocue.memory_graph import retention
from egocue.store.migrations import MIGRATIONS

RELEASED = Path(__file__).parent / "released"
EXPORT = read_lines((RELEASED / "format-1.jsonl").read_text())


def of_type(records, kind, *fields):
    return [[record[field] for field in fields] for record in records if record["type"] == kind]


def put_in(home, version):
    home.mkdir()
    (home / "egocue.db").write_bytes(gzip.decompress((RELEASED / f"format-{version}.db.gz").read_bytes()))


@pytest.fixture(params=["store", "export", "store, exported again"])
def upgraded(request, home, open_assistant, tmp_path):
    path = RELEASED / "format-1.jsonl"
    if request.param != "export":
        put_in(home, 1)
        if request.param == "store":
            return open_assistant()
        path = write_lines(tmp_path / "again.jsonl", open_assistant().export())
    assistant = open_assistant(tmp_path / "new")
    assistant.ingest(path, for_video=False)
    return assistant


def test_format_1_opens_whole(upgraded):
    records = read_lines(write_lines(upgraded.home / "export.jsonl", upgraded.export()).read_text())
    for kind, *fields in (
        ("entry", "id", "time", "text", "source"),
        ("hint", "id", "time", "text", "evidence", "memory", "trace", "status"),
        ("intent", "id", "goal", "status", "triggers", "evidence", "time"),
        ("fact", "id", "text", "evidence"),
    ):
        assert of_type(records, kind, *fields) == of_type(EXPORT, kind, *fields) != []


def test_its_reminders_work_as_they_did(upgraded):
    assert not said_at(upgraded, "2026-06-01 08:00")
    sights = [
        "use coffee machine",
        "move the bike",
        "fill the watering can",
        "open oven",
        "put on helmet",
        "lift kettle",
    ]
    spoken = [bool(see(upgraded, text, f"2026-06-01 09:0{n}").hint) for n, text in enumerate(sights)]
    assert spoken == [False, False, False, False, True, True]
    assert see(upgraded, "open oven", "2026-06-06 09:00").hint.text == "Remember to clean the racks."


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS)))
def test_every_earlier_format_has_a_store_here_that_opens_whole(version, home, open_assistant, tmp_path):
    put_in(home, version)
    assert int.from_bytes((home / "egocue.db").read_bytes()[60:64]) == version
    assistant, released = open_assistant(), read_lines((RELEASED / f"format-{version}.jsonl").read_text())
    assert not assistant._store.faults()
    records = read_lines(write_lines(tmp_path / "export.jsonl", assistant.export()).read_text())
    if version == 1:  # Its requests were notes, and its records had fewer fields.
        records, released = (of_type(each, "entry", "id", "time", "text") for each in (records, released))
    assert records == released != []


def test_no_released_migration_has_changed():
    digests = [hashlib.sha256(repr(migration).encode()).hexdigest()[:8] for migration in MIGRATIONS[:-1]]
    assert digests == ["77e4be45", "4e09a1bf", "176dfc8a", "4ba13ebd", "a6260433"]


def test_format_2_gets_its_tallies(home, open_assistant):
    put_in(home, 2)
    assistant = open_assistant()
    entries, as_of = assistant._store.entries, datetime(2026, 3, 12, 12, tzinfo=UTC)
    assert (entries.count(as_of), entries.mention_count("table", as_of)) == (7, 2)
    assert see(assistant, "put on helmet").hint.text == "Remember to take the bike lights."


def test_the_hints_of_format_3_take_feedback(home, open_assistant):
    put_in(home, 3)
    assistant = open_assistant()
    assert list(assistant.memory.meanings.hunches("open honey")) == ["m2#0"]
    kettle, machine = assistant.log()
    assistant.feedback(kettle.id, "wrong")
    assert not see(assistant, "fill kettle").hint
    assistant.feedback(machine.id, "wrong", at="2026-03-12 08:01")
    assert see(assistant, "open coffee machine").hint.text == machine.text


def test_format_4_opens_whole_and_gets_its_keys_at_the_first_search(home, open_assistant, tmp_path):
    put_in(home, 4)
    assistant, released = open_assistant(), read_lines((RELEASED / "format-4.jsonl").read_text())
    assert assistant.recall("Who cut the grass?", 1)[0].entry.id == "m2"
    assert assistant._store.keys.tags(["m2"])["m2"]
    assert read_lines(write_lines(tmp_path / "export.jsonl", assistant.export()).read_text()) == released
    assert see(assistant, "fill kettle").hint and assistant.procedures.all()


def test_format_5_takes_corrections_and_logs_what_is_held_back(home, open_assistant):
    put_in(home, 5)
    (assistant := open_assistant()).correct_cue("m1", ["teapot"])
    assert see(assistant, "fill teapot").hint and not see(assistant, "lift teapot", "2026-06-01T09:02").hint
    assert [held.evidence for held in assistant.held_back()] == [("m1",)]


@pytest.mark.parametrize("version", [1, 2])
def test_what_an_earlier_format_saw_expires_only_by_a_chosen_limit(version, home, open_assistant, monkeypatch):
    def seen_after(text, megabytes):
        assistant = open_assistant(settings=Settings(retention={"scene_megabytes": megabytes}))
        see(assistant, text)
        return [entry.text for entry in assistant._store.entries.all() if entry.source == "seen"]

    put_in(home, version)
    monkeypatch.setattr(retention, "RetentionSettings", lambda: RetentionSettings(scene_megabytes=1e-5))
    released = read_lines((RELEASED / f"format-{version}.jsonl").read_text())
    old = [text for text, source in of_type(released, "entry", "text", "source") if source == "seen"]
    assert seen_after("yawn", 1e-5) == [*old, "yawn"]
    assert seen_after("stretch", 1e-5) == [*old, "stretch"]
    assert seen_after("blink", 2e-5) == ["blink"]
