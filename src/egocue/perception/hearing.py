"""Picks out, from all that is heard, what was said to egocue. The rest is neither kept nor logged."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher

from egocue.models.speech import Samples
from egocue.models.speech.detector import Speech
from egocue.models.speech.wake_word import WORD, WakeWord

log = logging.getLogger(__name__)

PAUSE_SECONDS = 4.0
"""How long after a lone wake word the request may begin."""

_ECHO_SECONDS = 30.0
_ECHO_SHARE = 0.75
_SHORT_ANSWER_WORDS = 2


class OwnVoice:
    """When egocue spoke, and what it said."""

    def __init__(self) -> None:
        self._ended = -math.inf
        self._said: deque[tuple[float, str]] = deque(maxlen=20)

    @contextmanager
    def saying(self, text: str) -> Iterator[None]:
        self._ended = math.inf
        try:
            yield
        finally:
            self._ended = time.monotonic()
            self._said.append((self._ended, text))

    def spoke_within(self, seconds: float) -> bool:
        return time.monotonic() - self._ended < seconds

    def lately_said(self) -> list[str]:
        return [text for ended, text in self._said.copy() if time.monotonic() - ended < _ECHO_SECONDS]


class Hearing:
    def __init__(self, transcribe: Callable[[Samples], str], wake_word: str, own_voice: OwnVoice | None = None) -> None:
        self._transcribe = transcribe
        self._wake_word = WakeWord(wake_word)
        self._own_voice = own_voice or OwnVoice()
        self._awake_until = -math.inf

    def requests_in(self, speech: Speech) -> list[str]:
        text = self._transcribe(speech.samples)
        if not WORD.search(text) or self._is_echo(text):
            return []
        requests = self._wake_word.requests_in(text) or ([text] if speech.start <= self._awake_until else [])
        self._awake_until = -math.inf
        if requests and speech.is_cut_off:
            # Half a request can mean something else: "cancel the call to Bob if...".
            log.warning("A request was cut off or ran on too long, and was not taken. Say it again.")
            requests.pop()
        elif requests and not requests[-1]:
            self._awake_until = speech.end + PAUSE_SECONDS
        return [request for request in requests if request]

    def _is_echo(self, text: str) -> bool:
        """The wearer may repeat egocue's words too, but after a wake word of their own, or as a short answer."""
        said = self._own_voice.lately_said()
        if (request := self._wake_word.after(text)) is not None:
            return any(_repeats(request, self._wake_word.after(own) or "") for own in said)
        is_short = len(WORD.findall(text)) <= _SHORT_ANSWER_WORDS
        return any(_repeats(text, own) and (not is_short or _repeats(own, text)) for own in said)


def _repeats(text: str, original: str) -> bool:
    words, originals = WORD.findall(text.casefold()), WORD.findall(original.casefold())
    shared = sum(block.size for block in SequenceMatcher(None, words, originals, False).get_matching_blocks())
    return bool(words) and shared >= _ECHO_SHARE * len(words)
