"""Picks the frames that are worth a model's time. It reads no clock, so a file gives the same ones at any speed."""

import math
from collections import Counter
from dataclasses import dataclass

from egocue.core.memories import Image
from egocue.perception import quality

RETRY_SECONDS = 0.15


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    t: float
    image: Image
    has_moved: bool
    """Since the last look that had. If not, that one's vectors will do."""


class Sampler:
    def __init__(self, rate: float) -> None:
        self.rate = rate
        """Frames a second. It may be changed at any time."""
        self.looks = Counter[str]()
        """How many frames were usable, dark, covered and blurred."""
        self._next_look = 0.0
        self._last_thumb: Image | None = None

    def next_wanted(self) -> float:
        return self._next_look

    def wants(self, t: float) -> bool:
        return t >= self._next_look - 1e-6

    def look(self, image: Image, t: float) -> Look | None:
        """None if nothing can be made out. Another frame is then wanted soon."""
        image = quality.without_bars(image)
        thumb = quality.thumbnail(image)
        flaw = quality.flaw(thumb)
        self.looks[flaw or "usable"] += 1
        if flaw:
            self._next_look = t + RETRY_SECONDS
            return None
        self._next_look = (math.floor(t * self.rate + 1e-6) + 1) / self.rate
        has_moved = self._last_thumb is None or quality.has_moved(thumb, self._last_thumb)
        if has_moved:
            self._last_thumb = thumb
        return Look(t, image, has_moved)
