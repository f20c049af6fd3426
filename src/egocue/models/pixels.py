"""Frames as the image models take them, and the regions that the image encoder pools."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from egocue.core.memories import Image, Vectors


def to_pixels(image: Image, side: int) -> Vectors:
    """A batch of one square image, scaled from -1 to 1, as SigLIP and SmolVLM take it."""
    shrinking = min(image.shape[:2]) > side
    square = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
    return (square.transpose(2, 0, 1).astype(np.float32, order="C") / 127.5 - 1)[None]


def regions(side: int) -> NDArray[np.bool_]:
    """Which patches are in the whole frame, in each of nine overlapping quarters, and in each of 49 small squares.

    They find small objects as well as crops do, for a hundredth more work instead of many times more.
    """
    squares = [(0, 0, side)]
    for size, across in ((side // 2, 3), (round(side / 4.5), 7)):
        starts = [math.ceil(step * (side - size) / (across - 1)) for step in range(across)]
        squares += [(top, left, size) for top in starts for left in starts]
    masks = np.zeros((len(squares), side, side), np.bool_)
    for mask, (top, left, size) in zip(masks, squares, strict=True):
        mask[top : top + size, left : left + size] = True
    return masks.reshape(len(squares), -1)
