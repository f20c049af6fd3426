"""The live loop: frames and events come in on any thread, and one thread decides on them."""

import atexit
import logging
import math
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

from egocue.core.controls import Controls
from egocue.core.decisions import Decision, Hint
from egocue.core.errors import EgocueError, InputError
from egocue.core.events import Busy, Event, Observation, Receipt, Report, Scene, Tick, Utterance
from egocue.core.journal import JournalRecord
from egocue.core.memories import Entry
from egocue.core.text_files import clean_text
from egocue.core.times import to_utc
from egocue.perception.pictures import Picture, check_picture
from egocue.runtime.drivers import NEWS_SECONDS
from egocue.runtime.live.outbox import Courier, Mailbox
from egocue.runtime.live.pace import Pace, Status
from egocue.runtime.live.timeline import Timeline
from egocue.runtime.troubles import Backlog
from egocue.store.failures import NoRoomError

if TYPE_CHECKING:
    from egocue.runtime.assistant import Assistant

log = logging.getLogger(__name__)

WAITING_EVENTS = 1000
SETTING_SECONDS = 3600.0
"""A clock that jumps this early in a run was wrong until then. A later jump may be a pause, and changes no record."""


@dataclass(frozen=True, slots=True)
class _Shot:
    picture: Picture
    t: float
    arrived: float


class Live:
    """Made by `Assistant.live`. Any thread may call it, and only `wait` and `close` block."""

    def __init__(
        self,
        assistant: "Assistant",
        start: datetime | None,
        on_hint: Callable[[Hint], object] | None,
        speak: Callable[[Hint], object] | None,
        on_decision: Callable[[Decision], object] | None,
        *,
        for_video: bool,
    ) -> None:
        self._assistant, self._on_decision = assistant, on_decision or (lambda decision: None)
        assistant.prepare(start or datetime.now(UTC), for_video=for_video)
        self._watcher = assistant.watcher(apart=True) if for_video else None
        self._pace = Pace(assistant.settings.perception.live_frames_per_second)
        self.timeline = Timeline(start, assistant.last_written)
        if self.timeline.is_guessed:
            log.warning("The clock has not been set. Until it is, time runs on from when the store was last written.")
        self._mailbox = Mailbox()
        self._actions = Courier("actions", lambda hint: assistant.actions[hint.action].run(hint), self._acted)
        self._listeners = [
            *([Courier("speech", speak, lambda hint, done: self._post(Receipt(hint.id, done)))] if speak else []),
            *([Courier("hints", on_hint, lambda hint, done: None)] if on_hint else []),
        ]
        self._changed = threading.Condition()
        self._events = deque[tuple[Event, Future[Decision] | None]]()
        self.is_answering = False
        """It holds during a step whose hint goes back to whoever submitted the narration."""
        self.controls, self.revision, self.trouble = Controls(), assistant.revision, ""
        """As the loop last saw them, and why a step failed, until one has written again."""
        self._follow_store()
        self._shot: _Shot | None = None
        self._is_working = self._is_closing = self._has_slowed = False
        self._next_tick, self._backlog = 1.0, Backlog(assistant.troubles)
        self._last_hint: Hint | None = None
        self._dated: tuple[list[str], list[str]] = [], []
        self._fault: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name="egocue-deciding", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __aiter__(self) -> AsyncIterator[Hint]:
        return self._hints()

    @property
    def status(self) -> Status:
        return Status(self._pace.rate(time.monotonic()), self._pace.lag, self._last_hint)

    @property
    def is_paused(self) -> bool:
        return self.controls.paused

    def push(self, frame: NDArray[Any] | bytes, timestamp: float | datetime | None = None) -> None:
        """An RGB array, or JPEG bytes. The timestamp is a date, or seconds on any clock. The newest frame wins."""
        self.check()
        self.offer(check_picture(frame), timestamp)

    def offer(self, picture: Picture, timestamp: float | datetime | None = None) -> None:
        """A picture is made only if it is looked at."""
        if isinstance(timestamp, datetime):
            timestamp = to_utc(timestamp, self._assistant.zone)
        with self._changed:
            t = self.timeline.stamp(timestamp)
            if self._watcher and not self.is_paused and self._watcher.sampler.wants(t):
                self._shot = _Shot(picture, t, time.monotonic())
                self._changed.notify_all()

    def send(self, event: Event) -> None:
        """Any event that `Assistant.step` takes, such as a `Receipt`. They are taken in order, and none is dropped."""
        self._post(self._checked(event))

    def submit(self, event: Event) -> Future[Decision]:
        """As `send`, for a caller that wants the decision or the error."""
        decided = Future[Decision]()
        decided.set_running_or_notify_cancel()
        with self._changed:
            self._post(self._checked(event), decided)
        return decided

    def hear(self, words: str) -> None:
        """Call it on the thread that heard them, where loading the readers holds up no hint."""
        self._assistant.prepare_to_hear()
        if not self._assistant.controls.paused:
            self.send(Utterance(words))

    def _checked(self, event: Event) -> Event:
        self.check()
        if not isinstance(event, Observation | Utterance | Report | JournalRecord | Busy | Tick | Receipt):
            raise TypeError(
                f"send takes an Observation, Utterance, Report, JournalRecord, Busy, Tick or Receipt, not {event!r}"
            )
        if isinstance(event, JournalRecord):
            event = event.cleaned("The record")
        if isinstance(event, Utterance | Report):
            clean_text(event.text, "The text")
        if len(self._events) >= WAITING_EVENTS:
            raise InputError(f"{WAITING_EVENTS:,} events are waiting to be decided on; this one was not taken.")
        return event

    def wait(self) -> None:
        """Until all that came so far has been decided on and delivered. Captions are not waited for."""
        if _in_callback():
            raise EgocueError("A callback cannot wait for itself; call wait() from your own thread.")
        for _ in ("decisions", "receipts"):
            with self._changed:
                self._changed.wait_for(lambda: self._is_closing or not (self._has_work() or self._is_working))
            for courier in (*self._listeners, self._actions):
                courier.wait()
        self.check()

    def check(self) -> None:
        """Raises what stopped the loop, if it has stopped."""
        if self._is_closing:
            raise self._fault or EgocueError("This live session has been closed.")

    def close(self) -> None:
        """Events that are waiting are still taken, and hints that are under way are still delivered."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        atexit.unregister(self.close)
        if not _in_callback():
            self._thread.join()

    async def _hints(self) -> AsyncIterator[Hint]:
        async for hint in self._mailbox.hints():
            yield hint
        if self._fault:
            raise self._fault

    def _post(self, event: Event, decided: Future[Decision] | None = None) -> None:
        with self._changed:
            self._events.append((event, decided))
            self._changed.notify_all()

    def _acted(self, hint: Hint, delivered: bool) -> None:
        self._post(Receipt(hint.id, delivered))
        done = replace(hint, status="delivered" if delivered else "failed")
        self._on_decision(Decision(hint.time, f"the action {hint.action} was run", done))

    def _has_work(self) -> bool:
        return bool(self._events or self._shot)

    def _run(self) -> None:
        try:
            while self._turn():
                pass
            for scene in self._watcher.captions.close() if self._watcher else ():
                self._step(scene)
            self._backlog.close()
        except BaseException as error:
            log.error("Watching has stopped: %s: %s", type(error).__name__, error)
            self._fault = error
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        if self._watcher and self._fault:
            self._watcher.captions.close()
        for courier in (*self._listeners, self._actions):
            courier.close()
        for event, decided in tuple(self._events):
            if isinstance(event, Receipt):
                with suppress(EgocueError):
                    self._assistant.step(event, self.timeline.time_of(self.timeline.t()))
            if decided:
                decided.set_exception(EgocueError("This live session has been closed."))
        self._assistant.beacon.put_out()
        self._mailbox.close()

    def _turn(self) -> bool:
        """False once it is closed."""
        with self._changed:
            self._is_working = False
            self._changed.notify_all()
            until_tick = min(NEWS_SECONDS, self._next_tick - self.timeline.t())
            self._changed.wait_for(lambda: self._has_work() or self._is_closing, until_tick)
            self._is_working, is_open = True, not self._is_closing
            waiting = len(self._events)
        self._follow_clock()
        self._follow_store()
        self._backlog.retry()
        for _ in range(waiting):
            event, decided = self._events.popleft()
            if decided:
                self._answer(event, decided)
            else:
                self._step(event)
            if isinstance(event, Utterance):  # What the words made due need not wait for the next second.
                self._next_tick = 0.0
        if is_open:
            self._look()
        if is_open and (t := self.timeline.t()) >= self._next_tick:
            self._next_tick = math.floor(t) + 1
            self._step(Tick())
            if self._watcher:
                self._assistant.beacon.light()
        return is_open

    def _follow_store(self) -> None:
        with suppress(EgocueError):  # The next step tells of it.
            controls, revision = self._assistant.controls, self._assistant.revision
            if revision.by_others != self.revision.by_others:  # A request that is due need not wait for the second.
                self._next_tick = 0.0
            if controls.paused != self.is_paused:
                log.info("Capture is paused." if controls.paused else "Capture is resumed.")
                self._shot = None
            self.controls, self.revision = controls, revision

    def _answer(self, event: Event, decided: Future[Decision]) -> None:
        self.is_answering = isinstance(event, Observation)
        try:
            decided.set_result(self._decide(event, self.timeline.t()))
        except BaseException as error:
            decided.set_exception(error)
            if not isinstance(error, EgocueError):
                raise
        finally:
            self.is_answering = False

    def _look(self) -> None:
        if not (watcher := self._watcher):
            return
        with self._changed:
            shot, self._shot = self._shot, None
        if shot and watcher.sampler.wants(shot.t):
            began, watcher.sampler.rate = time.monotonic(), self._pace.affordable
            for event in watcher.see(shot.picture(), shot.t, self.timeline.time_of(shot.t)):
                self._step(event, shot.t)
                if isinstance(event, Observation):
                    self._pace.record(shot.arrived, began, time.monotonic())
            self._note_slowness(watcher.sampler.rate)
        for scene in watcher.captions.finished():
            self._step(scene)

    def _note_slowness(self, rate: float) -> None:
        if rate < 0.8 * self._assistant.settings.perception.live_frames_per_second and not self._has_slowed:
            log.info("This machine is busy or slow, so the rate is lowered to %.1f frames a second.", rate)
            self._has_slowed = True

    def _step(self, event: Event, t: float | None = None) -> None:
        """A fault that may pass, such as a full disk, is told once and does not end the day."""
        at = self.timeline.t() if t is None else t
        try:
            self._decide(event, at)
        except EgocueError as error:
            self._assistant.troubles.warn(error)
            self.trouble = str(error)
            if isinstance(error, NoRoomError) and isinstance(event, Utterance | Report | JournalRecord | Receipt):
                self._backlog.keep(lambda: self._decide(event, at))
        else:
            self.trouble = "" if isinstance(event, Scene | Receipt) else self.trouble  # These write.

    def _decide(self, event: Event, t: float) -> Decision:
        if isinstance(event, Scene):
            event = replace(event, seen_at=self.timeline.time_of(event.t))
        decision = self._assistant.step(event, self.timeline.time_of(t), round(t, 3))
        if t < SETTING_SECONDS:
            self._dated[0].extend([Entry.create(event.seen_at, event.text).id] if isinstance(event, Scene) else [])
            self._dated[1].extend([decision.hint.id] if decision.hint else [])
        self.hand_on(decision)
        return decision

    def hand_on(self, decision: Decision) -> None:
        self._on_decision(decision)
        if hint := decision.hint:
            self._last_hint = hint
            if hint.is_spoken:
                self._mailbox.put(hint)
            for courier in self._listeners if hint.is_spoken else [self._actions]:
                courier.carry(hint)

    def _follow_clock(self) -> None:
        with self._changed:
            by = self.timeline.jump()
        if by:
            log.info(
                "The clock has been set %s by %s.", "forward" if by.days >= 0 else "back", str(abs(by)).split(".")[0]
            )
            if self.timeline.t() < SETTING_SECONDS:
                with suppress(EgocueError):
                    self._assistant.redate(*self._dated, by)


def _in_callback() -> bool:
    return threading.current_thread().name.startswith("egocue-")
