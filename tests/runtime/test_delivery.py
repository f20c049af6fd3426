import pytest
from chat_server import ChatServer
from support import DESCALE, KETTLE, remember, said_at, see, statuses, take, write_lines

from egocue import Action, Busy, EgocueError, Receipt, Settings, Tick, Utterance

LIGHT = "Remind me to turn on the porch light at 6pm."
DUE = "2026-05-04 18:00"
CALLED = []


def call_me(hint):
    CALLED.append(hint.text)


@pytest.fixture
def waiting(assistant):
    assistant.tell(LIGHT, "2026-05-04 08:00")
    return assistant


def hooked(server, **options):
    return Settings(
        actions={"porch": {"webhook": f"{server.url}/secret", "does": "turn on the porch light", **options}}
    )


def test_the_action_is_chosen_when_it_fires(waiting):
    done, spoken = [], []
    waiting.actions["off"] = Action(lambda hint: done.append("off"), "turn off the porch light")
    waiting.actions["on"] = Action(lambda hint: done.append("on"), "switch on the porch light")
    [hint] = waiting.run(None, DUE, duration=60, speak=spoken.append)
    assert (done, spoken, hint.action, statuses(waiting)) == (["on"], [], "on", ["done"])


def test_with_no_fitting_action_it_is_spoken(waiting):
    waiting.actions["off"] = Action(pytest.fail, "turn off the porch light")
    assert [hint.action for hint in waiting.run(None, DUE, duration=60)] == ["speak"]


def test_a_default_action_from_the_settings_takes_what_would_be_spoken(waiting, open_assistant):
    settings = Settings(actions={"phone": {"call": f"{__name__}:call_me", "default": True}})
    open_assistant(settings=settings).run(None, DUE, duration=5, speak=pytest.fail)
    assert CALLED == ["Remember to turn on the porch light."]


def test_a_failed_webhook_leaves_it_pending_and_is_tried_again_with_the_same_key(
    waiting, open_assistant, server, caplog
):
    server.answer = lambda request: (503, {})
    assert open_assistant(settings=hooked(server)).run(None, DUE, duration=20) == []
    assert (statuses(waiting), len(server.requests)) == (["pending"], 2)
    assert "answered 503" in caplog.text
    assert "secret" not in caplog.text
    server.answer = lambda request: (200, {})
    [hint] = open_assistant(settings=hooked(server)).run(None, "2026-05-04 18:00:40", duration=60)
    assert [request["idempotency"] for request in server.requests] == [hint.key] * 3
    assert (server.requests[-1]["text"], statuses(waiting)) == (hint.text, ["done"])


def test_a_webhook_on_this_machine_goes_by_no_proxy(waiting, open_assistant, server, monkeypatch):
    server.answer = lambda request: (200, {})
    with ChatServer() as proxy:
        for name, value in (("http_proxy", proxy.url.removesuffix("/v1")), ("no_proxy", "")):
            monkeypatch.setenv(name, value)
        open_assistant(settings=hooked(server)).run(None, DUE, duration=1)
        assert (len(server.requests), proxy.requests) == (1, [])


def test_an_action_that_keeps_failing_gives_way_to_speech(waiting):
    waiting.actions["on"] = Action(lambda hint: 1 / 0, "turn on the porch light")
    [hint] = waiting.run(None, DUE, duration=600)
    assert (hint.action, [hint.status for hint in waiting.log()]) == ("speak", ["failed"] * 5 + ["delivered"])


@pytest.mark.parametrize(
    ("answer", "calls", "status"), [("Yes, go ahead.", 1, "done"), ("No.", 0, "pending"), (None, 0, "pending")]
)
def test_a_risky_action_asks_first(waiting, open_assistant, server, tmp_path, answer, calls, status):
    source = write_lines(tmp_path / "n.jsonl", [{"t": 5, "say": answer} if answer else {"t": 5, "text": "sit down"}])
    hints = open_assistant(settings=hooked(server, risky=True)).run(source, DUE, duration=900)
    assert (hints[0].text, hints[0].is_question) == ("Shall I turn on the porch light? Say yes or no.", True)
    assert (len(hints), len(server.requests), statuses(waiting)) == (1 + calls, calls, [status])


def test_words_from_a_file_run_no_action_unasked(assistant, tmp_path):
    remember(assistant, tmp_path, "When I see the gate, remind me to turn on the porch light.")
    assistant.actions["on"] = Action(pytest.fail, "turn on the porch light")
    assert see(assistant, "open the gate").hint.is_question


def test_a_crash_before_the_receipt_loses_nothing(waiting, open_assistant):
    lost = waiting.step(Tick(), DUE).hint
    restarted = open_assistant()
    assert not said_at(restarted, "2026-05-04 18:00:10"), "the receipt may yet come"
    again = take(restarted, Tick(), "2026-05-04 18:00:31").hint
    assert (again.key, statuses(restarted)) == (lost.key, ["done"])


def test_an_outranked_reminder_follows_the_first(waiting):
    waiting.tell("Remind me to feed the cat at 6pm.", "2026-05-04 09:00")
    decision = waiting.step(Tick(), DUE)
    assert sorted(ruling.choice for ruling in decision.rulings) == ["act", "wait"]
    waiting.step(Receipt(decision.hint.id), DUE)
    assert sorted(statuses(waiting)) == ["done", "pending"]
    assert [hint.t for hint in waiting.run(None, DUE, duration=60)] == [8]


def test_only_replies_reach_a_busy_wearer(waiting, tmp_path):
    lines = [{"t": 0, "busy": True}, {"t": 70, "say": "Remind me to call the bank."}, {"t": 100, "busy": False}]
    hints = waiting.run(write_lines(tmp_path / "n.jsonl", lines), "2026-05-04 17:59")
    assert [(hint.t, hint.is_question) for hint in hints] == [(70, True), (100, False)]


def test_what_had_to_wait_is_checked_again(waiting, tmp_path):
    remember(waiting, tmp_path, KETTLE)
    take(waiting, Busy(), DUE)
    assert see(waiting, "pick up kettle", "2026-05-04 18:00:01").reason == "the wearer is busy"
    take(waiting, Utterance("Cancel the porch light reminder."), "2026-05-04 18:00:05")
    take(waiting, Utterance("Replaced the kettle, so the lid problem is gone."), "2026-05-04 18:00:10")
    decision = take(waiting, Busy(False), "2026-05-04 18:00:20")
    assert (decision.hint, decision.reason.startswith("no longer true")) == (None, True)


@pytest.mark.parametrize(("free_at", "kinds"), [("09:00:30", ["intent", "recall"]), ("09:05:00", [])])
def test_a_sighting_keeps_for_a_minute(assistant, tmp_path, free_at, kinds):
    remember(assistant, tmp_path, KETTLE, DESCALE)
    take(assistant, Busy(), "2026-06-01 09:00")
    see(assistant, "put the kettle by the coffee machine")
    take(assistant, Busy(False), f"2026-06-01 {free_at}")
    assistant.run(None, f"2026-06-01 {free_at}", duration=20)
    assert [hint.kind for hint in assistant.log()] == kinds


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("[actions.a]\ndoes = 'x'", "either a webhook or a call"),
        ("[actions.a]\nwebhook = 'file:///x'\ndoes = 'x'", "must be a URL"),
        ("[actions.a]\ncall = 'm:f'", "say what it does"),
        ("[actions.speak]\ncall = 'm:f'\ndoes = 'x'", "is taken"),
    ],
)
def test_a_faulty_action_is_refused(tmp_path, action, cause):
    (tmp_path / "s.toml").write_text(action)
    with pytest.raises(EgocueError, match=cause):
        Settings.load(tmp_path / "s.toml")


def test_a_late_receipt_does_not_close_a_new_time(waiting):
    hint = waiting.step(Tick(), DUE).hint
    waiting.edit_intent(waiting.intents()[0].id, when="at 9pm", at="2026-05-04 18:00:05")
    waiting.step(Receipt(hint.id), "2026-05-04 18:00:10")
    assert said_at(waiting, "2026-05-04 21:00")


def test_a_refusal_is_not_asked_about_again_while_the_thing_is_in_view(assistant):
    assistant.tell("When I see the gate, remind me to turn on the porch light.", "2026-05-04")
    assistant.actions["on"] = Action(pytest.fail, "turn on the porch light", risky=True)
    assert see(assistant, "open the gate", DUE).hint.is_question
    assistant.tell("No.", "2026-05-04 18:00:05")
    assert not see(assistant, "hold the gate", "2026-05-04 18:00:20").hint
