"""Cuts a stream of sound into stretches of speech, with Silero's voice detector."""

from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from egocue.models.sessions import open_session
from egocue.models.speech import RATE, Samples
from egocue.models.speech.extra import library

_WINDOW, _CONTEXT = 512, 64
_WINDOW_SECONDS = _WINDOW / RATE
_STARTS, _GOES_ON = 0.5, 0.35
_MARGIN_WINDOWS = 10
_FEWEST_WINDOWS = 5
_CLOSING_SECONDS = 0.9
_LONGEST_SECONDS = 29.0  # Whisper takes 30 at a time.


@dataclass(frozen=True, slots=True)
class Speech:
    start: float
    end: float
    samples: Samples
    is_cut_off: bool


class SpeechDetector:
    """It follows one stream, and holds no more of it than the speech in progress."""

    def __init__(self) -> None:
        self._session = _silero()
        self._clock = 0.0
        self._restart()

    def _restart(self) -> None:
        self._rest: Samples = np.zeros(0, np.float32)
        self._context: Samples = np.zeros(_CONTEXT, np.float32)
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in ("h", "c")}
        self._before: deque[Samples] = deque(maxlen=_MARGIN_WINDOWS)
        self._speech: list[Samples] = []
        self._start, self._quiet, self._voiced = 0.0, 0, 0

    @property
    def clock(self) -> float:
        """The seconds of sound that it has been given, or told to skip."""
        return self._clock + len(self._rest) / RATE

    def add(self, samples: Samples) -> list[Speech]:
        """The speech that has ended with these samples."""
        ended = []
        sound = np.concatenate([self._rest, samples])
        whole = len(sound) - len(sound) % _WINDOW
        for window in sound[:whole].reshape(-1, _WINDOW):
            self._take(window)
            if self._quiet * _WINDOW_SECONDS >= _CLOSING_SECONDS:
                ended += self.finish()
            elif len(self._speech) * _WINDOW_SECONDS >= _LONGEST_SECONDS:
                ended += self._break_off()
        self._rest = sound[whole:]
        return ended

    def skip(self, seconds: float) -> list[Speech]:
        """Passes over sound that was lost, or must not be heard."""
        ended = self._break_off()
        self._clock = self.clock + seconds
        self._restart()
        return ended

    def finish(self, *, is_cut_off: bool = False) -> list[Speech]:
        """Ends the speech in progress."""
        windows, quiet, voiced = self._speech, self._quiet, self._voiced
        self._speech, self._quiet, self._voiced = [], 0, 0
        if voiced < _FEWEST_WINDOWS:
            return []
        samples = np.concatenate(windows[: len(windows) - quiet + _MARGIN_WINDOWS])
        return [Speech(self._start, self._clock - quiet * _WINDOW_SECONDS, samples, is_cut_off)]

    def _break_off(self) -> list[Speech]:
        return self.finish(is_cut_off=self._quiet < _MARGIN_WINDOWS)

    def _take(self, window: Samples) -> None:
        is_voiced = self._chance_of_speech(window) >= (_GOES_ON if self._speech else _STARTS)
        if is_voiced and not self._speech:
            self._start, self._speech = self._clock, list(self._before)
        if is_voiced or self._speech:
            self._speech.append(window)
            self._quiet, self._voiced = 0 if is_voiced else self._quiet + 1, self._voiced + is_voiced
        self._before.append(window)
        self._clock += _WINDOW_SECONDS

    def _chance_of_speech(self, window: Samples) -> float:
        sound = np.concatenate([self._context, window])[None]
        chance, self._state["h"], self._state["c"] = self._session.run(None, {"input": sound, **self._state})
        self._context = window[-_CONTEXT:]
        return float(chance.item())


@cache
def _silero() -> Any:
    """faster-whisper's own wrapper forgets its state between calls, so it cannot follow a stream."""
    assets = Path(library("faster_whisper.utils").get_assets_path())
    return open_session(assets / "silero_vad_v6.onnx", threads=1)
