import json
from dataclasses import replace

import pytest
from support import DESCALE, KETTLE, see, write_lines, write_stills

from egocue import EgocueError, Settings
from egocue.policies.retriever import GraphRetriever


def test_quiet_hours_are_local_cross_midnight_and_spare_reminders(assistant, open_assistant):
    assistant.tell(KETTLE, "2026-05-01"), assistant.tell(DESCALE, "2026-05-01")
    open_assistant().control(quiet_hours="22:00-07:00")
    for at in ("2026-06-01 22:00", "2026-06-02 06:59"):
        assert see(assistant, "fill the kettle", at).reason == "these are quiet hours (22:00-07:00)"
    assert see(assistant, "open the coffee machine", "2026-06-02 03:00").hint
    assert see(assistant, "fill the kettle", "2026-06-02 07:00").hint


def test_only_when_asked_holds_a_hint_back_and_logs_that_once(assistant, open_assistant, tmp_path):
    told = assistant.tell(KETTLE, "2026-05-01")
    assistant.control(only_when_asked=True)
    assert not any(see(assistant, "fill the kettle", f"2026-06-01 09:0{n}").hint for n in range(3))
    [held] = assistant.held_back()
    assert (held.seen, held.evidence, "only what they ask for" in held.reason) == ("kettle", (told.id,), True)
    copy = open_assistant(tmp_path / "copy")
    copy.ingest(write_lines(tmp_path / "export.jsonl", assistant.export()), for_video=False)
    assert copy.held_back() == [held]
    assistant.control(only_when_asked=False)
    assert see(assistant, "fill the kettle", "2026-06-01 09:05").hint


@pytest.mark.parametrize(
    ("score", "speaks"), [(0.45, ["high"]), (0.6, ["normal", "high"]), (1, ["low", "normal", "high"])]
)
def test_talkativeness_sets_how_clear_a_match_must_be(open_assistant, score, speaks):
    class Scored(GraphRetriever):
        def retrieve(self, observation, context):
            return [replace(candidate, score=score) for candidate in super().retrieve(observation, context)]

    assistant, spoke = open_assistant(retriever=Scored()), []
    assistant.tell(KETTLE, "2026-05-01")
    for day, level in enumerate(("low", "normal", "high"), 1):
        assistant.control(talkativeness=level)
        spoke += [level] if see(assistant, "fill the kettle", f"2026-06-0{day}").hint else []
    assert spoke == speaks


def test_a_pause_stops_a_file_half_way_and_what_it_says_is_not_heard(assistant, tmp_path, caplog):
    assistant.tell(KETTLE, "2026-05-01")
    lines = [{"t": 0, "text": "fill the kettle"}, {"t": 5, "text": "hide the key"}, {"t": 6, "say": DESCALE}]
    path = write_lines(tmp_path / "run.jsonl", lines)
    assistant.run(path, "2026-06-01", speak=lambda hint: assistant.control(paused=True))
    assert [entry.text for entry in assistant.find()] == [KETTLE, "fill the kettle"] and "paused" in caplog.text
    with pytest.raises(EgocueError, match="egocue resume"):
        assistant.run(path)


def test_no_frame_of_a_file_is_captioned_in_a_pause(open_assistant, tmp_path):
    class Pausing:
        calls = 0

        def caption(self, image):
            self.calls += 1
            other.control(paused=True)
            return "A view."

    other, captioner = open_assistant(), Pausing()
    assistant = open_assistant(captioner=captioner, settings=Settings(perception={"caption_seconds": 0}))
    assistant.run(write_stills(tmp_path / "clip.mp4", ("chelsea", 2), ("coffee", 3)))
    assert (captioner.calls, assistant.find()) == (1, [])


def test_the_commands(assistant, egocue):
    egocue("pause")
    assert "22:00-07:00" in egocue("controls", "--quiet-hours", "late", ok=False).stderr
    shown = egocue("controls", "--quiet-hours", "23:00-06:30", "--talkativeness", "low", "--json").stdout
    wanted = {"paused": True, "quiet_hours": "23:00-06:30", "talkativeness": "low", "only_when_asked": False}
    assert json.loads(shown) == assistant.controls.model_dump() == wanted
    egocue("resume")
    assert not assistant.controls.paused
