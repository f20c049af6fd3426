"""Plays a video file as moments."""

import logging
import math
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from typing import TypeVar

from egocue.core.events import Event
from egocue.core.memories import Image
from egocue.core.progress import Progress
from egocue.models.sessions import available_cores
from egocue.perception.sampling import Look
from egocue.perception.scenes import SceneWatcher
from egocue.perception.video import Frame, VideoFile
from egocue.runtime.drivers import Moment

log = logging.getLogger(__name__)

T = TypeVar("T")


def film_moments(
    path: Path,
    start: datetime,
    make_watcher: Callable[[], SceneWatcher],
    progress: Progress,
    *,
    batch: int = 0,
    on_frame: Callable[[Image, float], None] | None = None,
) -> Generator[Moment, None, None]:
    """With a `batch`, frames are decoded ahead and embedded so many at a time. That suits a driver that drops none."""
    with VideoFile(path) as video:
        watcher, seconds = make_watcher(), math.ceil(video.duration)
        moments = _batched(video, watcher, start, batch) if batch else _singly(video, watcher, start, on_frame)
        with closing(moments):
            for moment in moments:
                yield moment
                if moment.perceive:
                    progress("Watching", int(moment.t), max(seconds, int(moment.t) + 1))
        progress("Watching", seconds, seconds)
    if not (looks := watcher.sampler.looks)["usable"]:
        log.warning("%s: nothing could be made out; the frames are %s", path, " or ".join(looks))


def _singly(
    video: VideoFile, watcher: SceneWatcher, start: datetime, on_frame: Callable[[Image, float], None] | None
) -> Generator[Moment, None, None]:
    def see(frame: Frame) -> Iterator[Event]:
        yield from watcher.see(frame.image(), frame.t, start + timedelta(seconds=frame.t))
        yield from watcher.captions.finished()

    for frame in video.frames(None if on_frame else watcher.sampler.next_wanted):
        if on_frame:
            on_frame(watcher.upright(frame.image()), frame.t)
        yield Moment(frame.t, partial(see, frame), frame.t) if watcher.sampler.wants(frame.t) else Moment(frame.t)


def _batched(video: VideoFile, watcher: SceneWatcher, start: datetime, size: int) -> Generator[Moment, None, None]:
    def stretches() -> Iterator[tuple[list[Look], float]]:
        """Some looks, and the second up to which the video has been read."""
        looks: list[Look] = []
        t = handed_on = 0.0
        for frame in video.frames(watcher.sampler.next_wanted):
            t = frame.t
            if watcher.sampler.wants(t) and (look := watcher.sampler.look(watcher.upright(frame.image()), t)):
                looks.append(look)
            if len(looks) >= size or t > handed_on + 2 * size:
                yield looks, t
                looks, handed_on = [], t
        yield looks, t

    if available_cores() <= 2:
        video.decode_on_one_thread()
    with (
        closing(_read_ahead(stretches(), depth=2)) as decoded,
        closing(_read_ahead(((looks, watcher.embed(looks), t) for looks, t in decoded), depth=3)) as embedded,
    ):
        for looks, vectors, t in embedded:
            for look, views in zip(looks, vectors, strict=True):
                yield Moment(look.t, partial(watcher.events, look, views, start + timedelta(seconds=look.t)))
            yield Moment(t)


def _read_ahead(items: Iterator[T], depth: int) -> Generator[T, None, None]:
    """Makes the items on another thread, so that each stage fills the gaps that the others leave."""
    queue, unwanted = Queue[tuple[T] | Exception | None](depth), threading.Event()

    def produce() -> None:
        try:
            for item in items:
                queue.put((item,))
                if unwanted.is_set():
                    return
            queue.put(None)
        except Exception as error:
            queue.put(error)

    thread = threading.Thread(target=produce, name="egocue-reading", daemon=True)
    thread.start()
    try:
        while (taken := queue.get()) is not None:
            if isinstance(taken, Exception):
                raise taken
            yield taken[0]
    finally:
        unwanted.set()
        while thread.is_alive():
            with suppress(Empty):
                queue.get(timeout=0.01)
