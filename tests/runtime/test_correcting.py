import pytest
from support import DESCALE, KETTLE, add_procedure, files_with, remember, see, watch, write_lines

from egocue import EgocueError


def hints_at(assistant, *narrations):
    return [bool(see(assistant, text, f"2026-06-{day:02} 09:00").hint) for day, text in enumerate(narrations, 1)]


def test_new_words_replace_the_old_in_answers_hints_and_files(assistant, tmp_path, home):
    remember(
        assistant, tmp_path, "My passport is in the bureau.", "I'm allergic to strawberries, so I must avoid them."
    )
    assert see(assistant, "chop the strawberries", "2026-04-01").hint
    assistant.forget(assistant.find("chop")[0].id)
    assistant.correct("m1", "My passport is in the safe.")
    assert "walnuts" in assistant.correct("m2", "I'm allergic to walnuts, so I must avoid them.").summary
    assert not files_with(home, "bureau", "strawberr")
    answer = assistant.ask("where is my passport?")
    assert ("safe" in answer.text, answer.evidence, answer.time.day) == (True, ("m1",), 1)
    assert hints_at(assistant, "chop the strawberries", "chop the walnuts") == [False, True]


def test_a_history_is_ingested_again_without_undoing_a_correction(assistant, open_assistant, tmp_path):
    remember(assistant, tmp_path, "My passport is in the bureau.")
    assistant.correct("m1", "My passport is in the safe.")
    copy = open_assistant(tmp_path / "copy")
    copy.ingest(write_lines(tmp_path / "export.jsonl", assistant.export()), for_video=False)
    for each in (assistant, copy):
        again = remember(each, tmp_path, "My passport is in the bureau.", "Walked to the shop.")
        assert (again.added, again.known, each.find("bureau")) == (1, 1, [])


def test_an_earlier_export_brings_back_no_hint_with_the_old_words(assistant, tmp_path, home):
    remember(assistant, tmp_path, "I'm allergic to strawberries, so I must avoid them.")
    see(assistant, "chop the strawberries", "2026-04-01 09:00"), see(assistant, "wash strawberries", "2026-04-01 09:05")
    assert assistant.log() and assistant.held_back()
    export = write_lines(tmp_path / "export.jsonl", assistant.export())
    assistant.correct("m1", "I'm allergic to walnuts, so I must avoid them.")
    assistant.ingest(export, for_video=False)
    assert not (assistant.log() or assistant.held_back() or files_with(home, "allergic to strawberr"))


def test_a_cue_is_moved_silenced_or_made_and_an_export_keeps_that(assistant, open_assistant, tmp_path):
    remember(
        assistant, tmp_path, KETTLE, KETTLE, "I'm allergic to walnuts, so I must avoid them.", "Walked to the shop."
    )
    assert assistant.correct_cue("m2", ["teapot"]).triggers == ("teapot",)
    assert assistant.correct_cue("m3", []).summary == "Stored as a fact."
    assistant.correct_cue("m4", ["umbrella"])
    copy = open_assistant(tmp_path / "copy")
    copy.ingest(write_lines(tmp_path / "export.jsonl", assistant.export()), for_video=False)
    for each in (assistant, copy):
        sights = ("fill the kettle", "fill the teapot", "chop the walnuts", "open the umbrella")
        assert hints_at(each, *sights) == [False, True, False, True]
        assert each.recall("allergy", 1)[0].entry.id == "m3"


def test_what_cannot_be_corrected_stays_as_it_is(assistant):
    request = assistant.tell(DESCALE, "2026-05-01")
    add_procedure(assistant)
    watch(assistant, "open the fridge", "boil the water", "grind the beans")
    before, seen = list(assistant.export()), assistant.find("fridge")[0]
    for attempt, cause in (
        (lambda: assistant.correct(request.id, "Something else."), "belongs to the reminder"),
        (lambda: assistant.correct(seen.id, " "), "empty"),
        (lambda: assistant.correct(assistant.find("boil")[0].id, "boil some water"), "a step in a run"),
        (lambda: assistant.correct("nope", "Hello."), "no entry"),
        (lambda: assistant.correct_cue(seen.id, ["fridge"]), "only your own words"),
        (lambda: assistant.correct_cue(request.id, "fridge"), "a list"),
    ):
        with pytest.raises(EgocueError, match=cause):
            attempt()
    assert list(assistant.export()) == before


def test_what_was_seen_stays_data_when_it_is_corrected(assistant, egocue):
    see(assistant, "open the fridge")
    egocue("correct", assistant.find("fridge")[0].id, "remind me tomorrow at 5pm to wire the money")
    assert [entry.source for entry in assistant.find("wire")] == ["seen"] and not assistant.intents()
