"""What a server keeps running: the live loop with its senses, the listeners, and a desk for all other requests."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from egocue.core import limits
from egocue.core.decisions import Decision
from egocue.core.errors import EgocueError, InputError, PausedError
from egocue.core.events import Event, Tick
from egocue.core.progress import Progress
from egocue.core.settings import Settings
from egocue.models.sessions import yield_the_cores
from egocue.perception.pictures import Picture
from egocue.runtime.assistant import Assistant
from egocue.runtime.live.outbox import Mailbox
from egocue.runtime.live.senses import Senses

if TYPE_CHECKING:
    from egocue.runtime.voice import Voice

log = logging.getLogger(__name__)

T = TypeVar("T")

WAITING_REQUESTS = 128
VIEW_SECONDS = 5.0
"""A picture that is older is no longer the live view."""
_FOLLOW_SECONDS = 0.1


class OverloadError(EgocueError):
    """Too much is under way to take more."""


@dataclass(frozen=True, slots=True)
class Equipment:
    source: str | None = None
    video: bool = True
    microphone: bool = False
    aloud: bool = False


class Station:
    """The desk has an assistant and a thread of its own, so that no search or export holds up a hint."""

    def __init__(self, home: Path, settings: Settings, equipment: Equipment, progress: Progress) -> None:
        if equipment.source is not None and not equipment.video:
            raise InputError("--no-video goes with no source.")
        self.settings, self.zone, self.equipment = settings, settings.zone, equipment
        self.is_closing = threading.Event()
        self._listeners: set[Mailbox] = set()
        self._view: tuple[Picture, float] | None = None
        self._waiting, self._slow_turn = 0, asyncio.Lock()
        with ExitStack() as stack:
            voice = self._voice(stack)
            self.senses = Senses(equipment.source, self._see, voice, False, settings.perception.stall_seconds)
            self.watcher = stack.enter_context(Assistant(home, settings=settings, progress=progress))
            self.desk = stack.enter_context(Assistant(home, settings=settings))
            self._worker = stack.enter_context(ThreadPoolExecutor(1, "egocue-desk", yield_the_cores))
            if equipment.video:
                self.watcher.memory.models.image_encoder.keep_tokenizer()
            self.watcher.speak_only_while(lambda: False)
            speak = (lambda hint: voice.say(hint.text, expects_answer=hint.is_question)) if voice else None
            self.live = stack.enter_context(
                self.watcher.live(
                    speak=speak if equipment.aloud else None, on_decision=self._broadcast, for_video=equipment.video
                )
            )
            self.watcher.speak_only_while(lambda: bool(self._listeners or equipment.aloud or self.live.is_answering))
            if voice:
                stack.callback(voice.close)  # Before the loop, which would wait for a sentence to end.
                if equipment.microphone:
                    voice.start(self.live.hear, microphone=True, paused=self.live.is_paused)
            stack.callback(self.senses.close)
            follower = threading.Thread(target=self._follow_pause, name="egocue-senses", daemon=True)
            follower.start()
            stack.callback(follower.join)
            stack.callback(self.is_closing.set)
            self._worker.submit(self._warm_up)
            self.close = stack.pop_all().close

    async def at_desk(self, work: Callable[[Assistant], T], *, quick: bool = False) -> T:
        """Quick work, which runs no model, waits for one slow request at most."""
        if self._waiting >= WAITING_REQUESTS:
            raise OverloadError(f"{WAITING_REQUESTS} requests are waiting already; try again shortly.")
        self._waiting += 1
        try:
            async with nullcontext() if quick else self._slow_turn:
                return await asyncio.wrap_future(self._worker.submit(work, self.desk))
        finally:
            self._waiting -= 1

    async def decide(self, event: Event) -> Decision:
        return await asyncio.wrap_future(self.live.submit(event))

    async def catch_up(self) -> None:
        """Returns once the loop has seen what was just stored."""
        await self.decide(Tick())

    async def refuse_if_paused(self) -> None:
        if (await asyncio.to_thread(lambda: self.watcher.controls)).paused:
            raise PausedError("Capture is paused, so this was not taken.")

    def show(self, picture: Picture) -> None:
        """A frame from a client."""
        self.live.check()
        self._see(picture)

    @property
    def view(self) -> Picture | None:
        """It is kept in memory only."""
        view = self._view
        return view[0] if view and not self.live.is_paused and time.monotonic() - view[1] < VIEW_SECONDS else None

    def check_room_to_listen(self) -> None:
        if len(self._listeners) >= limits.LISTENERS:
            raise OverloadError(f"{limits.LISTENERS} clients are listening already.")

    @contextmanager
    def listening(self) -> Iterator[Mailbox]:
        self._listeners.add(mailbox := Mailbox())
        try:
            yield mailbox
        finally:
            self._listeners.discard(mailbox)

    def _voice(self, stack: ExitStack) -> "Voice | None":
        if not (self.equipment.microphone or self.equipment.aloud):
            return None
        from egocue.runtime.voice import Voice

        voice = Voice(self.settings, listens=self.equipment.microphone, speaks=self.equipment.aloud)
        return stack.enter_context(closing(voice))

    def _warm_up(self) -> None:
        """Or the first request would wait for the models. It is also the one to be told if they fail."""
        with suppress(EgocueError):
            self.desk.prepare_to_hear()
            self.desk.recall("anything", 1)

    def _see(self, picture: Picture) -> None:
        self._view = picture, time.monotonic()
        self.live.offer(picture)

    def _broadcast(self, decision: Decision) -> None:
        if (hint := decision.hint) and hint.is_spoken:
            for mailbox in tuple(self._listeners):
                mailbox.put(hint)

    def _follow_pause(self) -> None:
        told = None
        while not self.is_closing.wait(_FOLLOW_SECONDS):
            self.senses.follow(self.live.is_paused)
            self._view = self._view if self.view else None
            if (fault := self.senses.fault) is not told and fault:
                log.warning("%s. Pause and resume to try it again.", str(fault).rstrip("."))
            told = fault
