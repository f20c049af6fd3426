"""A video or narration file as moments."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import datetime
from heapq import merge
from pathlib import Path

from egocue.core.events import Busy, Observation, Tick, Utterance
from egocue.core.memories import Image
from egocue.core.progress import Progress
from egocue.models.language import warn_if_foreign
from egocue.perception.narrations import is_narration, read_narration
from egocue.perception.scenes import SceneWatcher
from egocue.runtime.drivers import Moment, moment_of
from egocue.runtime.films import film_moments


def source_moments(
    path: Path,
    start: datetime,
    watcher: Callable[[], SceneWatcher],
    progress: Progress,
    *,
    batch: int = 0,
    on_frame: Callable[[Image, float], None] | None = None,
) -> Generator[Moment, None, None]:
    if is_narration(path):
        return _narrated(path, progress)
    return film_moments(path, start, watcher, progress, batch=batch, on_frame=on_frame)


def with_speech(moments: Iterator[Moment], speech: Iterable[tuple[float, str]]) -> Iterator[Moment]:
    spoken = (moment for t, words in speech for moment in _said(t, Utterance(words)))
    return iter(merge(moments, spoken, key=lambda moment: moment.t))


def _narrated(path: Path, progress: Progress) -> Generator[Moment, None, None]:
    """An action can be seen until a later one begins. What the wearer says waits to be heard."""
    lines = read_narration(path)
    warn_if_foreign((f"{path}, at {t:g} s", event.text) for t, event in lines if not isinstance(event, Busy))
    starts = sorted({t for t, event in lines if isinstance(event, Observation)})
    following = dict(zip(starts, [*starts[1:], math.inf], strict=False))
    for done, (t, event) in enumerate(lines, 1):
        if isinstance(event, Utterance):
            yield from _said(t, event)
        else:
            yield moment_of(t, event, following[t] if isinstance(event, Observation) else math.inf)
        progress("Watching", done, len(lines))


def _said(t: float, utterance: Utterance) -> list[Moment]:
    """The reply goes first. What the words made due need not wait for the next second, which may never come."""
    return [moment_of(t, utterance), moment_of(t, Tick())]
