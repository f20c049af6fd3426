import json
import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest
from support import COFFEE, KETTLE, add_procedure, files_with, photograph, read_lines, remember, see, take, watch

from egocue import Busy, EgocueError, Observation, Settings, Utterance
from egocue.core.events import Scene
from egocue.policies.gate import LogGate
from egocue.store.store import Store

NOW = datetime(2026, 6, 1, 9, tzinfo=UTC)


def scene(models, caption, at=NOW):
    image = photograph("chelsea")
    return Scene(caption, ("cat",), models.image_encoder.views(image), at, image)


def test_words_are_found_whole_in_the_plural_and_all_together(assistant, tmp_path):
    texts = [
        "Ann's keys are here.",
        "I planned the trip.",
        "Met ANN at the Café 🎉",
        "a key",
        "我的护照在抽屉里",
        "ann@x.org",
    ]
    remember(assistant, tmp_path, *texts)

    def found(words, **ends):
        return [entry.id for entry in assistant.find(words, **ends)]

    assert found("ann") == ["m1", "m3", "m6"] and found("ann key") == ["m1"] and found("keys") == ["m1", "m4"]
    assert found("cafe") == found("🎉") == ["m3"] and found("护照") == ["m5"]
    assert found("ann", since="2026-03-02", until="2026-03-04") == ["m3"]
    assert found("Ines") == found("Anne") == found("planning") == found("thes") == []
    assert found("*") == found('"') == found("ann OR trip") == found("%") == []


def test_a_reminder_is_found_by_the_words_that_it_was_given_later(assistant, home):
    [intent] = assistant.tell("remind me tomorrow at 5pm to call the office").intents
    assistant.edit_intent(intent, goal="ring Quentin")
    assistant.forget(*(entry.id for entry in assistant.find("quentin")))
    assert not assistant.intents() and not files_with(home, "quentin")


def test_an_edit_goes_with_its_time_and_its_older_reminder_stays(assistant, home):
    [intent] = assistant.tell("next time I see the bike, remind me to oil it", "2026-05-01").intents
    assistant.edit_intent(intent, goal="ring Quentin", at=NOW)
    assert assistant.find("quentin", since="2026-06-01") == assistant.find("bike")
    assert assistant.forget_between("2026-06-01", "2026-06-02") == 0
    assert "oil" in assistant.intents()[0].goal and not files_with(home, "quentin")


def test_a_later_version_of_a_procedure_stops_quoting_a_forgotten_one(assistant, home):
    extra = {"id": "serve", "text": "Take a cup to Zebedee", "needs": ["pour"]}
    add_procedure(assistant, COFFEE | {"steps": [*COFFEE["steps"], extra]})
    assert add_procedure(assistant, drop=["serve"]).accepted
    assistant.forget(*(entry.id for entry in assistant.find("zebedee")))
    assert [version.number for version in assistant.procedures.all()] == [2] and not files_with(home, "zebede")


@pytest.mark.parametrize("given_first", [True, False])
def test_a_hint_that_had_to_wait_keeps_no_word_of_its_scene(assistant, home, given_first):
    assistant.tell("No caffeine after 3pm, it wrecks my sleep.", "2026-05-01")
    watch(assistant, Busy(), "pour the espresso", *[Busy(False)] * given_first, start="2026-06-01T17:00")
    assistant.forget(assistant.find("espresso")[0].id)
    take(assistant, Busy(False), "2026-06-01T17:00:50")
    assert len(assistant.log()) == given_first and not files_with(home, "espresso")


def test_a_stretch_of_time_goes_with_all_that_came_of_it(open_assistant, home, models):
    assistant = open_assistant(settings=Settings(retention={"keep_frames": True}))
    assistant.tell(KETTLE, "2026-05-01"), add_procedure(assistant)
    kept = list(assistant.export())
    other = open_assistant()
    watch(
        assistant,
        "fill the kettle for Zebedee",
        "lift the kettle for Zebedee",
        Utterance("Next time I see the xylophone, remind me to tune it."),
        Utterance("Quince jelly gives me a rash, so I must avoid it."),
        Utterance("what gives me a rash?"),
        "boil the water",
        "grind the beans",
        "open the quince jelly",
        "open the quince jelly again",
        scene(models, "A cat on a zither.", datetime(2026, 6, 1, 9, 3)),
    )
    assistant.prepare(NOW, for_video=True)
    words = ("zebede", "xylophon", "quinc", "zither")
    assert all(files_with(home, word) for word in words) and assistant.held_back() and assistant.procedures.journal()
    assert other.forget_between("2026-06-01 09:00", "2026-06-01 09:10") == 9
    assert not files_with(home, *words, "JFIF")
    assert list(assistant.export()) == kept
    assert not see(assistant, "play the xylophone").hint


def test_a_forgotten_scene_leaves_its_hint_but_none_of_its_words(assistant, home, models):
    assistant.tell("The cat scratches if I touch her belly, so stick to her head.", "2026-05-01")
    assistant.tell("No caffeine after 3pm, it wrecks my sleep.", "2026-05-01")
    assert take(assistant, scene(models, 'A cat called "Mungojerrie" on a rug.'), NOW).hint
    assert see(assistant, " pour the espresso ", "2026-06-01 17:00").hint
    see(assistant, "sip the espresso", "2026-06-01 17:01")
    assistant.forget(*(entry.id for entry in assistant.find(since="2026-06-01")))
    assert len(assistant.log()) == 2 and not files_with(home, "mungojerri", "espresso")


def test_a_stretch_that_ends_in_the_future_takes_the_waiting_scene_but_no_later_one(assistant, models):
    earlier = datetime.now(UTC)
    assistant.forget_between(earlier - timedelta(hours=1), earlier + timedelta(hours=1))
    later = datetime.now(UTC) + timedelta(seconds=1)
    assistant.step(scene(models, "A secret.", earlier), later), assistant.step(scene(models, "A cat.", later), later)
    assert [entry.text for entry in assistant.find()] == ["A cat. In view: cat."] and not assistant.find("view")


def test_a_scene_that_was_waiting_for_its_caption_does_not_come_back(assistant, models):
    assistant.forget_between(NOW - timedelta(minutes=10), NOW)
    assistant.step(scene(models, "A secret.", NOW - timedelta(seconds=3)), NOW + timedelta(seconds=2))
    assistant.step(scene(models, "A cat.", NOW + timedelta(seconds=1)), NOW + timedelta(seconds=4))
    assert [entry.text for entry in assistant.find()] == ["A cat. In view: cat."]


@pytest.mark.parametrize("meanwhile", ["forgets", "speaks"])
def test_a_step_gives_no_hint_that_another_program_has_overtaken(open_assistant, home, meanwhile):
    class Slow(LogGate):
        def choose(self, candidates, context):
            verdicts = super().choose(candidates, context)
            other.forget(told.id) if meanwhile == "forgets" else see(other, "lift the kettle")
            return verdicts

    other = open_assistant()
    told = other.tell(KETTLE, "2026-05-01")
    assert see(open_assistant(gate=Slow()), "fill the kettle").reason == "another program got there first"
    assert (len(other.log()), bool(files_with(home, "hold it down"))) == ((0, False), (1, True))[meanwhile == "speaks"]


def test_a_forget_that_was_cut_short_is_finished_at_the_next_opening(assistant, home, monkeypatch):
    told = assistant.tell("Zanzibar is where the money is.")
    with monkeypatch.context() as patch:
        patch.setattr(Store, "scrub", lambda self: True)
        assistant.forget(told.id)
    assert files_with(home, "zanzibar")
    Store(home).close()
    assert not files_with(home, "zanzibar")


def test_the_log_is_emptied_though_another_program_is_checkpointing(home):
    def checkpoint():
        with closing(sqlite3.connect(home / "egocue.db")) as other:
            while not is_over.is_set():
                other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    is_over = threading.Event()
    with closing(Store(home)) as store, ThreadPoolExecutor() as pool, ExitStack() as stack:
        pool.submit(checkpoint), stack.callback(is_over.set)
        assert all(store.scrub() for _ in range(20))


def test_the_command_lists_first_and_never_takes_no_choice_for_everything(assistant, egocue):
    assistant.tell(KETTLE, "2026-05-01"), assistant.step(Observation("count the doubloons"), datetime.now(UTC))
    assert "Say what to forget" in egocue("forget", "--yes", ok=False).stderr
    assert "empty" in egocue("forget", "--search", "", "--yes", ok=False).stderr
    listed = egocue("forget", "--when", "the last ten minutes", ok=False).stderr
    assert "doubloons" in listed and "erase 1 entry and the hints of that time (" in listed
    assert "nothing to erase" in egocue("forget", "--search", "parrot", ok=False).stderr and len(assistant.find()) == 2
    assert egocue("forget", "--when", "the last ten minutes", "--yes").stdout == "Erased 1 entry.\n"
    assert json.loads(egocue("forget", "--search", "kettles", "--yes", "--json").stdout) == {"erased": 1}
    with pytest.raises(EgocueError, match="ends before it starts"):
        assistant.forget_between("2026-06-02", "2026-06-01")


def test_a_copied_home_is_made_private_but_a_shared_folder_is_left_alone(home, tmp_path):
    def modes(folder):
        return {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}

    for folder, names in ((home, ["settings.toml"]), (tmp_path / "shared", ["settings.toml", "photo.jpg"])):
        Store(folder).close()
        for name in ("egocue.db", *names):
            (folder / name).touch(), (folder / name).chmod(0o644)
        folder.chmod(0o755)
        with closing(Store(folder)):
            open_to_others = {name for name, mode in modes(folder).items() if mode & 0o077}
        assert open_to_others == (set() if folder == home else {"shared", "photo.jpg"})


def test_stored_text_cannot_drive_a_terminal(assistant, egocue, home, tmp_path):
    assistant.tell("remind me tomorrow at 5pm to call Sam 👩‍👩‍👧")
    sly = "call\x1b]0;owned\x07\x9b2J \u202eSam 👩‍👩‍👧"
    with closing(sqlite3.connect(home / "egocue.db")) as database, database:
        database.execute("UPDATE requests SET goal = ?", [sly])
    plain, export = egocue("intents").stdout, egocue("export").stdout
    assert not set("\x1b\x07\x9b\u202e") & set(plain + export) and "👩‍👩‍👧" in plain
    assert sly in [record.get("goal") for record in read_lines(export)]
