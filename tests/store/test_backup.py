import json
import sqlite3
import stat
from contextlib import closing

import pytest
from support import see

from egocue import EgocueError
from egocue.store.backup import back_up
from egocue.store.store import Store


def test_a_backup_is_a_private_working_home_without_the_secrets(
    lived_in, command, open_assistant, is_unchanged, tmp_path, monkeypatch
):
    for name in ("policy.onnx", "programs.json", "token", "tls.pem", "watching"):
        (lived_in / name).write_text(name)
    with monkeypatch.context() as patched:
        patched.setattr("egocue.models.suite.Models.export", None)
        made = json.loads(command("backup", folder := tmp_path / "new" / "bäckup", "--json").stdout)
    names = ["egocue.db", "policy.onnx", "programs.json", "settings.toml"]
    assert made["files"] == sorted(file.name for file in folder.iterdir()) == names
    assert (made["folder"], made["entries"]) == (str(folder), 26)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, *[0o600] * 4]
    assert all((folder / name).read_bytes() == (lived_in / name).read_bytes() for name in names[1:])
    (folder / "policy.onnx").unlink(), (folder / "programs.json").unlink()
    assert is_unchanged(copy := open_assistant(folder)) and see(copy, "fill kettle").hint


def test_it_is_of_one_moment_though_another_program_writes(lived_in, tmp_path):
    def write(task, done, total):
        if task == "Copying":
            steps.append(done)
            other.set_meta("count", str(len(steps)))

    steps = []
    with closing(Store(lived_in)) as other:
        other.set_meta("large", "x" * 9_000_000)
        other.set_meta("count", "0")
        back_up(lived_in, tmp_path / "backup", write)
    assert len(steps) == 3 and steps == sorted(set(steps))
    with closing(Store(tmp_path / "backup")) as copy:
        assert copy.meta("count") == "0"


def test_a_place_inside_the_home_or_in_use_is_refused(lived_in, assistant, tmp_path):
    (tmp_path / "link").symlink_to(lived_in)
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "file").write_text("kept")
    before = sorted(tmp_path.rglob("*"))
    for place in (
        lived_in,
        lived_in / "a" / "b",
        tmp_path / "link" / "a",
        tmp_path / "used" / ".." / lived_in.name / "a",
    ):
        with pytest.raises(EgocueError, match="inside the home"):
            assistant.backup(place)
    for place in (tmp_path / "used", tmp_path / "used" / "file", tmp_path):
        with pytest.raises(EgocueError, match="already holds something"):
            assistant.backup(place)
    with pytest.raises(EgocueError, match="nothing to back up"):
        back_up(tmp_path / "nowhere", tmp_path / "backup")
    assert sorted(tmp_path.rglob("*")) == before
    (tmp_path / "empty").mkdir()
    assert assistant.backup(str(tmp_path / "empty")).folder == tmp_path / "empty"


def test_one_that_is_stopped_overtaken_or_damaged_leaves_nothing(lived_in, tmp_path):
    def stop(task, done, total):
        raise KeyboardInterrupt

    def overtake(task, done, total):
        (place / "backup").mkdir(exist_ok=True)
        (place / "backup" / "theirs").touch()

    place = tmp_path / "place"
    with pytest.raises(KeyboardInterrupt):
        back_up(lived_in, place / "backup", stop)
    with closing(sqlite3.connect(lived_in / "egocue.db")) as db, db:
        db.execute("UPDATE tallies SET count = count + 1")
    with pytest.raises(EgocueError, match="doctor --repair"):
        back_up(lived_in, place / "backup")
    assert not list(place.iterdir())
    with closing(sqlite3.connect(lived_in / "egocue.db")) as db, db:
        db.execute("UPDATE tallies SET count = count - 1")
    with pytest.raises(EgocueError, match="not empty"):
        back_up(lived_in, place / "backup", overtake)
    assert [path.name for path in place.rglob("*")] == ["backup", "theirs"]


def test_the_draft_of_a_killed_one_is_cleared_away_but_not_that_of_one_under_way(lived_in, tmp_path):
    def another(task, done, total):
        if task == "Copying":
            back_up(lived_in, place / "second")

    place = tmp_path / "place"
    (place / ".egocue-backup-killed" / "home").mkdir(parents=True)
    (place / ".egocue-backup-killed" / "unfinished").touch()
    back_up(lived_in, place / "first", another)
    assert sorted(path.name for path in place.iterdir()) == ["first", "second"]
