from dataclasses import replace

import pytest
from support import DESCALE, KETTLE, read_lines, said_at, see, statuses, write_lines

from egocue import EgocueError, Settings, Utterance, Verdict

DAIRY = "The doctor says I must not eat any dairy, it gives me cramps."


def hinted(assistant, note=KETTLE, scene="fill kettle"):
    assistant.tell(note, at="2026-03-01 09:00")
    return see(assistant, scene, "2026-06-01 09:00").hint


def test_never_holds_at_once_in_a_running_process_and_useful_lifts_it(assistant, egocue):
    hint = hinted(assistant)
    assert "not bring this up again" in egocue("feedback", hint.id, "never").stdout
    assert "never wants to hear this again" in see(assistant, "fill kettle", "2027-06-01 09:00").reason
    assert read_lines(egocue("log", "--json").stdout)[0]["feedback"] == "never"
    assistant.feedback(hint.id, "useful")
    assert see(assistant, "fill kettle", "2027-06-02 09:00").hint


def test_not_now_lasts_a_day_and_spares_other_memories(assistant):
    hint = hinted(assistant)
    assistant.tell(DAIRY, at="2026-03-02 09:00")
    assert assistant.feedback(hint.id, "not-now", at="2026-06-01 09:01").endswith("before 2026-06-02T09:01:00.")
    assert see(assistant, "cut cheese", "2026-06-01 18:00").hint
    assert not see(assistant, "fill kettle", "2026-06-02 09:00:30").hint
    assert see(assistant, "fill kettle", "2026-06-02 09:02").hint


def test_wrong_holds_for_that_thing_alone(assistant):
    hint = hinted(assistant, DAIRY, "cut pizza")
    assert assistant.feedback(hint.id, "wrong") == "I will not bring this up for pizza unless the match is clearer."
    assert f"called {hint.id} wrong" in see(assistant, "take pizza", "2026-06-02 09:00").reason
    assistant.feedback(see(assistant, "cut cheese", "2026-06-03 09:00").hint.id, "useful")
    assert not see(assistant, "take pizza", "2026-06-04 09:00").hint


def test_useful_overrules_a_doubt_but_not_an_ending(open_assistant):
    hint = hinted(open_assistant(), DAIRY, "cut pizza")
    assistant = open_assistant(settings=Settings(policy={"min_score": 0.95}))
    assert not see(assistant, "cut pizza", "2026-06-02 09:00").hint
    assistant.feedback(hint.id, "useful")
    assert see(assistant, "cut pizza", "2026-06-03 09:00").hint
    assistant.tell("The doctor says I can eat dairy again, the cramps were something else.", at="2026-06-04 08:00")
    assert "no longer true" in see(assistant, "cut pizza", "2026-06-04 09:00").reason


def test_it_binds_stages_of_the_users(open_assistant):
    class Eager:
        def judge(self, candidate, context):
            return Verdict(candidate, True, "")

        def choose(self, candidates, context):
            return [Verdict(candidates[0], True, "")]

    assistant = open_assistant(filter=Eager(), gate=Eager())
    assistant.feedback(hinted(assistant).id, "never")
    assert not see(assistant, "fill kettle", "2026-06-02 09:00").hint


def test_not_now_snoozes_a_reminder(assistant):
    hint = hinted(assistant, DESCALE, "open coffee machine")
    assistant.feedback(hint.id, "not-now", at="2026-06-01 09:01")
    assert not said_at(assistant, "2026-06-01 09:10")
    assert "descale" in said_at(assistant, "2026-06-01 09:11")
    assert statuses(assistant) == ["done"]


def test_a_reminder_that_was_wrong_is_pending_again(assistant):
    hint = hinted(assistant, "Next time I have some citrus, remind me to save the peel", "cut lemon")
    assistant.feedback(hint.id, "wrong", at="2026-06-01 09:01")
    assert statuses(assistant) == ["pending"]
    assert not see(assistant, "cut lemon", "2026-06-02 09:00").hint
    assert see(assistant, "cut orange", "2026-06-03 09:00").hint
    assert "given again since" in assistant.feedback(hint.id, "wrong", at="2026-06-03 09:01")
    assert statuses(assistant) == ["done"]


def test_never_ends_a_recurring_reminder(assistant):
    assistant.tell("Remind me every day at 9am to take my pills", at="2026-05-31 10:00")
    assert said_at(assistant, "2026-06-01 09:00")
    assistant.feedback(assistant.log()[0].id, "never", at="2026-06-01 09:01")
    assert (said_at(assistant, "2026-06-02 09:00"), statuses(assistant)) == (None, ["closed"])


def test_it_is_exported_and_forgotten_with_its_hint(assistant, open_assistant, tmp_path):
    hint, copy = hinted(assistant), open_assistant(tmp_path / "copy")
    copy.ingest(write_lines(tmp_path / "before.jsonl", assistant.export()), for_video=False)
    assistant.feedback(hint.id, "never", at="2026-06-01 09:01")
    copy.ingest(write_lines(tmp_path / "after.jsonl", assistant.export()), for_video=False)
    assert copy.log() == assistant.log() == [replace(hint, status="delivered", feedback=copy.log()[0].feedback)]
    assert not see(copy, "fill kettle", "2026-06-02 09:00").hint
    copy.forget(*hint.evidence)
    assert copy.log() == copy._store._db.rows("SELECT * FROM meanings") == []


def test_bad_feedback_is_refused(assistant):
    hint = hinted(assistant)
    answer = assistant.step(Utterance("Where is my passport?"), "2026-06-01 10:00").hint
    for key, reaction, cause in [
        ("h-0", "never", "There is no hint 'h-0'"),
        (hint.id, "bad", "one of useful, wrong, not-now, never, not 'bad'"),
        (answer.id, "wrong", "is a reply"),
    ]:
        with pytest.raises(EgocueError, match=cause):
            assistant.feedback(key, reaction)
    assert [hint.feedback for hint in assistant.log()] == [None, None]
