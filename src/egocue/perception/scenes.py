"""Turns frames into events: an observation for each sampled frame, and a scene when the view has changed."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime

from egocue.core.events import Observation, Scene
from egocue.core.memories import Image, Vectors
from egocue.core.settings import PerceptionSettings
from egocue.models.image_encoder import ImageEncoder
from egocue.perception import quality

SAME_SCENE = 0.92
"""Whole-frame similarity to the last remembered scene, below which this one is new."""
SETTLED = 0.85
"""Similarity to the frame before, above which the head has stopped turning."""
NAMED_SALIENCE = 3.3
RETRY_SECONDS = 0.15


class SceneWatcher:
    """Holds the state of one source. It reads no clock, so a file gives the same events at any speed."""

    def __init__(
        self, encoder: ImageEncoder, caption: Callable[[Image], str] | None, settings: PerceptionSettings
    ) -> None:
        self._encoder, self._caption, self._settings = encoder, caption, settings
        self._next_look = 0.0
        self._next_caption = 0.0
        self._last: tuple[Image, Vectors] | None = None
        self._scene: Vectors | None = None
        self.looks = Counter[str]()
        """How many frames were usable, dark, covered and blurred."""

    def wants(self, t: float) -> bool:
        return t >= self._next_look - 1e-6

    def see(self, image: Image, t: float, now: datetime) -> Iterator[Observation | Scene]:
        """The observation comes first, so that a caption never delays the decision on its own frame."""
        image = quality.without_bars(image)
        thumb = quality.thumbnail(image)
        flaw = quality.flaw(thumb)
        self.looks[flaw or "usable"] += 1
        if flaw:
            self._next_look = t + RETRY_SECONDS
            return
        rate = self._settings.frames_per_second
        self._next_look = (math.floor(t * rate + 1e-6) + 1) / rate
        before = self._last
        if self._last is None or quality.has_moved(thumb, self._last[0]):
            self._last = thumb, self._encoder.views(image)
        views = self._last[1]
        yield Observation(views=views, image=image)
        settled = before is None or views[0] @ before[1][0] >= SETTLED
        if settled and (self._scene is None or views[0] @ self._scene < SAME_SCENE):
            self._scene = views[0]
            things = self._encoder.things_in(views, NAMED_SALIENCE, most=4)
            yield Scene(self._describe(image, t), tuple(things), views, now, image)

    def _describe(self, image: Image, t: float) -> str:
        """Captions are rationed to keep up with real time. A scene that gets none is still remembered."""
        if self._caption is None or t < self._next_caption:
            return ""
        self._next_caption = t + self._settings.caption_seconds
        return self._caption(image).strip()
