"""Plays timed events. Only drivers read a clock or deliver; every decision is `Assistant.step`'s."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from types import MappingProxyType

from egocue.core.actions import Action
from egocue.core.decisions import Decision, Hint
from egocue.core.errors import InputError
from egocue.core.events import Event, Receipt, Tick
from egocue.runtime.live.timeline import Timeline

log = logging.getLogger(__name__)

LATE_SECONDS = 2.0
NEWS_SECONDS = 0.25
"""How often a running loop looks for what other programs have stored."""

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


def moment_of(t: float, event: Event, gone_at: float = math.inf) -> Moment:
    return Moment(float(t), lambda: [event], gone_at)


def with_ticks(moments: Iterator[Moment], duration: float | None) -> Iterator[Moment]:
    """Adds a tick for each second. A `duration` cuts the source short, or lets the clock run on after it."""
    second = 0
    for moment in moments:
        if duration is not None and moment.t > duration:
            break
        while second <= moment.t:
            yield moment_of(second, Tick())
            second += 1
        if moment.perceive:
            yield moment
    if duration is not None:
        yield from (moment_of(t, Tick()) for t in range(second, math.floor(duration) + 1))


def wall_clock(timeline: Timeline, duration: float | None, news: Callable[[], object]) -> Iterator[Moment]:
    """A tick each second, and whenever `news` gives something else than before."""
    last = None
    while (t := math.floor(timeline.t())) <= (math.inf if duration is None else duration):
        timeline.jump()
        if (present := (t, news())) != last:
            yield moment_of(timeline.t() if last and last[0] == t else t, Tick())
        last = present
        time.sleep(min(NEWS_SECONDS, 1 - timeline.t() % 1))


def at_source_pace(moments: Iterator[Moment]) -> Iterator[Moment]:
    """On a machine that falls behind, frames are dropped until it has caught up."""
    began = None
    for moment in moments:
        began = began or time.monotonic()
        time.sleep(max(0.0, early := began + moment.t - time.monotonic()))
        if early > -LATE_SECONDS or moment.gone_at > moment.t:
            yield moment


def ending_with(moments: Iterator[Moment], last: Callable[[], Iterable[Event]]) -> Iterator[Moment]:
    t = 0.0
    for moment in moments:
        t = moment.t
        yield moment
    yield Moment(t, last)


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
