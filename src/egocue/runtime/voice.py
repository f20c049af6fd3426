"""Listens for requests and speaks hints. It needs the `voice` extra."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue
from typing import TypeVar

import av

from egocue.core.errors import EgocueError
from egocue.core.settings import Settings
from egocue.models.speech.detector import Speech, SpeechDetector
from egocue.models.speech.files import copy_models, exported_folder
from egocue.models.speech.recogniser import shared_recogniser
from egocue.models.speech.speaker import shared_speaker
from egocue.perception.audio import Loudspeaker, Microphone, Resampler, audio_track
from egocue.perception.hearing import Hearing, OwnVoice

log = logging.getLogger(__name__)

_Item = TypeVar("_Item")

_WAITING_FRAMES = 4000
_WAITING_SPEECH = 16
_POLL_SECONDS = 0.1
_TAIL_SECONDS = 0.3  # For the room's echo, and the microphone's buffer.
_GAP_SECONDS = 0.1
_MICROPHONE_STALL_SECONDS = 0.5
_CLOSING_SECONDS = 10.0


class Voice:
    """Sound passes through two threads, one to detect speech and one to transcribe it, so neither holds up the next."""

    def __init__(self, settings: Settings, *, listens: bool, speaks: bool) -> None:
        self._settings = settings
        self._own_voice = OwnVoice()
        self._loudspeaker = Loudspeaker(settings.voice.loudspeaker) if speaks else None
        self._speaker = shared_speaker(settings) if speaks else None
        self._hearing = _hearing(settings, self._own_voice) if listens else None
        self._frames: Queue[tuple[av.AudioFrame, bool]] = Queue(_WAITING_FRAMES)
        self._speech: Queue[Speech] = Queue(_WAITING_SPEECH)
        self._threads: list[threading.Thread] = []
        self._closed, self._not_listening = threading.Event(), threading.Event()
        self._microphone: Microphone | None = None
        self._speaking = threading.Lock()
        self._deaf_seconds = _TAIL_SECONDS
        self._takes_feed = self._has_lost_sound = self._is_behind = self._has_told_how_to_answer = False

    def start(self, on_words: Callable[[str], None], *, microphone: bool, paused: bool = False) -> None:
        """Calls `on_words`, on another thread, with what followed the wake word."""
        if not self._hearing or self._threads:
            raise EgocueError("This voice was not made to listen, or is listening already.")
        self._microphone = Microphone(self._settings.voice.microphone) if microphone else None
        self._deaf_seconds += 0.0 if microphone else self._settings.voice.stream_delay_seconds
        self._takes_feed = not microphone
        stall = _MICROPHONE_STALL_SECONDS if microphone else self._settings.perception.stall_seconds
        self._spawn(self._detect, SpeechDetector(), stall)
        self._spawn(self._transcribe, self._hearing, on_words)
        self._not_listening.set()
        self.pause(paused)

    def pause(self, is_paused: bool) -> None:
        """A pause closes the microphone, and nothing more is heard from a source's sound."""
        if is_paused:
            self._not_listening.set()
        elif self._not_listening.is_set() and not self._closed.is_set():
            self._not_listening = threading.Event()
            if self._microphone:
                self._spawn(self._microphone.record, self._take, self._not_listening)

    def feed(self, frame: av.AudioFrame) -> None:
        """Takes a frame of a live source's audio track, unless it listens to a microphone. Never blocks."""
        if self._takes_feed and not self._not_listening.is_set():
            self._take(frame)

    def say(self, text: str, *, expects_answer: bool = False) -> None:
        """Returns when playback has ended.

        An answer needs the wake word as a request does, or a radio's "yes" could approve an action. The first
        question is followed by a word on that.
        """
        with self._speaking:
            if expects_answer and self._threads and not self._has_told_how_to_answer:
                self._play(f"{text} Say {self._settings.voice.wake_word} before your answer.")
                self._has_told_how_to_answer = True
            else:
                self._play(text)

    def close(self) -> None:
        """Stops listening, and cuts off what is being said."""
        self._closed.set()
        self._not_listening.set()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(_CLOSING_SECONDS)

    def _take(self, frame: av.AudioFrame) -> None:
        # To skip a frame after lost ones marks the gap, so that the speech on either side is not joined.
        is_skipped = self._has_lost_sound or self._own_voice.spoke_within(self._deaf_seconds)
        try:
            self._frames.put_nowait((frame, is_skipped))
            self._has_lost_sound = False
        except Full:
            self._has_lost_sound = True
            self._warn_of_backlog()

    def _play(self, text: str) -> None:
        if not self._speaker or not self._loudspeaker or self._closed.is_set():
            raise EgocueError("This voice was not made to speak, or has been closed.")
        samples = self._speaker.synthesise(text)
        with self._own_voice.saying(text):
            self._loudspeaker.play(samples, self._speaker.rate, self._closed)

    def _spawn(self, work: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(target=work, args=arguments, name=f"voice {work.__name__}", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _detect(self, detector: SpeechDetector, stall: float) -> None:
        resample = Resampler()
        for item in self._taken_from(self._frames, patience=stall):
            if item is None:
                ended = detector.skip(stall)
            else:
                frame, is_skipped = item
                ended = []
                with suppress(av.FFmpegError, ValueError, ZeroDivisionError):  # A damaged frame.
                    seconds = frame.samples / frame.sample_rate
                    ended = detector.skip(seconds) if is_skipped else detector.add(resample(frame))
            for speech in ended:
                if self._speech.full():
                    self._warn_of_backlog()
                    with suppress(Empty):
                        self._speech.get_nowait()
                self._speech.put_nowait(speech)

    def _transcribe(self, hearing: Hearing, on_words: Callable[[str], None]) -> None:
        for speech in self._taken_from(self._speech, patience=1.0):
            if speech is None:
                self._is_behind = False
                continue
            try:
                for words in hearing.requests_in(speech):
                    if not self._not_listening.is_set():
                        on_words(words)
            except Exception as error:  # Whatever one request raises, the next must still be heard.
                log.warning("Something that was said could not be taken (%s: %s)", type(error).__name__, error)

    def _taken_from(self, queue: Queue[_Item], patience: float) -> Iterator[_Item | None]:
        """Its items until the voice is closed, and None for each `patience` seconds that bring none."""
        waited = 0.0
        while not self._closed.is_set():
            try:
                item = queue.get(timeout=_POLL_SECONDS)
            except Empty:
                item, waited = None, waited + _POLL_SECONDS
            if item is not None or waited >= patience:
                waited = 0.0
                yield item

    def _warn_of_backlog(self) -> None:
        if not self._is_behind:
            log.warning("Listening cannot keep up, so some speech is being missed. A smaller recogniser is faster.")
        self._is_behind = True


def words_in(path: Path, settings: Settings) -> Iterator[tuple[float, str]]:
    """What was said to egocue in a video file, each with the second at which it ended."""
    hearing = _hearing(settings, OwnVoice())
    for speech in _speech_in(path):
        for words in hearing.requests_in(speech):
            yield round(max(0.0, speech.end), 3), words


def fetch_voice_models(settings: Settings, into: Path | None = None) -> str:
    """Readies the models, copies them to `into`/voice if that is given, and names them."""
    shared_recogniser(settings)
    shared_speaker(settings)
    if into:
        copy_models(settings, into)
    return str(exported_folder(settings) or f"{settings.voice.recogniser} and {settings.voice.speaker}")


def _hearing(settings: Settings, own_voice: OwnVoice) -> Hearing:
    return Hearing(shared_recogniser(settings).transcribe, settings.voice.wake_word, own_voice)


def _speech_in(path: Path) -> Iterator[Speech]:
    detector = SpeechDetector()
    for index, (t, samples) in enumerate(audio_track(path)):
        if not index or t - detector.clock > _GAP_SECONDS:
            yield from detector.skip(t - detector.clock)
        yield from detector.add(samples)
    yield from detector.finish()
