"""Turns narrations and frames into signs: log-odds that each step is being done."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np

from egocue.core.events import Observation
from egocue.core.journal import Via
from egocue.core.memories import Vectors
from egocue.memory_graph.procedures.library import Handle, handles
from egocue.memory_graph.procedures.wordings import look_of
from egocue.policies.protocols import Context

UNEXPLAINED = -np.inf
NEAREST, LEAST_COSINE = 6, 0.45
SALIENT = 3.0
"""The mean salience at which a step is as likely as not."""
STEEPNESS = 3.0
LASTING = timedelta(seconds=2)
"""A step takes a while, and one frame is often wrong."""


@dataclass(eq=False, slots=True)
class Sign:
    time: datetime
    via: Via
    words: str
    entry: str | None
    odds: Callable[[Sequence[Handle]], Vectors]
    nearest: Sequence[Handle]
    """Of all the procedures, the steps that it is most like."""
    explained: float = UNEXPLAINED
    """The log-odds of the step that it was taken for."""
    runs: dict[str, str] = field(default_factory=dict)
    """By task, the run that it was counted for."""


def sign_in_words(words: str, via: Via, entry: str, context: Context) -> Sign:
    known = context.memory.procedures
    nearest = known.library.nearest(words, NEAREST, LEAST_COSINE)
    return Sign(
        context.now,
        via,
        words,
        entry,
        lambda asked: known.matcher.does([h.text for h in asked], words),
        nearest,
    )


class FrameSigns:
    def __init__(self) -> None:
        self._procedures: object = None
        self._rows: dict[Handle, int] = {}
        self._handles: list[Handle] = []
        self._looks = np.zeros((0, 0), np.float32)
        self._recent: deque[tuple[datetime, Vectors]] = deque(maxlen=128)

    def prepare(self, context: Context) -> None:
        if (procedures := context.memory.procedures.library.current) is self._procedures:
            return
        self._handles = [each for version in procedures.values() for each in handles(version.procedure) if each.step]
        if self._handles:
            looks = context.memory.looks([look_of(handle.text) for handle in self._handles])
            self._looks = context.memory.models.image_encoder.apart_from_rivals(looks)
        self._procedures, self._rows = procedures, {handle: row for row, handle in enumerate(self._handles)}
        self._recent.clear()

    def sign(self, observation: Observation, context: Context) -> Sign | None:
        assert observation.views is not None
        self.prepare(context)
        now, recent, rows = context.now, self._recent, self._rows
        if recent and not timedelta() < now - recent[-1][0] <= timedelta(seconds=max(3.0, 2 * observation.interval)):
            recent.clear()
        recent.append((now, context.memory.models.image_encoder.presence(observation.views, self._looks)))
        while len(recent) > 2 and now - recent[1][0] >= LASTING:
            recent.popleft()
        if now - recent[0][0] < LASTING and len(recent) != recent.maxlen:
            return None
        odds = STEEPNESS * (np.mean([salience for _, salience in recent], axis=0) - SALIENT)
        nearest = [self._handles[row] for row in np.argsort(-odds)[:NEAREST] if odds[row] > 0]
        return Sign(
            now,
            "frames",
            "",
            None,
            lambda asked: np.array([odds[rows[h]] if h in rows else -np.inf for h in asked]),
            nearest,
        )
