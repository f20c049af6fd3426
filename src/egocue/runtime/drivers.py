"""Plays a file as timed events. Only drivers read a clock or deliver; every decision is `Assistant.step`'s."""

import logging
import math
import re
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from egocue.core.decisions import Decision, Hint
from egocue.core.errors import InputError
from egocue.core.events import Event, Receipt, Tick
from egocue.core.progress import Progress
from egocue.models.language import warn_if_foreign
from egocue.perception.narrations import is_narration, read_narration
from egocue.perception.scenes import SceneWatcher
from egocue.perception.video import VideoFile

log = logging.getLogger(__name__)

Timed = tuple[float, Event]
Step = Callable[[Event, datetime, float], Decision]


def source_events(
    source: str | Path, start: datetime, watcher: Callable[[], SceneWatcher], progress: Progress
) -> Iterator[Timed]:
    path = Path(source)
    if not path.exists() and re.fullmatch(r"\d+|-|[a-zA-Z][\w+.-]+://.*", str(source), re.DOTALL):
        # The source is not repeated: a URL may hold a password.
        raise InputError("Cameras and streams are not supported; give a video file or a narration file.")
    return _narration_events(path, progress) if is_narration(path) else _video_events(path, start, watcher, progress)


def with_ticks(events: Iterator[Timed], duration: float | None) -> Iterator[Timed]:
    """Adds a tick for each second. A `duration` cuts the source short, or lets the clock run on after it."""
    second = 0
    for t, event in events:
        if duration is not None and t > duration:
            break
        while second <= t:
            yield second, Tick()
            second += 1
        if not isinstance(event, Tick):
            yield t, event
    if duration is not None:
        yield from ((t, Tick()) for t in range(second, math.floor(duration) + 1))


def at_source_pace(events: Iterator[Timed]) -> Iterator[Timed]:
    began = None
    for t, event in events:
        began = began or time.monotonic()
        time.sleep(max(0.0, began + t - time.monotonic()))
        yield t, event


def drive(step: Step, events: Iterator[Timed], start: datetime, speak: Callable[[Hint], object]) -> Iterator[Decision]:
    """A hint is delivered once `speak` returns. If that raises, the hint is not spent."""
    for t, event in events:
        now = start + timedelta(seconds=t)
        decision = step(event, now, float(t))
        if decision.hint:
            delivered = False
            try:
                speak(decision.hint)
                delivered = True
            finally:
                step(Receipt(decision.hint.id, delivered), now, t)
        yield decision


def _narration_events(path: Path, progress: Progress) -> Iterator[Timed]:
    lines = read_narration(path)
    warn_if_foreign((f"{path}, at {t:g} s", event.text) for t, event in lines)
    for done, line in enumerate(lines, 1):
        yield line
        progress("Watching", done, len(lines))


def _video_events(
    path: Path, start: datetime, make_watcher: Callable[[], SceneWatcher], progress: Progress
) -> Iterator[Timed]:
    with VideoFile(path) as video:
        watcher, seconds = make_watcher(), math.ceil(video.duration)
        for frame in video.frames():
            yield frame.t, Tick()
            if watcher.wants(frame.t):
                now = start + timedelta(seconds=frame.t)
                yield from ((frame.t, event) for event in watcher.see(frame.image(), frame.t, now))
                progress("Watching", int(frame.t), max(seconds, int(frame.t) + 1))
        progress("Watching", seconds, seconds)
    if not watcher.looks["usable"]:
        log.warning("%s: nothing could be made out; the frames are %s", path, " or ".join(watcher.looks))
