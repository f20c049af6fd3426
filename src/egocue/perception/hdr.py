"""HDR frames as the models expect them. Read as ordinary video they look grey and flat."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from egocue.core.memories import Image

PQ, HLG = 16, 18  # The transfer codes of ITU-T H.273.
HDR_TRANSFERS = (PQ, HLG)

_WHITE_NITS = 203  # Reference white, by ITU-R BT.2408.
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])
_KNEE = 0.7


def to_sdr(signal: NDArray[Any], transfer: int) -> Image:
    """From BT.2100 RGB in 0 to 1. Highlights are rolled off, and the rest keeps its brightness."""
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene * (scene @ [0.2627, 0.6780, 0.0593])[..., None] ** 0.2
    light = np.maximum(nits @ _BT2020_TO_BT709.T / _WHITE_NITS, 0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * np.tanh(np.maximum(light - _KNEE, 0) / (1 - _KNEE))
    image: Image = np.round(255 * light ** (1 / 2.4)).astype(np.uint8)
    return image
