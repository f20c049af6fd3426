"""Cheap checks on a frame, made before any model sees it."""

import cv2
import numpy as np

from egocue.core.memories import Image

_SIDE = 160
_BLACK = 16
MIN_BRIGHTNESS = 35
MIN_CONTRAST = 6.0
MIN_SHARPNESS = 0.2
MIN_MOTION = 10


def without_bars(image: Image) -> Image:
    """Cuts off black bars at the edges, which would take up much of what a model sees."""
    lit = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) > _BLACK
    rows, columns = np.flatnonzero(lit.mean(axis=1) > 0.02), np.flatnonzero(lit.mean(axis=0) > 0.02)
    if len(rows) * len(columns) < lit.size / 4:
        return image
    return image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]


def thumbnail(image: Image) -> Image:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def flaw(thumb: Image) -> str | None:
    """Why nothing can be made out, if that is so."""
    if np.percentile(thumb, 95) < MIN_BRIGHTNESS:
        return "dark"
    contrast = float(thumb.std())
    if contrast < MIN_CONTRAST:
        return "covered"
    # A turning head smears one direction only. Edges are weighed against contrast, so a dim but sharp frame passes.
    edges = [cv2.Sobel(thumb, cv2.CV_32F, dx, dy, ksize=1) for dx, dy in ((2, 0), (0, 2))]
    sharpness = min(float(np.percentile(np.abs(edge), 99)) for edge in edges) / contrast
    return "blurred" if sharpness < MIN_SHARPNESS else None


def has_moved(thumb: Image, before: Image) -> bool:
    """Whether any small part of the view changed: a hand at the edge counts, and sensor noise does not."""
    cells = cv2.resize(cv2.absdiff(thumb, before), (10, 10), interpolation=cv2.INTER_AREA)
    return bool(cells.max() >= MIN_MOTION)
