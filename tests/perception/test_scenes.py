from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
from support import photograph

from egocue.core.events import Observation, Scene
from egocue.core.settings import PerceptionSettings
from egocue.perception import quality
from egocue.perception.scenes import SceneWatcher

NOW = datetime(2026, 6, 1, tzinfo=UTC)
COFFEE = photograph("coffee")
NOISE = np.random.default_rng(0).integers(0, 6, COFFEE.shape, np.uint8)


@pytest.mark.parametrize(
    ("image", "flaw"),
    [
        (COFFEE, None),
        (COFFEE // 3, None),
        (COFFEE // 12 + NOISE, "dark"),
        (np.full_like(COFFEE, (150, 60, 50)) + NOISE, "covered"),
        (cv2.GaussianBlur(COFFEE, (0, 0), 8), "blurred"),
        (cv2.blur(COFFEE, (90, 1)), "blurred"),
    ],
    ids=["clear", "dim", "dark", "covered", "out of focus", "smeared"],
)
def test_flawed_frames_give_no_event_and_no_caption(models, image, flaw):
    captioned = []
    watcher = SceneWatcher(
        models.image_encoder, lambda frame: captioned.append(frame) or "A cup.", PerceptionSettings()
    )
    events = list(watcher.see(image, 0, NOW))
    assert list(watcher.sampler.looks) == [flaw or "usable"]
    assert (len(events), len(captioned)) == ((0, 0) if flaw else (2, 1))


def test_black_bars_are_cut_off():
    assert quality.without_bars(np.pad(COFFEE, ((0, 0), (80, 80), (0, 0)))).shape == COFFEE.shape


def test_a_still_view_is_embedded_once(models):
    watcher = SceneWatcher(models.image_encoder, None, PerceptionSettings())
    frames = [COFFEE // 2, COFFEE // 2 + NOISE, photograph("coffee", 1) // 2]
    first, still, moved = (next(watcher.see(image, t, NOW)).views for t, image in enumerate(frames))
    assert still is first
    assert moved is not first


def test_a_scene_is_made_on_change_and_captions_are_rationed(models):
    watcher = SceneWatcher(models.image_encoder, lambda image: "Caption.", PerceptionSettings(caption_seconds=5))
    names = ["coffee"] * 2 + ["chelsea"] * 3 + ["coffee"] * 2
    events = [(t, event) for t, name in enumerate(names) for event in watcher.see(photograph(name), t, NOW)]
    assert [t for t, event in events if isinstance(event, Observation)] == list(range(7))
    scenes = [(t, event) for t, event in events if isinstance(event, Scene)]
    assert [(t, scene.caption) for t, scene in scenes] == [(0, "Caption."), (3, ""), (6, "Caption.")]
    assert "cat" in scenes[1][1].things
