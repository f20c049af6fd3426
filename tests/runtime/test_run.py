import threading
import time
from datetime import UTC, datetime

import numpy as np
import pytest
from support import CAT, DESCALE, KETTLE, remember, see, write_lines, write_stills, write_video

from egocue import Candidate, EgocueError, Note, Settings, Verdict


def test_from_an_empty_home_pixels_give_a_hint_and_a_memory(open_assistant, tmp_path):
    """The whole path, on real models."""
    clip = write_stills(tmp_path / "clip.mp4", ("brick", 3), ("chelsea", 4), ("coffee", 3))
    monday = open_assistant()
    assert monday.run(clip, "2026-06-01T09:00") == []
    told = monday.tell(CAT, "2026-06-01T20:00")
    monday.tell("I am allergic to prawns.", "2026-06-01T20:05")

    tuesday = open_assistant()
    [found] = tuesday.recall("where did I last see the teaspoon?", 1)
    assert (found.entry.source, found.entry.time.second in (7, 8)) == ("seen", True)
    assert any(record["text"].startswith("A view of") for record in tuesday.export() if record["type"] == "entry")
    [hint] = tuesday.run(clip, "2026-06-02T09:00")
    assert (hint.evidence, 3 <= hint.t <= 5) == ((told.id,), True)
    assert hint.text == "The cat scratches if you touch her belly, so stick to her head."


def test_a_caption_alone_is_not_believed(open_assistant, tmp_path):
    class Dreamer:
        def caption(self, image):
            return "A kettle."

    assistant = open_assistant(captioner=Dreamer())
    remember(assistant, tmp_path, KETTLE)
    assert assistant.run(write_stills(tmp_path / "cat.mp4", ("chelsea", 2)), "2026-06-01") == []
    assert any(found.entry.text.startswith("A kettle.") for found in assistant.recall("kettle"))


def test_a_dark_video_makes_no_memories_and_says_so(assistant, tmp_path, caplog):
    assistant.run(write_video(tmp_path / "dark.mp4", [np.full((64, 96, 3), 8, np.uint8)] * 20))
    assert list(assistant.export()) == []
    assert "the frames are dark" in caplog.text


def test_a_request_spoken_in_a_narration_fires_later_in_it(assistant, tmp_path):
    rows = [
        {"t": 1, "say": DESCALE},
        {"t": 9.5, "text": "open coffee machine"},
        {"t": 40, "text": "shut coffee machine"},
    ]
    decisions = []
    [hint] = assistant.run(write_lines(tmp_path / "n.jsonl", rows), "2026-06-01T09:00", on_decision=decisions.append)
    assert (hint.t, hint.time) == (9.5, datetime(2026, 6, 1, 7, 0, 9, 500_000, UTC))
    assert len(decisions) == 3 + 1 + 41, "three lines, a tick after the speech, and one for each second"
    assert all(decision.reason for decision in decisions)


def test_a_failed_delivery_leaves_the_reminder_pending(assistant, tmp_path):
    def broken_speaker(hint):
        raise BrokenPipeError

    assistant.tell(DESCALE, "2026-05-01")
    narration = write_lines(tmp_path / "n.jsonl", [{"t": 1, "text": "open coffee machine"}])
    with pytest.raises(BrokenPipeError):
        assistant.run(narration, "2026-06-01", speak=broken_speaker)
    assert len(assistant.run(narration, "2026-06-01")) == 1
    assert [hint.status for hint in assistant.log()] == ["failed", "delivered"]


def test_realtime_keeps_the_pace_of_the_source(assistant, tmp_path):
    began = time.monotonic()
    assistant.run(write_lines(tmp_path / "n.jsonl", [{"t": 1.5, "text": "wash hands"}]), realtime=True)
    assert time.monotonic() - began >= 1.5


def test_what_another_assistant_is_told_reaches_a_running_one(open_assistant):
    watching = open_assistant()
    assert not see(watching, "use coffee machine", "2026-06-01T09:00").hint
    open_assistant().tell(DESCALE, "2026-06-01T10:00")
    assert see(watching, "use coffee machine", "2026-06-01T11:00").hint


def test_in_real_time_a_caption_does_not_delay_a_hint(open_assistant, tmp_path):
    class Stuck:
        def caption(self, image):
            assert spoken.wait(60)
            return "A kitten."

    spoken, assistant = threading.Event(), open_assistant(captioner=Stuck())
    assistant.tell(CAT, "2026-05-01")
    clip = write_stills(tmp_path / "cat.mp4", ("chelsea", 4))
    assert len(assistant.run(clip, "2026-06-01", speak=lambda hint: spoken.set(), realtime=True)) == 1
    assert assistant.recall("kitten", 1)[0].entry.text.startswith("A kitten.")


def test_a_file_that_is_cut_short_leaves_no_thread_behind(open_assistant, tmp_path):
    assistant, before = open_assistant(settings=Settings(perception={"captions": False})), threading.active_count()
    assistant.run(write_stills(tmp_path / "cat.mp4", ("chelsea", 12)), duration=1)
    assert threading.active_count() <= before


def test_the_example_gate_is_named_in_the_settings(open_assistant, tmp_path):
    assistant = open_assistant(settings=Settings(stages={"gate": "quiet_nights:QuietNights"}))
    remember(assistant, tmp_path, KETTLE)
    assert see(assistant, "take kettle", "2026-06-01T23:00").reason == "it is night"
    assert see(assistant, "take kettle", "2026-06-02T08:00").hint


def test_every_stage_can_be_passed_in(open_assistant, tmp_path):
    class Stages:
        def retrieve(self, observation, context):
            found = [item.entry for item in context.memory.search(observation.text, 1, context.now)]
            return [Candidate(Note(e.id, e.id, e.time, e.text, "lesson"), 0.1, "pond", (e,)) for e in found]

        def judge(self, candidate, context):
            return Verdict(candidate, True, "anything goes")

        def word(self, candidate, context):
            return candidate.note.text.upper() * 40

    assistant = open_assistant(retriever=Stages(), filter=Stages(), wording=Stages())
    remember(assistant, tmp_path, "Fed the ducks. ")
    hint = see(assistant, "walk past the pond").hint
    assert (hint.evidence, hint.text[:13], len(hint.text) <= 300) == (("m1",), "FED THE DUCKS", True)
    assert "Filter: anything goes" in hint.trace


@pytest.mark.parametrize(
    ("name", "cause"), [("nowhere:Gate", "No module named"), ("json:JSONDecoder", "method choose")]
)
def test_a_wrong_stage_is_explained(open_assistant, name, cause):
    with pytest.raises(EgocueError, match=cause):
        open_assistant(settings=Settings(stages={"gate": name}))


def test_a_reminder_fires_on_real_footage_of_its_trigger_only(open_assistant, data):
    assistant = open_assistant(settings=Settings(perception={"captions": False}))
    assistant.tell(DESCALE, "2026-05-01")
    assert assistant.run(data / "footage/clips/c21.mp4", "2026-06-01T09:00") == []
    [hint] = assistant.run(data / "footage/clips/c26.mp4", "2026-06-01T10:00")
    assert hint.text == "Remember to descale the coffee machine."
