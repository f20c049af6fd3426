import io
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pytest
from PIL import Image
from support import marked, write_lines

from egocue import EgocueError, Settings
from egocue.core.decisions import Hint
from egocue.core.memories import Entry
from egocue.core.settings import RetentionSettings
from egocue.memory_graph import retention
from egocue.store.entries import Entries

START, DAY = datetime(2020, 6, 1, 9, tzinfo=UTC), timedelta(days=1)
VIEWS = np.random.default_rng(0).normal(size=(22, 768)).astype(np.float32)
SCENE_MEGABYTES = 0.02


@pytest.fixture
def keeping(open_assistant):
    return lambda *home, **rules: open_assistant(*home, settings=Settings(retention=rules))


def watch(assistant, *times, text="In view: sink, tap.", image=None):
    entries = [Entry.create(time, text, "seen") for time in times]
    for entry in entries:
        assistant.memory.writer.add([entry], {entry.id: ("model", VIEWS)}, frames={entry.id: image})
    return [entry.id for entry in entries]


def days(*numbers):
    return [START + number * DAY for number in numbers]


def kept(assistant, ids):
    return [entry_id for entry_id in ids if assistant.memory.entry(entry_id)]


def test_the_file_stops_growing_and_the_oldest_go_first(keeping, home):
    clock, ids, sizes = (START + timedelta(seconds=n) for n in count()), [], []
    for _ in range(3):
        with keeping(scene_megabytes=0.5) as assistant:
            ids += watch(assistant, *(next(clock) for _ in range(40)))
            left = kept(assistant, ids)
        sizes.append((home / "egocue.db").stat().st_size)
    assert left == ids[-len(left) :]
    assert len(left) == pytest.approx(0.5 / SCENE_MEGABYTES, abs=3)
    assert sizes[-1] < 1.05 * sizes[0]


def test_a_lower_limit_is_reached_in_small_batches(keeping):
    ids = watch(keeping(), *days(*range(40)))
    assistant = keeping(scene_megabytes=0.001)
    watch(assistant, *days(40))
    assert 15 < len(kept(assistant, ids)) < 35
    newest = watch(assistant, *days(41, 42, 43))
    assert kept(assistant, ids + newest) == newest[-1:]


def test_what_was_written_or_is_evidence_never_expires(keeping):
    assistant = keeping(scene_megabytes=0.001, scene_days=1)
    written = [Entry.create(START, "Mowed the lawn.", "history"), Entry.create(START, "Lovely weather.", "told")]
    assistant.memory.writer.add(written)
    [cited] = watch(assistant, START)
    assistant.memory.writer.add([], hints=[Hint("h-1", START, "recall", "Look.", (cited,), "n", ())])
    others = watch(assistant, *days(1, 2, 3))
    lasting = [*(entry.id for entry in written), cited]
    assert kept(assistant, lasting + others) == lasting + others[-1:]


def test_scenes_expire_by_age(keeping):
    assistant = keeping(scene_days=4.5)
    ids = watch(assistant, *days(0, 1, 2, 4, 6))
    assert kept(assistant, ids) == ids[2:]


def test_a_clock_that_leaps_does_not_wipe_everything(keeping):
    assistant = keeping(scene_days=9)
    ids = watch(assistant, *days(*range(8)))
    watch(assistant, *days(1000, 1000.01, 1000.02))
    assert kept(assistant, ids) == ids[3:]
    watch(assistant, *days(1003, 1006))
    assert kept(assistant, ids) == []


@pytest.mark.parametrize("starts", [(30_000, 40_000, 50_000), (-9000, -8000, -7000)])
def test_files_with_a_future_or_an_old_start_age_nothing(keeping, monkeypatch, starts):
    monkeypatch.setattr(retention.time, "time", (START + 3 * DAY).timestamp)
    assistant = keeping(scene_days=9)
    ids = watch(assistant, *days(0, 1, 2))
    watch(assistant, *days(*starts, 3))
    assert kept(assistant, ids) == ids


def test_the_default_limit_spares_what_an_export_held_and_a_chosen_one_does_not(keeping, tmp_path, monkeypatch):
    first = keeping()
    ids = watch(first, *days(0, 1, 2))
    monkeypatch.setattr(retention, "RetentionSettings", lambda: RetentionSettings(scene_megabytes=0.001))
    by_default = keeping(tmp_path / "new", scene_megabytes=0.001)
    by_default.ingest(write_lines(tmp_path / "export.jsonl", first.export()), for_video=False)
    watched = watch(by_default, *days(3, 4))
    assert kept(by_default, ids + watched) == ids + watched[-1:]
    watch(keeping(tmp_path / "new", scene_megabytes=0.002), *days(5))
    assert kept(by_default, ids) == []


def test_a_routine_outlives_its_first_episodes(keeping):
    assistant = keeping(scene_days=3.5)
    ids = watch(assistant, *days(*range(10)))
    [fact] = assistant.facts()
    assert (fact.kind, fact.evidence) == ("routine", tuple(ids[-4:]))


def test_search_follows_expiry_without_reading_the_vectors_again(keeping, monkeypatch):
    assistant = keeping(scene_days=30.5)
    [ladder] = watch(assistant, START, text="In view: ladder.")
    watch(assistant, *days(*range(1, 31)))
    assert assistant.memory.nearest("ladder", 1, None)[0][0].id == ladder
    read, vectors_after = [], Entries.vectors_after
    monkeypatch.setattr(Entries, "vectors_after", lambda self, key: read.append(key) or vectors_after(self, key))
    [steps] = watch(assistant, *days(31), text="In view: steps.")
    assert [entry.id for entry, _ in assistant.memory.nearest("ladder", 1, None)] == [steps]
    assert min(read) >= 30


def test_frames_are_kept_only_on_request_and_go_with_their_entry(keeping, home, tmp_path):
    [unasked] = watch(keeping(), START, image=marked())
    assistant = keeping(keep_frames=True)
    [asked] = watch(assistant, START + DAY, image=marked(1920, 1080))
    jpeg = assistant._store.sights.frame(asked)
    assert assistant._store.sights.frame(unasked) is None
    assert (picture := Image.open(io.BytesIO(jpeg))).size == (960, 540)
    assert picture.getpixel((10, 10))[0] > 240

    records, other = list(assistant.export()), keeping(tmp_path / "new")
    other.ingest(write_lines(tmp_path / "export.jsonl", records), for_video=False)
    assert other._store.sights.frame(asked) == jpeg
    records[1]["scene"]["frame"] = "AAAA"
    with pytest.raises(EgocueError, match="line 2: the scene's frame is not a JPEG"):
        keeping(tmp_path / "damaged").ingest(write_lines(tmp_path / "export.jsonl", records))

    assert any(b"JFIF" in path.read_bytes() for path in home.iterdir())
    assistant.forget(asked)
    assert not any(b"JFIF" in path.read_bytes() for path in home.iterdir())


def test_redating_moves_seen_entries_and_hints_for_every_query(keeping):
    assistant = keeping()
    memory, written = assistant.memory, Entry.create(START, "Mowed the lawn.")
    memory.writer.add([written], hints=[Hint("h-1", START, "recall", "Look.", (written.id,), "n", ())])
    [seen] = watch(assistant, START)
    assert memory.nearest("sink", 1, START)[0][0].id == seen
    memory.writer.redate([seen, written.id, "gone"], ["h-1"], 100 * DAY)
    later, entries = START + 100 * DAY, assistant._store.entries
    assert (memory.entry(seen).time, memory.entry(written.id).time, assistant.log()[0].time) == (later, START, later)
    assert memory.nearest("sink", 1, START)[0][0].id == written.id
    assert [(entries.count(time), entries.mention_count("sink", time)) for time in (START, later)] == [(1, 0), (2, 1)]
