import gzip
import json
import random
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from support import read_lines, see

from egocue import EgocueError, Settings
from egocue.runtime import doctor
from egocue.runtime.doctor import check_store
from egocue.runtime.repair import repair
from egocue.store.draft import Loss
from egocue.store.store import Store
from egocue.store.tables import COPIED, REBUILT

REMEDY = "egocue doctor --repair"
DERIVED = (
    "SELECT id, routine FROM entries",
    "SELECT entry, kind, text FROM keys",
    *(f"SELECT * FROM {table}" for table in ("mentions", "tallies", "expiry_totals", "step_words")),
)


def rows(home, sql):
    with closing(sqlite3.connect(home / "egocue.db")) as db:
        return db.execute(sql).fetchall()


def by_sql(script):
    def damage(home):
        with closing(sqlite3.connect(home / "egocue.db")) as db:
            db.executescript(script)

    return damage


def garbage_in(*names, pages=slice(None)):
    def damage(home):
        found = rows(home, f"SELECT pageno FROM dbstat WHERE name IN {(*names, '')} ORDER BY name, path")[pages]
        assert found
        with (home / "egocue.db").open("r+b") as file:
            for (page,) in found:
                file.seek(4096 * (page - 1))
                file.write(random.Random(page).randbytes(4096))

    return damage


def stale_index(home):
    """It looks sound, and lacks the rows of the notes."""
    by_sql("""DROP INDEX entries_by_time; CREATE INDEX entries_by_time ON entries (time) WHERE key > 5;
        PRAGMA writable_schema = ON;
        UPDATE sqlite_master SET sql = 'CREATE INDEX entries_by_time ON entries (time)' WHERE name = 'entries_by_time'
        """)(home)


DAMAGE = {
    "entry_words emptied": by_sql("INSERT INTO entry_words (entry_words) VALUES ('delete-all')"),
    "entry_words garbled": by_sql("UPDATE entry_words_data SET block = zeroblob(length(block)) WHERE id > 10"),
    "key_words emptied": by_sql(
        "INSERT INTO keys VALUES (NULL, 'm1', 'words', 'teapot', NULL);"
        "INSERT INTO key_words (key_words) VALUES ('delete-all')"
    ),
    "step_words emptied": by_sql("DELETE FROM step_words"),
    "pages of text indexes": garbage_in("entry_words_data", "key_words_config", "step_words_content"),
    "pages of b-trees": garbage_in("entries_by_time", "sqlite_autoindex_entries_1", "hints_by_memory"),
    "pages of derived tables": garbage_in("mentions", "keys", "tallies", "expiry_totals"),
    "a stale b-tree": stale_index,
    "tallies": by_sql("DELETE FROM tallies"),
    "a vector zeroed": by_sql("UPDATE entries SET vector = zeroblob(length(vector)) WHERE id = 'm1'"),
    "vectors cut": by_sql("UPDATE notes SET vector = substr(vector, 1, 101); UPDATE looks SET vector = 'words'"),
    "a note": by_sql("UPDATE notes SET triggers = '[\"kett' WHERE entry = 'm1'"),
    "pages of notes": garbage_in("notes", "links", "comparisons", "meanings"),
}


def answers(assistant):
    """Each is right, or an error that names the remedy."""
    for question in (
        lambda: assistant.recall("zanzibarite", 1)[0].entry.id == "m5",
        lambda: "safe" in assistant.ask("where is my passport?").text,
        lambda: [entry.id for entry in assistant.find("scalded")] == ["m1"],
        lambda: assistant.procedures.find("making coffee with the dripper"),
        lambda: "hold it down" in see(assistant, "fill kettle").hint.text,
    ):
        try:
            assert question()
            yield True
        except EgocueError as error:
            assert REMEDY in str(error)
            yield False


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_found_never_passes_in_silence_and_is_repaired(
    kind, lived_in, original, open_assistant, is_unchanged, models, tmp_path
):
    DAMAGE[kind](lived_in)
    with pytest.raises(EgocueError, match=REMEDY):
        check_store(lived_in)
    with open_assistant(overlay=True) as assistant:
        list(answers(assistant))
    done = repair(lived_in, Settings.of_home(lived_in), models=models)
    assert (done.losses, done.original, "notes" in done.rebuilt) == ((), None, "note" in kind)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["egocue.db", lived_in.name, "settings.toml"]
    assert "26 entries" in check_store(lived_in) and is_unchanged(open_assistant())
    assert all(sorted(rows(lived_in, sql), key=str) == sorted(rows(original[0], sql), key=str) for sql in DERIVED)


def test_a_repair_knows_what_to_do_with_every_table(lived_in):
    names = "SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
    assert sorted(name for (name,) in rows(lived_in, names)) == sorted((*COPIED, *REBUILT))


def test_others_may_write_meanwhile_and_go_on_afterwards(lived_in, assistant, models):
    def meanwhile(task, done, total):
        if task == "Indexing" and not told:
            told.append(assistant.tell("The toaster sparks if the tray is in, so take it out.", "2026-05-03 08:00"))
            assistant.feedback(assistant.log()[0].id, "useful")
            see(assistant, "open coffee machine", "2026-05-04 08:00")
            told.append(list(assistant.export()))

    told = []
    assistant.recall("kettle")
    by_sql("DELETE FROM links; DELETE FROM notes WHERE entry = 'm1'")(lived_in)
    repair(lived_in, assistant.settings, meanwhile, models)
    truth = [record for record in assistant.export() if not record.get("derived")]
    assert truth == [record for record in told[1] if not record.get("derived")]
    assert check_store(lived_in) and all(answers(assistant))
    assert "take it out" in see(assistant, "use toaster", "2026-06-02 08:00").hint.text


def test_no_write_slips_in_once_the_pages_are_being_written(lived_in, models):
    def try_to_write(task, done, total):
        if task == "Writing the store" and done < total:
            with pytest.raises(sqlite3.OperationalError, match="locked"):
                other.execute("INSERT INTO meta VALUES ('late', 1)")
            tried.append(done)

    tried = []
    with closing(sqlite3.connect(lived_in / "egocue.db", timeout=0, isolation_level=None)) as other:
        other.execute("INSERT INTO meta VALUES ('large', zeroblob(2000000))")
        repair(lived_in, Settings(), try_to_write, models)
    assert tried


def test_what_is_forgotten_meanwhile_does_not_come_back(lived_in, assistant, models):
    def forget(task, done, total):
        if task == "Indexing" and assistant.memory.entry("m5"):
            assistant.forget("m5")

    assert repair(lived_in, assistant.settings, forget, models).entries == 25
    assert not any(b"zanzibar" in file.read_bytes() for file in lived_in.iterdir())


@pytest.mark.parametrize("when", ["Indexing", "Keeping the original", "Writing the store"])
def test_a_repair_that_fails_changes_nothing(when, lived_in, models, tmp_path):
    def fail(task, done, total):
        if task == when:
            raise EgocueError("stopped")

    by_sql("INSERT INTO meta VALUES ('large', zeroblob(2000000)); UPDATE hints SET trace = '['")(lived_in)
    before = {path: path.is_dir() or path.read_bytes() for path in tmp_path.rglob("*")}
    with pytest.raises(EgocueError, match="stopped"):
        repair(lived_in, Settings(), fail, models)
    assert {path: path.is_dir() or path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_a_loss_is_told_and_the_original_kept_outside_the_home(lived_in, command, open_assistant, monkeypatch):
    monkeypatch.setattr(doctor, "_TRIALS", {})
    ids = [key for (key,) in rows(lived_in, "SELECT id FROM entries ORDER BY key")]
    first, second = (n for (n,) in rows(lived_in, "SELECT ncell FROM dbstat WHERE name = 'entries' ORDER BY path")[1:3])
    garbage_in("entries", pages=slice(2, 3))(lived_in)
    damaged = (lived_in / "egocue.db").read_bytes()
    assert REMEDY in command("doctor").stdout
    result = command("doctor", "--repair", "--json")
    done, *checks = read_lines(result.stdout)
    assert (result.exit_code, done["ok"], all(check["ok"] for check in checks)) == (1, False, True)
    assert done["lost"][0] == {"table": "entries", "saved": 26 - second, "lost": second}
    kept = Path(done["original"])
    assert kept.parent == lived_in.parent and str(kept) in done["detail"]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (kept, *kept.iterdir())] == [0o700, 0o600]
    assert (kept / "egocue.db").read_bytes()[100:] == damaged[100:]
    left = {record["id"] for record in open_assistant().export() if record["type"] == "entry"}
    assert left == {*ids[:first], *ids[first + second :]}
    assert "Nothing was lost" in command("doctor", "--repair").stdout


def test_a_row_that_makes_no_sense_is_a_loss_too(lived_in, models):
    by_sql(
        "UPDATE requests SET condition = 'garbage'; UPDATE entries SET text = CAST(x'ff00fe' AS TEXT) WHERE key = 9"
    )(lived_in)
    with closing(Store(lived_in)) as store, pytest.raises(EgocueError, match=REMEDY):
        store.intents.requests()
    assert repair(lived_in, Settings(), models=models).losses == (Loss("entries", 25, 1), Loss("requests", 0, 1))


def test_a_file_that_is_cut_short_gives_up_what_it_has(lived_in, models):
    by_sql("INSERT INTO frames VALUES ('m1', zeroblob(100000))")(lived_in)
    (path := lived_in / "egocue.db").write_bytes(path.read_bytes()[:-20000])
    assert repair(lived_in, Settings(), models=models).losses == (Loss("frames", 0, 1),)
    assert "26 entries" in check_store(lived_in)


def test_an_older_format_too_damaged_to_migrate_is_repaired(home, open_assistant, models):
    released = Path(__file__).parent / "released"
    home.mkdir()
    (home / "egocue.db").write_bytes(gzip.decompress((released / "format-2.db.gz").read_bytes()))
    garbage_in("mentions")(home)
    with pytest.raises(EgocueError, match=REMEDY):
        Store(home)
    by_sql("DELETE FROM looks")(home)  # Learning them again would take the image model.
    assert not repair(home, Settings(), models=models).losses
    exported = json.loads(json.dumps(list(open_assistant().export())))
    assert exported == read_lines((released / "format-2.jsonl").read_text()) and check_store(home)


def test_what_cannot_be_repaired_is_left_as_it_is(lived_in, tmp_path):
    with pytest.raises(EgocueError, match="nothing to repair"):
        repair(tmp_path / "nowhere", Settings())
    for damage, cause in (
        (by_sql("PRAGMA user_version = 999"), "newer egocue"),
        (garbage_in("sqlite_schema", "sqlite_master"), r"cannot be repaired.*backup"),
    ):
        damage(lived_in)
        before = (lived_in / "egocue.db").read_bytes()
        with pytest.raises(EgocueError, match=cause):
            repair(lived_in, Settings())
        assert (lived_in / "egocue.db").read_bytes() == before
