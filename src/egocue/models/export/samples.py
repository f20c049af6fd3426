"""Pictures to calibrate 8-bit layers on: random views of the photographs that come with scikit-image."""

import cv2
import numpy as np
import skimage.data

from egocue.core.memories import Image

_PHOTOGRAPHS = ("coffee", "astronaut", "stereo_motorcycle", "chelsea", "camera", "rocket", "page", "coins")


def sample_pictures(count: int) -> list[Image]:
    rng, pictures = np.random.default_rng(0), []
    for number in range(count):
        photograph = getattr(skimage.data, _PHOTOGRAPHS[number % len(_PHOTOGRAPHS)])()
        photograph = photograph[0] if isinstance(photograph, tuple) else photograph
        photograph = np.dstack([photograph] * 3) if photograph.ndim == 2 else photograph
        height, width = (round(side * rng.uniform(0.6, 1)) for side in photograph.shape[:2])
        top, left = rng.integers(photograph.shape[0] - height + 1), rng.integers(photograph.shape[1] - width + 1)
        view = photograph[top : top + height, left : left + width, rng.permutation(3) if number % 3 == 2 else [0, 1, 2]]
        view = cv2.GaussianBlur(view[:, :: rng.choice([1, -1])] * rng.uniform(0.6, 1.1), (0, 0), rng.uniform(0.3, 2))
        pictures.append(view.clip(0, 255).astype(np.uint8))
    return pictures


def trial_pictures() -> list[Image]:
    """Others, to check the result on."""
    return [np.dstack([skimage.data.clock()] * 3), np.dstack([skimage.data.brick()] * 3), skimage.data.retina()]
