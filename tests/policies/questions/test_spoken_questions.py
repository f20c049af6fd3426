from support import KETTLE, read_lines, see, statuses, take, write_lines

from egocue import Busy, Settings, Utterance

PASSPORT = "I put the passport in the blue drawer."


def test_a_question_is_not_stored_and_closes_nothing(assistant):
    assistant.tell("Remind me to pay the rent at 6pm", "2026-06-01 08:00")
    before = list(assistant.export())
    understood = assistant.tell("have I paid the rent", "2026-06-01 08:01")
    assert (understood.kind, understood.summary) == ("question", "I don't know.")
    assert list(assistant.export()) == before
    take(assistant, Utterance("have I paid the rent"), "2026-06-01 08:02")
    assert [record for record in assistant.export() if record["type"] != "hint"] == before
    assert statuses(assistant) == ["pending"]


def test_answers_reach_a_busy_wearer_and_spare_the_hourly_limit(open_assistant):
    assistant = open_assistant(settings=Settings(policy={"hints_per_hour": 1}))
    assistant.tell(KETTLE, "2026-05-01 08:00")
    told = assistant.tell(PASSPORT, "2026-06-01 08:00")
    assistant.step(Busy(), "2026-06-01 08:30")
    hints = [take(assistant, Utterance("where is my passport"), "2026-06-01 08:31").hint for _ in range(2)]
    assert [(hint.kind, hint.evidence) for hint in hints] == [("recall", (told.id,))] * 2
    assert [hint.status for hint in assistant.log()] == ["delivered"] * 2
    assistant.step(Busy(False), "2026-06-01 08:32")
    assert see(assistant, "fill the kettle", "2026-06-01 08:50").hint


def test_answers_survive_an_export_and_go_with_their_evidence(assistant, open_assistant, tmp_path):
    told = assistant.tell(PASSPORT, "2026-06-01 08:00")
    take(assistant, Utterance("Where is my passport?"), "2026-06-01 09:00")
    take(assistant, Utterance("Where is my ukulele?"), "2026-06-01 09:01")
    export = write_lines(tmp_path / "export.jsonl", assistant.export())
    assert "ukulele" not in export.read_text()
    copy = open_assistant(tmp_path / "copy")
    copy.ingest(export, for_video=False)
    assert copy.log() == assistant.log()
    copy.forget(told.id)
    assert [hint.text for hint in copy.log()] == ["I don't know."]


def test_the_commands_ask_and_explain(assistant, egocue):
    told = assistant.tell(PASSPORT, "2026-06-01 08:00")
    unknown = take(assistant, Utterance("where are my keys"), "2026-06-01 09:00").hint
    [answer] = read_lines(egocue("ask", "where's the passport?", "--at", "2026-06-01 10:00", "--json").stdout)
    assert (answer["evidence"], answer["time"]) == ([told.id], "2026-06-01T08:00:00")
    assert "no entry answers it" in egocue("why", unknown.id).stdout
