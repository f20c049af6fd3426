import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from egocue.core.errors import StoreError
from egocue.store import database
from egocue.store.database import Database
from egocue.store.migrations import MIGRATIONS
from egocue.store.store import Store


@pytest.fixture
def path(home):
    return home / "egocue.db"


def test_a_new_store_is_private_and_in_wal_mode(path):
    with closing(Database(path)) as db:
        assert (db.value("PRAGMA journal_mode"), db.value("PRAGMA user_version")) == ("wal", len(MIGRATIONS))
    assert (stat.S_IMODE(path.stat().st_mode), stat.S_IMODE(path.parent.stat().st_mode)) == (0o600, 0o700)


def test_many_may_open_a_new_store_at_once(path):
    def write(number):
        with closing(Database(path)) as db:
            db.rows("INSERT INTO meta VALUES (?, 1)", str(number))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    with closing(Database(path)) as db:
        assert db.value("SELECT count(*) FROM meta") == 8


def test_two_processes_may_open_a_new_store_at_once(tmp_path):
    script = """if True:
        import pathlib, sys
        from egocue.store.database import Database
        print(flush=True)
        for path in sys.stdin:
            Database(pathlib.Path(path.strip())).rows("INSERT INTO meta VALUES (?, 1)", sys.argv[1])
            print(flush=True)
        """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    paths = [tmp_path / str(number) / "egocue.db" for number in range(8)]
    with (
        subprocess.Popen([sys.executable, "-c", script, "one"], **pipes) as one,
        subprocess.Popen([sys.executable, "-c", script, "other"], **pipes) as other,
    ):
        for path in paths:
            assert one.stdout.readline() and other.stdout.readline()
            one.stdin.write(bytes(path) + b"\n"), other.stdin.write(bytes(path) + b"\n")
        assert one.stdout.readline() and other.stdout.readline()
    for path in paths:
        with closing(Database(path)) as db:
            assert db.rows("SELECT name FROM meta") == [("one",), ("other",)]


def test_only_new_migrations_run_and_a_failed_one_changes_nothing(path, monkeypatch):
    Database(path).close()
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, ("CREATE TABLE extra (a)", "nonsense")))
    with pytest.raises(StoreError):
        Database(path)
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, ("CREATE TABLE extra (a)",)))
    with closing(Database(path)) as db:
        assert db.value("PRAGMA user_version") == len(MIGRATIONS) + 1


def test_a_store_from_a_newer_release_is_refused_unchanged(path):
    with closing(Database(path)) as db:
        db.rows("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="newer egocue"):
        Database(path)
    assert path.read_bytes() == before


def test_a_program_stops_writing_once_a_newer_release_has_migrated_its_store(home, path):
    with closing(Store(home)) as running:
        with closing(sqlite3.connect(path)) as newer:
            newer.execute("PRAGMA user_version = 999")
        with pytest.raises(StoreError, match="newer egocue"), running.transaction():
            running.set_meta("late", "")
        assert running.meta("late") is None
    path.chmod(0o644)
    with pytest.raises(StoreError, match="newer egocue"):
        Store(home)
    assert [(file.name, stat.S_IMODE(file.stat().st_mode)) for file in home.iterdir()] == [(path.name, 0o644)]


def test_other_files_are_left_alone(path):
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE theirs (a)")
    with pytest.raises(StoreError, match="not made by egocue"):
        Database(path)
    path.write_bytes(b"plain text " * 100)
    with pytest.raises(StoreError, match="not a database"):
        Database(path)


def test_a_full_disk_undoes_the_whole_transaction(path):
    with closing(Database(path)) as db:
        db.rows(f"PRAGMA max_page_count = {db.value('PRAGMA page_count') + 5}")
        with pytest.raises(StoreError, match="full"):
            db.write_many("INSERT INTO meta VALUES (?, ?)", ((str(n), "x" * 3000) for n in range(100)))
        assert db.value("SELECT count(*) FROM meta") == 0


def test_what_follows_a_swallowed_failure_is_not_stored_on_its_own(path):
    with closing(Database(path)) as db:
        db.rows(f"PRAGMA max_page_count = {db.value('PRAGMA page_count') + 5}")
        with pytest.raises(StoreError, match="none of it was stored"), db.transaction():
            db.rows("INSERT INTO meta VALUES ('first', 1)")
            with suppress(StoreError):
                db.rows("INSERT INTO meta VALUES ('large', zeroblob(100000))")
            db.write_many("INSERT INTO meta VALUES (?, 1)", [("last",)])
        assert db.value("SELECT count(*) FROM meta") == 0


def test_an_overlay_reads_the_file_and_never_writes_it(path):
    with closing(Database(path)) as db:
        db.rows("INSERT INTO meta VALUES ('kept', 1)")
        with closing(Database(path, overlay=True)) as overlay:
            overlay.rows("INSERT INTO meta VALUES ('dropped', 1)")
            assert overlay.value("SELECT count(*) FROM meta") == 2
        assert db.rows("SELECT name FROM meta") == [("kept",)]
