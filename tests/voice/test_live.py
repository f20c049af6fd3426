"""Listening and speaking as it happens. A loudspeaker and a microphone are real PortAudio streams into a `Room`."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from queue import Queue
from types import SimpleNamespace

import numpy as np
import pytest

from egocue import EgocueError, Settings
from egocue.models.speech import RATE
from egocue.perception.audio import Loudspeaker, Microphone, frame_of
from egocue.runtime.voice import Voice

IN_THE_ROOM = Settings(voice={"microphone": "room", "loudspeaker": "room"})


@pytest.fixture
def listen():
    voices = []

    def start(*, microphone=False, speaks=False, on_words=None):
        words = Queue()
        voices.append(Voice(IN_THE_ROOM, listens=True, speaks=speaks))
        voices[-1].start(on_words or words.put, microphone=microphone)
        return voices[-1], words

    yield start
    for voice in voices:
        voice.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("voice")]


@pytest.fixture
def transcribe_with(monkeypatch):
    def replace(transcribe):
        monkeypatch.setattr("egocue.runtime.voice.shared_recogniser", lambda _: SimpleNamespace(transcribe=transcribe))

    return replace


def feed(voice, sound):
    for piece in np.array_split(sound, len(sound) // 320):
        voice.feed(frame_of(piece, RATE))


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_speech_waits_for_a_slow_recogniser_and_outlives_a_failing_listener(listen, spoken, transcribe_with, caplog):
    is_fed, taken, texts = threading.Event(), [], iter(["one", "two", "three"])
    transcribe_with(lambda _: is_fed.wait(30) and f"Okay assistant, {next(texts)}")
    voice, _ = listen(on_words=lambda words: taken.append(words) or 1 / 0)
    feed(voice, spoken("Good morning.", 1.2, "Good morning.", 1.2, "Good morning.", 1.2))
    is_fed.set()
    wait_for(lambda: taken == ["one", "two", "three"])
    assert "ZeroDivisionError" in caplog.text


def test_a_backlog_is_dropped_with_one_warning(listen, spoken, transcribe_with, monkeypatch, caplog):
    monkeypatch.setattr("egocue.runtime.voice._WAITING_SPEECH", 1)
    is_free = threading.Event()
    transcribe_with(lambda _: is_free.wait(30) and "")
    voice, _ = listen()
    feed(voice, spoken(*["Good morning.", 1.2] * 5))
    wait_for(lambda: "cannot keep up" in caplog.text and voice._frames.empty())
    is_free.set()
    assert caplog.text.count("cannot keep up") == 1


def test_it_hears_the_room_but_not_itself(room, listen, spoken):
    voice, words = listen(microphone=True, speaks=True)
    voice.say("Okay assistant, open the garage.")
    time.sleep(0.4)
    Loudspeaker("room").play(spoken("Okay assistant, not now."), RATE, threading.Event())
    assert words.get(timeout=30).lower().strip(".!") == "not now"


def test_a_pause_closes_the_microphone_until_it_ends(room, listen, spoken, transcribe_with):
    def is_recording():
        return any(thread.name == "voice record" for thread in threading.enumerate())

    transcribe_with(lambda _: "Okay assistant, hello")
    voice, words = listen(microphone=True)
    assert is_recording()
    voice.pause(True)
    wait_for(lambda: not is_recording())
    voice.pause(False)
    Loudspeaker("room").play(spoken(0.5, "Good morning."), RATE, threading.Event())
    assert words.get(timeout=30) == "hello"


def test_it_is_deaf_while_it_speaks_and_for_a_streams_delay_after(room, listen, spoken, transcribe_with):
    own, wearer = spoken("Good morning.", 1.2), spoken("Okay assistant, open the garage door please.", 1.2)
    transcribe_with(lambda samples: f"Okay assistant, {'wearer' if len(samples) > len(own) - RATE / 2 else 'own'}")
    voice, words = listen(speaks=True)
    voice.say("Yes.")
    time.sleep(0.4)
    feed(voice, own)
    time.sleep(1)
    feed(voice, wearer)
    assert words.get(timeout=30) == "wearer"


def test_playback_returns_only_once_all_of_it_has_sounded(room):
    frames, closed = [], threading.Event()
    with ThreadPoolExecutor() as pool:
        pool.submit(Microphone("room").record, frames.append, closed)
        try:
            wait_for(lambda: frames)
            Loudspeaker("room").play(np.full(RATE, 0.5, np.float32), RATE, closed)
            returned = len(frames)
            wait_for(lambda: sum(frame.samples / frame.sample_rate for frame in frames[returned:]) > 0.6)
        finally:
            closed.set()
    loud = [(frame.to_ndarray() > 0.25).sum() / frame.sample_rate for frame in frames]
    assert sum(loud) == pytest.approx(1, abs=0.05)
    assert sum(loud[returned:]) < 0.3  # The microphone has a buffer too.


def test_closing_cuts_speech_off_and_gives_no_receipt(room):
    voice = Voice(IN_THE_ROOM, listens=False, speaks=True)
    with ThreadPoolExecutor() as pool:
        saying = pool.submit(voice.say, "Remember to water the plants.")
        wait_for(lambda: voice._own_voice.spoke_within(0))
        voice.close()
        with pytest.raises(EgocueError, match="cut off"):
            saying.result()


def test_only_the_first_question_says_how_to_answer(room, listen, monkeypatch):
    monkeypatch.setattr(Loudspeaker, "play", lambda *_: None)
    voice, _ = listen(speaks=True)
    for text in ("When?", "Which?"):
        voice.say(text, expects_answer=True)
    assert voice._own_voice.lately_said() == ["When? Say okay assistant before your answer.", "Which?"]


def test_lost_devices_are_announced_and_work_again(room, listen, spoken, transcribe_with, caplog):
    caplog.set_level(logging.INFO, "egocue")
    transcribe_with(lambda _: "Okay assistant, yes")
    voice, words = listen(microphone=True, speaks=True)
    room.close()
    try:
        wait_for(lambda: "Nothing is being heard" in caplog.text)
        with pytest.raises(EgocueError, match="loudspeaker"):
            voice.say("Yes.")
    finally:
        room.open()
    wait_for(lambda: "The microphone is back" in caplog.text)
    Loudspeaker("room").play(spoken(0.4, "Good morning."), RATE, threading.Event())
    assert words.get(timeout=30) == "yes"
    assert caplog.text.count("Nothing is being heard") == 1


def test_an_unknown_device_is_refused_with_the_choices(room):
    with pytest.raises(EgocueError, match=r"'attic'.*\(room\)"):
        Voice(Settings(voice={"loudspeaker": "attic"}), listens=False, speaks=True)
