"""The line to the server, and what happens when the server fails."""

import logging
import math
import re
import threading
import time
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import cv2
import numpy as np

from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.core.settings import EndpointSettings
from egocue.models.endpoint import EndpointChat, RefusedError, Schema, TooSlowError
from egocue.models.remote.background import in_background
from egocue.models.remote.breaker import Breaker
from egocue.models.remote.prompts import TRIAL

log = logging.getLogger(__name__)

WATCHING_SECONDS = 15.0
"""The longest that a caption, or the cues for something just said, may keep the wearer waiting."""
FRAME_SIDE = 768
BLIND_SECONDS = 600.0
"""How long a server that has refused a frame is shown no other."""
QUIET_SECONDS = 3600.0
"""A failure is news only after this long without one."""

_THOUGHTS = re.compile(r"\A<think>.*?(?:</think>|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Question:
    prompt: str
    max_tokens: int
    frame: Image | None = None
    schema: Schema | None = None


TRIAL_QUESTION = Question(TRIAL, 16)


class Line(Protocol):
    @property
    def takes_frames(self) -> bool: ...

    def ask(self, question: Question, seconds: float = math.inf, spent: float = 0.0) -> str | None:
        """None means that the local models must do. Of the `seconds`, some may be `spent` on other questions."""

    def close(self) -> None: ...


class StrictLine:
    """For measurements, which must not depend on how busy the server was: it waits, and a failure is an error."""

    takes_frames = True

    def __init__(self, settings: EndpointSettings) -> None:
        self._chat = EndpointChat(settings)

    def ask(self, question: Question, seconds: float = math.inf, spent: float = 0.0) -> str:
        return _answer(self._chat, question, math.inf)

    def close(self) -> None:
        self._chat.close()


class ForgivingLine:
    """For the wearer, who is better served by the local models than by an error or a wait. Threads may share it."""

    def __init__(self, settings: EndpointSettings) -> None:
        self._chat, self._name = EndpointChat(settings), settings.address
        self._breaker = Breaker(self._works)
        self._blind_until = -math.inf
        self._last_failures: dict[str, float] = {}
        self._lock = threading.Lock()

    @property
    def takes_frames(self) -> bool:
        return time.monotonic() >= self._blind_until

    def ask(self, question: Question, seconds: float = math.inf, spent: float = 0.0) -> str | None:
        if self._breaker.is_tripped or spent >= seconds or not (question.frame is None or self.takes_frames):
            return None
        try:
            return self._unless_refused(question, time.monotonic() + seconds - spent)
        except ModelError as error:
            is_excused = spent and isinstance(error, TooSlowError)  # It had only what was left of a wait.
            if not (is_excused or self._breaker.is_tripped):
                self._breaker.trip()
                self._warn(error, "Using the local models until it answers again.")
            return None

    def close(self) -> None:
        self._breaker.stop()
        self._chat.close()

    def _unless_refused(self, question: Question, deadline: float) -> str | None:
        try:
            answer = self._answer_by(deadline, question)
        except RefusedError as refusal:
            # Servers word their refusals freely, so a plain question shows whether this one refuses everything.
            self._answer_by(deadline, TRIAL_QUESTION)
            if question.frame is None:
                self._warn(refusal, "Using the local models for what it refuses.")
            else:
                self._blind_until = time.monotonic() + BLIND_SECONDS
                self._warn(refusal, "It seems to take no images, so frames are left to the local models.")
            return None
        self._breaker.note_success()
        return answer

    def _answer_by(self, deadline: float, question: Question) -> str:
        """A socket's timeouts do not cover looking up a name, and start again with each byte."""
        answer = in_background(partial(_answer, self._chat, question, deadline))
        try:
            return answer.result(None if deadline == math.inf else deadline - time.monotonic())
        except TimeoutError:
            raise TooSlowError(f"{self._name}: no answer from the server in time") from None

    def _works(self) -> bool:
        try:
            self._answer_by(time.monotonic() + WATCHING_SECONDS, TRIAL_QUESTION)
        except ModelError:
            return False
        return True

    def _warn(self, error: ModelError, outcome: str) -> None:
        with self._lock:
            now = time.monotonic()
            if now - self._last_failures.get(outcome, -math.inf) > QUIET_SECONDS:
                log.warning("%s. %s", error, outcome)
            self._last_failures[outcome] = now


def _answer(chat: EndpointChat, question: Question, deadline: float) -> str:
    frames = [] if question.frame is None else [_shrunk(question.frame)]
    reply = chat.reply(question.prompt, question.max_tokens, frames, schema=question.schema, deadline=deadline)
    return _THOUGHTS.sub("", reply.text).strip()


def _shrunk(frame: Image) -> Image:
    """Servers spend tokens, and so time, by the pixel."""
    height, width = frame.shape[:2]
    if (scale := FRAME_SIDE / max(height, width)) >= 1:
        return frame
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), np.uint8)
