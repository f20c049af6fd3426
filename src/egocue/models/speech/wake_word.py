"""Finds the wake word in a transcript by its sound, so that "OK", "O.K." and "okay" are all one."""

import re
from functools import cache
from typing import Any

from egocue.models.speech.extra import library

WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*")

_SENTENCE_BREAK = re.compile(r"(?<!\.)[.!?]\s+$")
_NO_SOUND = re.compile("[\u02c8\u02cc\\s]")  # Marks of stress, and spaces.
_MARKS = ' ,.!?:;-\u2013\u2014\u2026"\u201c\u201d'


class WakeWord:
    def __init__(self, phrase: str) -> None:
        words = WORD.findall(phrase)
        self._length = len(words)
        self._letters, self._sound = "".join(words).casefold(), "".join(map(_sound_of, words))

    def after(self, text: str) -> str | None:
        """What follows its first mention, even in the middle of a sentence."""
        words = list(WORD.finditer(text))
        return next((text[end:] for first in range(len(words)) if (end := self._end_from(words, first))), None)

    def requests_in(self, text: str) -> list[str]:
        """What follows each wake word that begins a sentence. It is empty where nothing does."""
        words = list(WORD.finditer(text))
        found = [
            (word.start(), end)
            for first, word in enumerate(words)
            if (not first or _SENTENCE_BREAK.search(text[: word.start()])) and (end := self._end_from(words, first))
        ]
        stops = [start for start, _ in found[1:]] + [len(text)]
        return [text[end:stop].lstrip(_MARKS).rstrip(' "\u201d') for (_, end), stop in zip(found, stops, strict=False)]

    def _end_from(self, words: list[re.Match[str]], first: int) -> int | None:
        """Whisper may split or join its words, but it must end where a word does."""
        letters = sound = ""
        for word in words[first : first + self._length + 2]:
            letters, sound = letters + word[0].casefold(), sound + _sound_of(word[0])
            if letters == self._letters or (sound and sound == self._sound):
                return word.end()
        return None


def _sound_of(word: str) -> str:
    return _NO_SOUND.sub("", "".join(sound for sentence in _pronouncer().phonemize(word.lower()) for sound in sentence))


@cache
def _pronouncer() -> Any:
    """A voice with no model. eSpeak has one state for the process, and Piper's voices take turns with it."""
    piper = library("piper")
    configuration = piper.PiperConfig(
        num_symbols=0,
        num_speakers=0,
        sample_rate=0,
        espeak_voice="en-us",
        phoneme_id_map={},
        phoneme_type=piper.PhonemeType.ESPEAK,
    )
    return piper.PiperVoice(None, configuration)
