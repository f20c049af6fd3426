"""Listens for requests and speaks hints. It needs the `voice` extra."""

from collections.abc import Callable, Iterator
from pathlib import Path

import av

from egocue.core.settings import Settings


class Voice:
    def __init__(self, settings: Settings, *, listens: bool, speaks: bool) -> None:
        raise NotImplementedError

    def start(self, on_words: Callable[[str], None], *, microphone: bool) -> None:
        """Calls `on_words`, on another thread, with what followed the wake word."""

    def feed(self, frame: av.AudioFrame) -> None:
        """Takes a frame of a live source's audio track. Never blocks."""

    def say(self, text: str, *, expects_answer: bool = False) -> None:
        """Returns when playback has ended."""

    def close(self) -> None:
        """Stops listening, and cuts off what is being said."""


def words_in(path: Path, settings: Settings) -> Iterator[tuple[float, str]]:
    """What was said to egocue in a video file, each with the second at which it ended."""
    raise NotImplementedError


def fetch_voice_models(settings: Settings, into: Path | None = None) -> str:
    """Readies the models, copies them to `into`/voice if that is given, and names them."""
    raise NotImplementedError
