import time
from contextlib import ExitStack, closing
from datetime import datetime, timedelta

import pytest
from chat_server import completion, has_frame, profile, prompt_of
from support import DESCALE, KETTLE, marked, said_at, see, take

from egocue import Observation
from egocue.policies.filter import RuleFilter
from egocue.policies.verifier import PER_MINUTE, yes_or_no
from egocue.runtime.remote import Remote


def at(seconds):
    return datetime(2026, 6, 1, 9) + timedelta(seconds=seconds)


@pytest.fixture
def told(server, open_assistant):
    with ExitStack() as stack:

        def assistant_told(*texts, **endpoint):
            settings = profile(server.url, uses=["verification"], **endpoint)
            remote = stack.enter_context(closing(Remote(settings, strict=False)))
            assistant = open_assistant(settings=settings, filter=remote.filter(RuleFilter()))
            for text in texts:
                assistant.tell(text, at(-3600))
            return assistant

        yield assistant_told


def answering(server, text):
    server.answer = lambda request: completion(text)


@pytest.mark.parametrize(
    ("answer", "meant"),
    [("Yes.", True), ("**No**, it is a pot", False), ("no", False), ("no\nIt is a pot", False), ("Answer: yes", True)]
    + [(answer, None) for answer in ("", "No idea", "Nothing", "yes or no", "yes/no", "I would say no")],
)
def test_only_a_plain_yes_or_no_counts(answer, meant):
    assert yes_or_no(answer) is meant


def test_a_veto_is_remembered_and_does_not_spend_the_hint(server, told):
    assistant = told(KETTLE)
    answering(server, "No.")
    for second in range(3):
        decision = see(assistant, "fill the kettle", at(second))
        assert not decision.hint and "server does not bear out" in decision.reason
    [request] = server.requests
    assert "lid falls off" in prompt_of(request) and "fill the kettle" in prompt_of(request)
    answering(server, "Yes.")
    assert "the server agrees" in " ".join(see(assistant, "pour from the kettle", at(5)).hint.trace)


def test_nothing_is_asked_about_what_would_not_be_spoken(server, told):
    assistant = told(KETTLE, "The toaster gave me an electric shock, so don't use it.")
    assistant.tell("Threw the old toaster out and bought a new one, no more shocks.", at(-60))
    answering(server, "Yes.")
    assert "no longer true" in see(assistant, "put bread in the toaster", at(0)).reason
    assert see(assistant, "fill the kettle", at(10)).hint
    assert "already said" in see(assistant, "lift the kettle", at(600)).reason
    assert len(server.requests) == 1


def test_an_invalid_reply_leaves_the_local_verdict(server, told):
    answering(server, "No kettle is ever safe")
    assert see(told(KETTLE), "fill the kettle", at(0)).hint and len(server.requests) == 1


def test_it_asks_a_few_times_a_minute_at_most(server, told):
    assistant = told(KETTLE)
    answering(server, "No.")
    assert not any(see(assistant, f"fill the kettle to mark {second}", at(second)).hint for second in range(0, 60, 3))
    assert len(server.requests) == PER_MINUTE
    see(assistant, "empty the kettle", at(61))
    assert len(server.requests) == PER_MINUTE + 1


def test_a_frame_is_shown_without_the_note_and_looked_at_again_later(server, told):
    assistant = told(KETTLE)
    answering(server, "No.")
    for second in (0, 10, 25):
        assert not take(assistant, Observation("a kettle", image=marked()), at(second)).hint
    assert [(has_frame(request), "lid" in prompt_of(request)) for request in server.requests] == [(True, False)] * 2


def test_words_are_asked_about_where_frames_are_refused(server, told):
    assistant = told(KETTLE, DESCALE)
    server.answer = lambda request: (400, {}) if has_frame(request) else completion("No.")
    assert take(assistant, Observation("fill the kettle", image=marked()), at(0)).hint
    assert not take(assistant, Observation("open the coffee machine", image=marked()), at(30)).hint


def test_a_vetoed_reminder_stays_pending_and_does_not_slip_out_on_a_tick(server, told):
    assistant = told(DESCALE)
    answering(server, "No.")
    assert not see(assistant, "open the coffee machine", at(0)).hint
    assert not see(assistant, "wash a cup", at(1)).hint
    assert not any(said_at(assistant, at(second)) for second in range(2, 200, 7))
    assert len(server.requests) == 1
    answering(server, "Yes.")
    assert "descale" in see(assistant, "open the coffee machine", at(300)).hint.text


def test_a_reminder_due_by_the_clock_is_never_put_to_the_server(server, told):
    assistant = told("Remind me at 9 am today to call the dentist")
    answering(server, "No.")
    assert "dentist" in see(assistant, "wash a cup", at(0)).hint.text
    assert not server.requests


def test_all_candidates_of_a_step_share_one_wait(server, told, caplog):
    assistant = told(KETTLE, DESCALE, verify_seconds=2.0)

    def slowly(request):
        time.sleep(1.2)
        return completion("No.")

    server.answer = slowly
    decision = see(assistant, "put the kettle beside the coffee machine", at(0))
    assert decision.hint and [verdict.reason[:10] for verdict in decision.held] == ["the server"]
    assert (len(server.requests), caplog.messages) == (2, [])
