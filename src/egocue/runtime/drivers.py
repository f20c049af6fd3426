"""Plays a file as timed events. Only drivers read a clock or deliver; every decision is `Assistant.step`'s."""

import logging
import math
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from types import MappingProxyType

from egocue.core.actions import Action
from egocue.core.decisions import Decision, Hint
from egocue.core.errors import InputError
from egocue.core.events import Busy, Event, Observation, Receipt, Tick, Utterance
from egocue.core.progress import Progress
from egocue.models.language import warn_if_foreign
from egocue.perception.narrations import is_narration, read_narration
from egocue.perception.scenes import SceneWatcher
from egocue.perception.video import Frame, VideoFile

log = logging.getLogger(__name__)

Step = Callable[[Event, datetime, float], Decision]


@dataclass(frozen=True, slots=True)
class Moment:
    """Something that a source offers at second `t`. To perceive it takes time, and after `gone_at` it is too late."""

    t: float
    perceive: Callable[[], Iterable[Event]] | None = None
    gone_at: float = math.inf


@dataclass(frozen=True, slots=True)
class Turn:
    """An event and its decision, which was ready at second `t`. A moment that was dropped has neither."""

    t: float
    event: Event | None = None
    decision: Decision | None = None
    thinking: float = 0.0
    """The seconds that it took to perceive and decide."""


def source_moments(
    source: str | Path, start: datetime, watcher: Callable[[], SceneWatcher], progress: Progress
) -> Iterator[Moment]:
    path = Path(source)
    if not path.exists() and re.fullmatch(r"\d+|-|[a-zA-Z][\w+.-]+://.*", str(source), re.DOTALL):
        # The source is not repeated: a URL may hold a password.
        raise InputError("Cameras and streams are not supported; give a video file or a narration file.")
    return _narrated(path, progress) if is_narration(path) else _filmed(path, start, watcher, progress)


def with_ticks(moments: Iterator[Moment], duration: float | None) -> Iterator[Moment]:
    """Adds a tick for each second. A `duration` cuts the source short, or lets the clock run on after it."""
    second = 0
    for moment in moments:
        if duration is not None and moment.t > duration:
            break
        while second <= moment.t:
            yield _of(second, Tick())
            second += 1
        if moment.perceive:
            yield moment
    if duration is not None:
        yield from (_of(t, Tick()) for t in range(second, math.floor(duration) + 1))


def wall_clock(duration: float | None) -> Iterator[Moment]:
    """A tick each second. It follows the time of day, which unlike a monotonic clock runs on while a laptop sleeps."""
    began = time.time()
    while (t := max(0, math.floor(time.time() - began))) <= (math.inf if duration is None else duration):
        yield _of(t, Tick())
        time.sleep(1 - (time.time() - began) % 1)


def at_source_pace(moments: Iterator[Moment]) -> Iterator[Moment]:
    began = None
    for moment in moments:
        began = began or time.monotonic()
        time.sleep(max(0.0, began + moment.t - time.monotonic()))
        yield moment


def drive(
    step: Step,
    moments: Iterator[Moment],
    start: datetime,
    speak: Callable[[Hint], object],
    actions: Mapping[str, Action] = MappingProxyType({}),
    *,
    streaming: bool = False,
    timer: Callable[[], float] = time.perf_counter,
) -> Iterator[Turn]:
    """A hint is delivered once `speak` returns. If that raises, the hint is not spent; nor is it if its action fails.

    The source's clock waits for each decision, unless `streaming`: then it runs on by the time that thinking took.
    """
    clock = 0.0
    for moment in moments:
        if clock > moment.gone_at:
            yield Turn(moment.t)
            continue
        clock, began = max(clock, moment.t), timer()
        for event in moment.perceive() if moment.perceive else ():
            now = start + timedelta(seconds=clock)
            decision = step(event, now, clock)
            thinking = timer() - began
            clock += thinking if streaming else 0.0
            if hint := decision.hint:
                delivered = False
                try:
                    delivered = _deliver(hint, speak, actions)
                finally:
                    with suppress(InputError):  # Another process has forgotten the hint meanwhile.
                        step(Receipt(hint.id, delivered), start + timedelta(seconds=clock), clock)
                if not hint.is_spoken:
                    decision = replace(decision, hint=replace(hint, status="delivered" if delivered else "failed"))
            yield Turn(clock, event, decision, thinking)
            began = timer()


def _deliver(hint: Hint, speak: Callable[[Hint], object], actions: Mapping[str, Action]) -> bool:
    if hint.is_spoken:
        speak(hint)
        return True
    try:
        actions[hint.action].run(hint)
    except Exception as error:  # It is the user's code, and may raise anything.
        log.warning("The action %r failed, so its reminder stays pending: %s", hint.action, error)
        return False
    return True


def _of(t: float, event: Event, gone_at: float = math.inf) -> Moment:
    return Moment(float(t), lambda: [event], gone_at)


def _narrated(path: Path, progress: Progress) -> Iterator[Moment]:
    """An action can be seen until a later one begins. What the wearer says waits to be heard."""
    lines = read_narration(path)
    warn_if_foreign((f"{path}, at {t:g} s", event.text) for t, event in lines if not isinstance(event, Busy))
    starts = sorted({t for t, event in lines if isinstance(event, Observation)})
    following = dict(zip(starts, [*starts[1:], math.inf], strict=False))
    for done, (t, event) in enumerate(lines, 1):
        yield _of(t, event, following[t] if isinstance(event, Observation) else math.inf)
        if isinstance(event, Utterance):
            # The reply goes first. What the words made due need not wait for the next second, which may never come.
            yield _of(t, Tick())
        progress("Watching", done, len(lines))


def _filmed(
    path: Path, start: datetime, make_watcher: Callable[[], SceneWatcher], progress: Progress
) -> Iterator[Moment]:
    def see(frame: Frame) -> Iterable[Event]:
        return watcher.see(frame.image(), frame.t, start + timedelta(seconds=frame.t))

    with VideoFile(path) as video:
        watcher, seconds = make_watcher(), math.ceil(video.duration)
        for frame in video.frames():
            if watcher.wants(frame.t):
                yield Moment(frame.t, partial(see, frame), gone_at=frame.t)
                progress("Watching", int(frame.t), max(seconds, int(frame.t) + 1))
            else:
                yield Moment(frame.t)
        progress("Watching", seconds, seconds)
    if not watcher.looks["usable"]:
        log.warning("%s: nothing could be made out; the frames are %s", path, " or ".join(watcher.looks))
