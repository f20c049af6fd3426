"""The models of the `voice` extra. Its libraries are imported only when one is loaded."""

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
"""Mono sound, from -1 to 1."""

RATE = 16_000
"""The samples a second that the detector and the recogniser take."""
