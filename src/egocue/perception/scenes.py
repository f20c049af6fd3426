"""Turns frames into events: an observation for each sampled frame, and a scene when the view has changed."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from egocue.core.events import Observation, Scene
from egocue.core.memories import Image, Vectors
from egocue.core.settings import PerceptionSettings
from egocue.models.image_encoder import ImageEncoder
from egocue.perception.captions import BackgroundCaptions, Captions
from egocue.perception.pictures import turned
from egocue.perception.sampling import Look, Sampler

SAME_SCENE = 0.92
"""Whole-frame similarity to the last remembered scene, below which this one is new."""
SETTLED = 0.85
"""Similarity to the frame before, above which the head has stopped turning."""
NAMED_SALIENCE = 3.3


class SceneWatcher:
    """Holds the state of one source. With `apart`, a captioned scene comes later, from `captions.finished()`."""

    def __init__(
        self,
        encoder: ImageEncoder,
        caption: Callable[[Image], str] | None,
        settings: PerceptionSettings,
        *,
        apart: bool = False,
    ) -> None:
        self.sampler = Sampler(settings.frames_per_second)
        self.captions = (BackgroundCaptions if apart else Captions)(caption, settings.caption_seconds)
        self._encoder, self._rotation = encoder, settings.rotate
        self._last: Vectors | None = None
        self._scene: Vectors | None = None

    def upright(self, image: Image) -> Image:
        return turned(image, self._rotation)

    def see(self, image: Image, t: float, now: datetime) -> Iterator[Observation | Scene]:
        if look := self.sampler.look(self.upright(image), t):
            yield from self.events(look, self.embed([look])[0], now)

    def embed(self, looks: Sequence[Look]) -> list[Vectors | None]:
        """In one batch. A look that has not moved gets None."""
        views = iter(self._encoder.views_of_each([look.image for look in looks if look.has_moved]))
        return [next(views) if look.has_moved else None for look in looks]

    def events(self, look: Look, views: Vectors | None, now: datetime) -> Iterator[Observation | Scene]:
        """The observation comes first, so that a caption never delays the decision on its own frame."""
        before = self._last
        self._last = views = before if views is None else views
        assert views is not None
        yield Observation(views=views, image=look.image, interval=1 / self.sampler.rate)
        settled = before is None or views[0] @ before[0] >= SETTLED
        if settled and (self._scene is None or views[0] @ self._scene < SAME_SCENE):
            self._scene = views[0]
            things = self._encoder.things_in(views, NAMED_SALIENCE, most=4)
            yield from self.captions.take(Scene("", tuple(things), views, now, look.image, look.t))
