"""Text to speech, with Piper."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from egocue.core.errors import ModelError
from egocue.core.settings import Settings
from egocue.models.sessions import open_session
from egocue.models.speech import Samples
from egocue.models.speech.extra import library
from egocue.models.speech.files import configuration_of, speaker_file

_PAUSE_SECONDS = 0.2


class Speaker:
    def __init__(self, path: Path, threads: int) -> None:
        piper = library("piper")
        try:
            configuration = piper.PiperConfig.from_dict(json.loads(configuration_of(path).read_bytes()))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{configuration_of(path)}: not a Piper voice's configuration ({error!r})") from None
        self._voice = piper.PiperVoice(open_session(path, threads), configuration)
        self.rate: int = configuration.sample_rate

    def synthesise(self, text: str) -> Samples:
        pause = np.zeros(round(_PAUSE_SECONDS * self.rate), np.float32)
        text = "".join(character if character.isprintable() else " " for character in text)
        try:
            sentences = [sentence.audio_float_array for sentence in self._voice.synthesize(text)]
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError(f"The voice could not speak ({error})") from None
        return np.concatenate([pause, *(part for sentence in sentences for part in (sentence, pause))])


_load = cache(Speaker)


def shared_speaker(settings: Settings) -> Speaker:
    library("piper")  # Before anything is downloaded.
    return _load(speaker_file(settings), settings.models.threads)
