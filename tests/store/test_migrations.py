"""The files in `released/` were written by the release whose format they name."""

import gzip
from pathlib import Path

import pytest
from support import read_lines, said_at, see, write_lines

RELEASED = Path(__file__).parent / "released"
EXPORT = read_lines((RELEASED / "format-1.jsonl").read_text())


def of_type(records, kind, *fields):
    return [[record[field] for field in fields] for record in records if record["type"] == kind]


@pytest.fixture(params=["store", "export", "store, exported again"])
def upgraded(request, home, open_assistant, tmp_path):
    path = RELEASED / "format-1.jsonl"
    if request.param != "export":
        home.mkdir()
        (home / "egocue.db").write_bytes(gzip.decompress((RELEASED / "format-1.db.gz").read_bytes()))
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
