"""The round trip through a video's sound track, with the real models."""

import os
import subprocess
import sys

import numpy as np
import pytest

from egocue import EgocueError, Settings
from egocue.models.speech import RATE
from egocue.models.speech.recogniser import shared_recogniser
from egocue.perception.audio import audio_track
from egocue.runtime.voice import Voice, fetch_voice_models, words_in

REQUEST = "Okay assistant, remind me to call the dentist at 7:30 p.m."


def test_only_a_request_with_the_wake_word_is_set_and_it_is_timed_from_the_first_picture(spoken, film, assistant):
    path = film((4, spoken("Remind me to sell the car at noon.")), (20, spoken(REQUEST)), video_at=5)
    ((t, words),) = words_in(path, Settings())
    assert t == pytest.approx(15 + len(spoken(REQUEST)) / RATE, abs=0.7)
    assistant.tell(words, "2026-05-04 10:00")
    (intent,) = assistant.intents("2026-05-04 10:00")
    assert (intent.goal, f"{intent.due.astimezone(assistant.zone):%d %H:%M}") == ("call the dentist", "04 19:30")


def test_noise_after_the_wake_word_is_no_request(spoken, film):
    noise = np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32)
    path = film((0, np.concatenate([spoken("Okay assistant.", 1), noise, spoken(1, "Not now.")])))
    assert [words.lower().strip(".!") for _, words in words_in(path, Settings())] == ["not now"]


def test_what_whisper_makes_up_from_silence_is_dropped():
    assert shared_recogniser(Settings()).transcribe(np.zeros(2 * RATE, np.float32)) == ""


def test_the_sound_of_joined_recordings_runs_on_where_its_timestamps_restart(film, tmp_path):
    part = film((100, np.zeros(3 * RATE, np.float32)), video_at=100, name="part.ts", codec="mp2")
    (tmp_path / "joined.ts").write_bytes(2 * part.read_bytes())
    starts = [t for t, _ in audio_track(tmp_path / "joined.ts")]
    assert starts == sorted(starts) and (starts[0], starts[-1]) == pytest.approx((0, 6), abs=0.2)


def test_a_video_without_sound_gets_a_warning(film, caplog):
    assert list(words_in(film(), Settings())) == []
    assert "has no audio track" in caplog.text


def test_exported_models_work_with_no_hub_no_cache_and_no_torch(spoken, film, tmp_path):
    fetch_voice_models(Settings(), into=tmp_path / "models")
    program = """
import sys
from pathlib import Path
from egocue import Settings
from egocue.runtime.voice import fetch_voice_models, words_in
settings = Settings(models={"folder": "models"})
fetch_voice_models(settings, into=Path("models"))
print(*words_in(Path("clip.mkv"), settings), "torch" in sys.modules)
"""
    film((0, spoken(REQUEST)))
    empty = dict.fromkeys(["HF_HOME", "HF_HUB_CACHE", "EGOCUE_CACHE"], str(tmp_path / "empty"))
    environment = os.environ | empty | {"HF_HUB_OFFLINE": "1"}
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment, text=True)
    assert "dentist" in output and output.split()[-1] == "False"


def test_a_missing_model_is_named(tmp_path):
    (tmp_path / "voice").mkdir()
    with pytest.raises(EgocueError, match=r"lacks model\.bin"):
        fetch_voice_models(Settings(models={"folder": str(tmp_path)}))
    with pytest.raises(EgocueError, match="nobody: neither a file nor the name of a Piper voice"):
        fetch_voice_models(Settings(voice={"speaker": "nobody"}))


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(EgocueError, match=r"pip install '\.\[voice\]'"):
        Voice(Settings(), listens=True, speaks=False)
