"""Tells which watched things are in view, from one observation and the few before it."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise

from egocue.core.events import Observation
from egocue.memory_graph.cues import Match, Watchlist
from egocue.policies.protocols import Context

SALIENT = 3.35
"""The mean salience over a second's frames that gives a score of 0.5."""
BREVITY_COST = 1.5
"""Frames close together repeat each other's mistakes, so a sighting needs this much more for each second it lacks."""
PLAUSIBLE = 2.5
"""The least salience that counts as a sighting, or bears out a caption."""
JUST_SEEN = timedelta(seconds=5)
LINGERING = timedelta(seconds=60)


@dataclass(frozen=True, slots=True)
class _Glimpse:
    time: datetime
    observation: Observation
    matches: dict[str, Match]


class Lookout:
    def __init__(self) -> None:
        self._recent: deque[_Glimpse] = deque(maxlen=16)
        self._lingering: dict[str, datetime] = {}

    def matches(self, observation: Observation, watched: Watchlist, context: Context) -> dict[str, Match]:
        """Scored from 0 to 1, by note id."""
        self._note_what_was_in_view(watched, context.now)
        found = _match(observation, watched)
        if observation.text and observation.views is not None:
            return found
        self._recent.append(_Glimpse(context.now, observation, found))
        if observation.views is None:
            return found
        longest_gap = max(3.0, 2 * observation.interval, 2 / context.settings.perception.frames_per_second)
        # A narration between two frames does not part them.
        return _sightings([each for each in reversed(self._recent) if each.observation.views is not None], longest_gap)

    def lingers(self, note_id: str, now: datetime) -> bool:
        """Whether a thing that is seen now has been in view since its note was made, or since `ignore`."""
        last = self._lingering.pop(note_id, None)
        if last and abs(now - last) <= LINGERING:
            self._lingering[note_id] = now
        return note_id in self._lingering

    def ignore(self, note_id: str, now: datetime) -> None:
        """Until the thing has been out of sight."""
        self._lingering[note_id] = now

    def _note_what_was_in_view(self, watched: Watchlist, now: datetime) -> None:
        """Finds the notes that were just made about something already in view: "next time" is not this time."""
        if not self._recent:
            return
        for note in watched.written_between(self._recent[-1].time, now):
            for glimpse in self._recent:
                if timedelta() <= note.time - glimpse.time <= JUST_SEEN:
                    match = _match(glimpse.observation, watched).get(note.id)
                    if match and (glimpse.observation.text or match.score >= SALIENT):
                        self.ignore(note.id, note.time)


def _sightings(newest_first: Sequence[_Glimpse], longest_gap: float) -> dict[str, Match]:
    """One frame is often wrong, so a sighting takes two in a row or more. It scores as its best run within a second."""
    latest, best = newest_first[0], dict[str, float]()
    totals = {key: match.score for key, match in latest.matches.items()}
    for gaps, (later, earlier) in enumerate(pairwise(newest_first), 1):
        if not 0 < (later.time - earlier.time).total_seconds() <= longest_gap:
            break
        totals = {key: total + earlier.matches[key].score for key, total in totals.items() if key in earlier.matches}
        lacking = 1 - max(gaps * latest.observation.interval, (latest.time - earlier.time).total_seconds())
        for key, total in totals.items():
            best[key] = max(best.get(key, -math.inf), total / (gaps + 1) - BREVITY_COST * max(0.0, lacking))
        if lacking <= 0:
            break
    return {key: replace(latest.matches[key], score=_sigmoid(2 * (mean - SALIENT))) for key, mean in best.items()}


def _match(observation: Observation, watched: Watchlist) -> dict[str, Match]:
    in_text = watched.in_text(observation.text) if observation.text else None
    if observation.views is None:
        return in_text or {}
    in_frame = watched.in_views(observation.views, PLAUSIBLE)
    return in_frame if in_text is None else {key: match for key, match in in_text.items() if key in in_frame}


def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))
