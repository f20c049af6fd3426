"""Captions some of a source's scenes: at once, or on a thread of their own so that none delays a hint."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from queue import SimpleQueue

from egocue.core.events import Scene
from egocue.core.memories import Image
from egocue.models.sessions import yield_the_cores

log = logging.getLogger(__name__)

CLOSING_SECONDS = 10.0


class Captions:
    """They are rationed to keep up with real time. A scene that gets none is still remembered."""

    def __init__(self, caption: Callable[[Image], str] | None, every: float) -> None:
        self._caption, self._every, self._next = caption, every, 0.0

    def take(self, scene: Scene) -> list[Scene]:
        """The scene, if it is ready to be stored now."""
        if self._caption is None or scene.t < self._next:
            return [scene]
        # The wait for a new scene is made up for, but a long one earns no burst of captions.
        self._next = max(self._next + self._every, scene.t + 0.75 * self._every)
        return self._begin(scene)

    def finished(self) -> list[Scene]:
        """Those that `take` held back, and that are ready now."""
        return []

    def close(self) -> list[Scene]:
        """All that are still held back."""
        return []

    def _begin(self, scene: Scene) -> list[Scene]:
        assert self._caption and scene.image is not None
        return [replace(scene, caption=self._caption(scene.image).strip())]


class BackgroundCaptions(Captions):
    """One scene is captioned at a time, and none queues behind it."""

    def __init__(self, caption: Callable[[Image], str] | None, every: float) -> None:
        super().__init__(caption, every)
        self._held: Scene | None = None
        self._work, self._done = SimpleQueue[Scene | None](), SimpleQueue[list[Scene]]()
        self._thread = threading.Thread(target=self._serve, name="egocue-captions", daemon=True)

    def take(self, scene: Scene) -> list[Scene]:
        return [scene] if self._held else super().take(scene)

    def finished(self) -> list[Scene]:
        if self._done.empty():
            return []
        self._held = None
        return self._done.get()

    def close(self) -> list[Scene]:
        if self._thread.is_alive():
            self._work.put(None)
            self._thread.join(CLOSING_SECONDS)
        left = self.finished() or ([self._held] if self._held else [])
        self._held = None
        return left

    def _begin(self, scene: Scene) -> list[Scene]:
        if not self._thread.is_alive():
            self._thread.start()
        self._held = scene
        self._work.put(scene)
        return []

    def _serve(self) -> None:
        yield_the_cores()
        is_failing = False
        while scene := self._work.get():
            try:
                self._done.put(super()._begin(scene))
                is_failing = False
            except Exception as error:  # It may be the user's code, and raise anything.
                if not is_failing:
                    log.warning("Captioning failed, so scenes are stored without a caption: %s", error)
                is_failing = True
                self._done.put([scene])
