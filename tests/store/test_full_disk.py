"""The writes here really fail."""

import shutil
from contextlib import closing, suppress

import pytest
from support import said_at, see, statuses, until, write_lines

from egocue import Observation, Receipt, Utterance
from egocue.core.errors import StoreError
from egocue.store.store import Store

FULL = r"egocue\.db: cannot be written\. Most likely its disk .* is full"
BASIL = "Remind me to water the basil when I open the fridge."


@pytest.fixture
def home(disk, monkeypatch):
    monkeypatch.setenv("EGOCUE_HOME", str(disk.folder / "home"))
    return disk.folder / "home"


def has_secret(home):
    return any(b"zanzibar" in file.read_bytes() for file in home.iterdir())


@pytest.mark.parametrize("work", ["ingest", "tell", "run", "forget"])
def test_a_write_fails_clearly_changes_nothing_and_works_once_there_is_room(
    work, lived_in, disk, assistant, is_unchanged, tmp_path
):
    rows = [{"time": f"2026-04-{n:02}T09:00", "text": f"wipe shelf {n}"} for n in range(1, 29)]
    history = write_lines(tmp_path / "history.jsonl", rows)
    narration = write_lines(tmp_path / "narration.jsonl", [{"t": 0, "text": "fold towel"}])
    do = {
        "ingest": lambda: assistant.ingest(history, for_video=False),
        "tell": lambda: assistant.tell(BASIL),
        "run": lambda: assistant.run(narration),
        "forget": lambda: assistant.forget("m5"),
    }[work]
    disk.fill(leaving=16_000)
    with pytest.raises(StoreError, match=FULL):
        do()
    assert is_unchanged(assistant)
    disk.free()
    do()
    assert not is_unchanged(assistant) and not assistant._store.faults()


def test_a_hint_is_given_though_its_scene_finds_no_room(lived_in, disk, assistant, caplog):
    assistant.prepare("2026-06-01", for_video=False)
    count = assistant._store.entries.count()
    for room in range(0, 200_000, 8192):
        disk.fill(leaving=room)
        with suppress(StoreError):
            hint = assistant.step(Observation("fill the kettle"), "2026-06-01 08:00").hint
            break
    assert "hold it down" in hint.text and assistant._store.entries.count() == count
    assert len(caplog.records) == 1 and "is full" in caplog.text


def test_the_live_loop_warns_once_and_stores_receipts_and_requests_when_it_can(lived_in, disk, assistant, caplog):
    hints = []
    with assistant.live("2026-06-01 08:00", on_hint=hints.append, for_video=False) as live:
        live.send(Observation("open coffee machine"))
        live.wait()
        assistant._store._db.rows("PRAGMA wal_checkpoint(TRUNCATE)")  # Or the log's room would be used again.
        disk.fill()
        for event in (Receipt(hints[0].id), Observation("fold towel"), Utterance(BASIL), Observation("wipe table")):
            live.send(event)
        live.wait()
        assert statuses(assistant) == ["pending"]
        disk.free()
        until(lambda: statuses(assistant) == ["done", "pending"])
        live.send(Observation("fold sheet"))
    assert assistant.find("sheet") and not assistant.find("towel")
    assert len(caplog.records) == 1 and "is full" in caplog.text


def test_a_live_loop_that_ends_without_room_says_what_it_could_not_store(lived_in, disk, assistant, caplog):
    with assistant.live("2026-06-01 08:00", for_video=False) as live:
        disk.fill()
        live.send(Utterance(BASIL))
    assert "no room to store 1 of" in caplog.text


def test_a_home_opens_on_a_full_disk_to_be_read_and_keeps_nobody_out(lived_in, disk, open_assistant, is_unchanged):
    disk.fill()
    one, other = open_assistant(), open_assistant()
    assert is_unchanged(one) and other.recall("kettle lid", 1)[0].entry.id == "m1"
    assert "safe" in one.ask("where is my passport?").text
    assert not said_at(one, "2026-06-01 08:00")
    with pytest.raises(StoreError, match=FULL):
        one.tell(BASIL)
    disk.free()
    one.tell(BASIL, "2026-05-30 08:00")
    assert "basil" in see(other, "open fridge").hint.text


def test_forgetting_needs_no_room_for_a_second_copy_and_is_finished_later(lived_in, disk, open_assistant, caplog):
    if not hasattr(disk, "_filler"):
        pytest.skip("it takes a disk on which a file can be written but not grow, and none can be mounted")
    disk.fill(leaving=(lived_in / "egocue.db").stat().st_size * 3 // 4)
    with open_assistant() as assistant:
        assistant.forget("m5")
        assert "until it is next opened with room" in caplog.text
        assert not has_secret(lived_in) and assistant._store.meta("unscrubbed")
    disk.free()
    with closing(Store(lived_in)) as store:
        assert not store.meta("unscrubbed")


def test_a_backup_to_a_full_disk_leaves_nothing(original, disk, open_assistant, tmp_path):
    assistant = open_assistant(shutil.copytree(original[0], tmp_path / "elsewhere"))
    disk.fill(leaving=100_000)
    with pytest.raises(StoreError, match=r"backup: cannot be written\. Most likely its disk"):
        assistant.backup(disk.folder / "backup")
    disk.free()
    assert not list(disk.folder.iterdir())
    assert assistant.backup(disk.folder / "backup").entries


def test_a_home_on_a_full_disk_can_be_backed_up_but_not_repaired(lived_in, disk, command, tmp_path):
    before = (lived_in / "egocue.db").read_bytes()
    disk.fill(leaving=50_000)
    with pytest.raises(StoreError, match=FULL):
        command("doctor", "--repair")
    assert (lived_in / "egocue.db").read_bytes() == before
    if hasattr(disk, "_filler"):  # A limit on files would hold for the copy too.
        disk.fill()
        assert command("backup", tmp_path / "backup").exit_code == 0
