"""Speech to text, with Whisper on CTranslate2."""

from functools import cache
from pathlib import Path

from egocue.core.errors import ModelError
from egocue.core.settings import Settings
from egocue.models.sessions import available_cores
from egocue.models.speech import RATE, Samples
from egocue.models.speech.extra import library
from egocue.models.speech.files import recogniser_folder

# Whisper's own marks of text that it made up: it doubts that there was speech, it is unsure, or it repeats itself.
_MOST_NO_SPEECH, _LEAST_LOG_PROBABILITY, _MOST_COMPRESSION = 0.6, -1.0, 2.4
_MOST_TOKENS_A_SECOND = 10


class Recogniser:
    def __init__(self, folder: Path, threads: int) -> None:
        whisper = library("faster_whisper").WhisperModel
        try:
            self._model = whisper(str(folder), "cpu", compute_type="int8", cpu_threads=threads or available_cores())
        except Exception as error:  # The tokenizer's errors share no base class with CTranslate2's.
            raise ModelError(f"{folder} is damaged; delete it to have it made again ({error})") from None

    def transcribe(self, samples: Samples) -> str:
        """Whisper is not prompted with the wake word: it would then hear it in noise, and in words that are like it."""
        segments, _ = self._model.transcribe(
            samples,
            language="en",
            temperature=0.0,
            without_timestamps=True,
            condition_on_previous_text=False,
            max_new_tokens=min(400, 10 + round(_MOST_TOKENS_A_SECOND * len(samples) / RATE)),
        )
        return " ".join(
            segment.text.strip()
            for segment in segments
            if segment.no_speech_prob <= _MOST_NO_SPEECH
            and segment.avg_logprob >= _LEAST_LOG_PROBABILITY
            and segment.compression_ratio <= _MOST_COMPRESSION
        )


_load = cache(Recogniser)


def shared_recogniser(settings: Settings) -> Recogniser:
    library("faster_whisper")  # Before anything is downloaded.
    return _load(recogniser_folder(settings), settings.models.threads)
