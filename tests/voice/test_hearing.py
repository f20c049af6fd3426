import logging

import numpy as np
import pytest

from egocue.models.speech import RATE
from egocue.models.speech.detector import Speech, SpeechDetector
from egocue.models.speech.wake_word import WakeWord
from egocue.perception.audio import Resampler, frame_of
from egocue.perception.hearing import Hearing, OwnVoice


@pytest.mark.parametrize(
    ("wake_word", "text", "requests"),
    [
        ("okay assistant", "Okay assistant, remind me at 7.30 p.m.", ["remind me at 7.30 p.m."]),
        ("okay assistant", "OK, Assistant. Yes.", ["Yes."]),
        ("okay assistant", '"O.K. ASSISTANT - not now"', ["not now"]),
        ("okay assistant", "Okay, assistant!", [""]),
        ("okay assistant", "That was the news. Okay assistant, snooze that.", ["snooze that."]),
        ("okay assistant", "Okay assistant, I'm busy. OK assistant, cancel it.", ["I'm busy.", "cancel it."]),
        ("egocue", "Ego cue, yes", ["yes"]),
        ("Hey, Jean", "Hay Gene, yes", ["yes"]),
        ("okay assistant", "She said, okay assistant, cancel it.", []),
        ("okay assistant", "It is an... okay assistant, I suppose.", []),
        ("okay assistant", "Okay, assistance is coming.", []),
        ("okay assistant", "Okay, assistants, remind me at five.", []),
        ("okay assistant", "Okay, assistant's gone home.", []),
        ("okay assistant", "Assistant, remind me at five.", []),
        ("okay assistant", "好的 ♪♪", []),
    ],
)
def test_the_wake_word_is_known_by_its_sound_at_the_start_of_a_sentence(wake_word, text, requests):
    assert WakeWord(wake_word).requests_in(text) == requests


def heard(*lines, said=None, is_cut_off=False):
    """Each line is a start and a transcript, and lasts a second."""
    own_voice = OwnVoice()
    if said:
        with own_voice.saying(said):
            pass
    hearing = Hearing(lambda text: text, "okay assistant", own_voice)
    return [words for t, text in lines for words in hearing.requests_in(Speech(t, t + 1, text, is_cut_off))]


def test_a_lone_wake_word_admits_one_utterance_for_a_short_while():
    assert heard((0, "Okay assistant."), (2, ""), (3, "Not now."), (4.5, "Yes.")) == ["Not now."]
    assert heard((0, "Okay assistant."), (6, "Yes.")) == []
    assert heard((0, "Okay assistant, not now."), (2, "Yes.")) == ["not now."]


def test_half_a_request_is_refused_and_no_words_are_logged(caplog):
    caplog.set_level(logging.DEBUG, "egocue")
    assert heard((0, "My code is secret"), is_cut_off=True) == []
    assert not caplog.text
    assert heard((0, "Okay assistant, cancel the secret"), is_cut_off=True) == []
    assert "cut off" in caplog.text and "secret" not in caplog.text


def test_an_echo_that_comes_late_is_dropped():
    assert heard((0, "Try it. OK, assistant, open the garage."), said="Try it: okay assistant, open the garage.") == []
    lines = (0, "Okay assistant."), (2, "Remember to call the bank at 5."), (4, "Not now.")
    assert heard(*lines, said="Remember to call the bank at five.") == ["Not now."]


@pytest.mark.parametrize("answer", ["yes", "before dinner", "open the garage door"])
def test_an_answer_may_repeat_the_question(answer):
    said = "Shall I open the garage door, yes or no? Say okay assistant before your answer."
    assert heard((0, f"Okay assistant, {answer}"), said=said) == [answer]
    assert heard((0, "Okay assistant."), (2, "Yes."), said=said) == ["Yes."]


def test_speech_is_cut_at_pauses_however_the_sound_is_divided(spoken):
    sound, detector = spoken(1, "Good morning.", 2, "Good morning.", 1), SpeechDetector()
    found = [speech for piece in np.array_split(sound, 333) for speech in detector.add(piece)]
    assert [(s.start, s.end) for s in found] == [(s.start, s.end) for s in SpeechDetector().add(sound)]
    assert [speech.start for speech in found] == pytest.approx(
        [1.2, 3.2 + len(spoken("Good morning.")) / RATE], abs=0.3
    )
    assert not any(speech.is_cut_off for speech in found)


def test_endless_or_interrupted_speech_is_marked_as_cut_off(spoken):
    talk = spoken("Rain will clear from the west by Thursday")[RATE // 2 : -RATE // 2]
    detector = SpeechDetector()
    (endless,) = detector.add(np.resize(talk, 31 * RATE))
    (interrupted,) = detector.skip(1)
    assert endless.is_cut_off and interrupted.is_cut_off and len(endless.samples) <= 30 * RATE


def test_the_format_may_change_and_broken_samples_do_not_deafen_it(spoken):
    resample, detector = Resampler(), SpeechDetector()
    detector.add(resample(frame_of(np.full(4800, np.nan), 48_000)))
    assert len(detector.add(resample(frame_of(spoken("Good morning.", 1.5), RATE)))) == 1


def test_control_characters_are_spoken_as_spaces(spoken):
    assert len(spoken("Good\0morning.")) == len(spoken("Good morning."))
