import asyncio
import signal
import threading
import time
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
from support import CAT, photograph, until

from egocue import Action, Assistant, EgocueError, Receipt, Report, Settings, Utterance
from egocue.runtime.live import outbox, timeline

START = "2026-06-01T09:00"
NO_CAPTIONS = Settings(perception={"captions": False})


@pytest.fixture
def warned(open_assistant):
    def open_one(**options):
        assistant = open_assistant(**{"settings": NO_CAPTIONS} | options)
        assistant.tell(CAT, "2026-05-01")
        return assistant

    return open_one


def show(live, name, *times, encode=lambda image: image):
    for t in times:
        live.push(encode(photograph(name, t % 3 / 3)), t)
        live.wait()


def jpeg(image):
    return cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()


def test_pushed_jpegs_give_a_hint_that_only_a_receipt_spends(warned):
    assistant, hints = warned(), []
    with assistant.live(START, on_hint=hints.append) as live:
        show(live, "brick", 100, 101, encode=jpeg)
        show(live, "chelsea", 102, 103, 104, encode=jpeg)
        [hint] = hints
        assert (hint.t, "cat" in hint.text) == (pytest.approx(3, abs=1), True)
        assert [logged.status for logged in assistant.log()] == ["proposed"]
        assert live.status.hint == hint
        live.send(Receipt(hint.id))
    assert [logged.status for logged in assistant.log()] == ["delivered"]


def test_hints_come_by_async_iterator_until_it_is_closed(warned):
    async def host(live):
        taken = asyncio.create_task(collect(live))
        await asyncio.to_thread(show, live, "chelsea", 0, 1)
        live.close()
        return await asyncio.wait_for(taken, 30)

    async def collect(live):
        return [hint.kind async for hint in live]

    assert asyncio.run(host(warned().live(START))) == ["recall"]


def test_the_newest_frame_wins_and_push_never_waits(open_assistant):
    class Slow:
        def retrieve(self, observation, context):
            seen.append(observation.image.shape[1])
            assert free.wait(60)
            return []

    seen, free = [], threading.Event()
    with open_assistant(settings=NO_CAPTIONS, retriever=Slow()).live(START) as live:
        for number in range(50):
            live.push(photograph("coffee")[:, : 400 + number], number)
            until(lambda: seen)
        free.set()
        live.wait()
    assert seen == [400, 449]


def test_a_caption_does_not_delay_a_hint_and_is_stored_when_it_comes(warned):
    class Stuck:
        def caption(self, image):
            assert free.wait(60)
            return "A wall."

    free, hints = threading.Event(), []
    assistant = warned(settings=Settings(), captioner=Stuck())
    with assistant.live(datetime(2026, 6, 1, tzinfo=UTC), speak=hints.append) as live:
        show(live, "brick", 0)
        show(live, "chelsea", 40, 41, 42)
        assert len(hints) == 1
        free.set()
    scenes = [record["text"] for record in assistant.export() if record.get("source") == "seen"]
    assert [text.startswith("A wall.") for text in scenes] == [True, False]


def test_a_broken_captioner_costs_only_the_caption(open_assistant, caplog):
    class Broken:
        def caption(self, image):
            raise RuntimeError("out of ink")

    assistant = open_assistant(captioner=Broken())
    with assistant.live(START) as live:
        show(live, "coffee", 0)
    assert (len(assistant.recall("coffee")), caplog.text.count("out of ink")) == (1, 1)


def test_the_receipt_comes_when_speaking_ends_and_a_failure_spends_nothing(warned, monkeypatch):
    def speak(hint):
        statuses.append(assistant.log()[-1].status)
        if len(statuses) == 1:
            raise OSError("unplugged")

    monkeypatch.setattr(outbox, "PAUSE_SECONDS", 0)
    assistant, statuses = warned(), []
    with assistant.live(START, speak=speak) as live:
        show(live, "chelsea", 0, 1, 2, 3)
    assert (statuses, [hint.status for hint in assistant.log()]) == (["proposed"] * 2, ["failed", "delivered"])


def test_words_and_the_clock_need_no_frames(open_assistant):
    done = []
    assistant = open_assistant(actions={"all": Action(done.append, default=True)})
    with assistant.live(START, for_video=False) as live:
        live.send(Utterance("Remind me in two seconds to check the oven."))
        until(lambda: done)
    assert ("oven" in done[0].text, [intent.status for intent in assistant.intents()]) == (True, ["done"])


def test_a_sideways_camera_is_turned(warned):
    class Shapes:
        def retrieve(self, observation, context):
            seen.append(observation.image)
            return []

    seen = []
    with warned(settings=Settings(perception={"captions": False, "rotate": 90}), retriever=Shapes()).live() as live:
        show(live, "chelsea", 0, encode=np.rot90)
    assert np.array_equal(seen[0], photograph("chelsea", 0))


def test_a_clock_that_is_set_after_boot_neither_repeats_a_hint_nor_misdates_a_scene(warned, monkeypatch):
    class Booted(timeline.Timeline):
        def __init__(self, start, has_been):
            super().__init__(start, None, system=lambda: datetime.now(UTC) - behind[0])

    behind, hints, assistant = [timedelta(days=2)], [], warned()
    monkeypatch.setattr("egocue.runtime.live.session.Timeline", Booted)
    with assistant.live(speak=hints.append) as live:
        show(live, "chelsea", 0, 1)
        behind[0] = timedelta()
        show(live, "chelsea", 20, 21, 22)
    seen = [found.entry.time for found in assistant.recall("cat") if found.entry.source == "seen"]
    assert (len(hints), bool(seen)) == (1, True)
    assert all(abs(datetime.now(UTC) - moment) < timedelta(minutes=10) for moment in seen)


def test_bad_input_is_refused_at_once_and_stops_nothing(warned):
    hints = []
    with warned().live(START, speak=hints.append) as live:
        for bad, cause in ((b"text", "neither JPEG"), (np.zeros((4, 4, 3)), "uint8")):
            with pytest.raises(EgocueError, match=cause):
                live.push(bad)
        with pytest.raises(EgocueError, match="empty"):
            live.send(Report(" "))
        live.send(Receipt("h-unknown"))
        show(live, "chelsea", 0, 1)
    assert len(hints) == 1
    with pytest.raises(EgocueError, match="closed"):
        live.push(photograph("coffee"))


def test_a_fault_in_a_stage_reaches_the_host(open_assistant):
    class Faulty:
        def retrieve(self, observation, context):
            raise ZeroDivisionError

    with open_assistant(settings=NO_CAPTIONS, retriever=Faulty()).live() as live, pytest.raises(ZeroDivisionError):
        show(live, "coffee", 0)


def test_two_assistants_share_models_and_nothing_else(tmp_path, capfd):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    threads, hints = set(threading.enumerate()), ([], [])
    with Assistant(tmp_path / "a") as one, Assistant(tmp_path / "b") as other:
        one.tell(CAT, "2026-05-01")
        lives = [each.live(START, speak=heard.append) for each, heard in zip((one, other), hints, strict=True)]
        for t in (0, 1):
            for live in lives:
                live.push(photograph("chelsea", t / 3), t)
            for live in lives:
                live.wait()
        for part in ("image_encoder", "text_encoder", "captioner"):
            assert getattr(one.memory.models, part) is getattr(other.memory.models, part)
    time.sleep(0.1)
    assert ([len(heard) for heard in hints], set(threading.enumerate()) - threads) == ([1, 0], set())
    assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == handlers
    assert tuple(capfd.readouterr()) == ("", "")
