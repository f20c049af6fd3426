"""The step reader: whether words tell of a step being done.

Each text is read by itself, and the two are compared token by token. So a step is read once, and a narration costs one
pass however many steps it is held against.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from egocue.core.memories import Vectors
from egocue.core.progress import silent
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import Export
from egocue.models.text_model import TextModel

SHARPNESS, EVEN = 18.0, 0.5
"""The log-odds rise so steeply with the mean of the three cosines, and are 0 at this one."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """A text as it was read. Its vectors have length 1."""

    whole: Vectors
    each: Vectors
    weights: Vectors
    """Two columns that each sum to 1: how much a token counts in a step, and in a narration."""


class StepReader:
    def __init__(self, export: Export, hardware: Hardware) -> None:
        self._model = TextModel(export, hardware)

    def read(self, texts: Sequence[str]) -> list[Tokens]:
        found = {}
        for at, encoding, (whole, each, weights) in self._model.run(texts, "", silent):
            length = sum(encoding.attention_mask)
            found[at] = Tokens(whole.copy(), each[:length].copy(), weights[:length].copy())
        return [found[at] for at in range(len(texts))]


def log_odds(step: Tokens, words: Tokens) -> float:
    """From the likeness of the wholes, and how well the tokens of each are met in the other."""
    alike = np.einsum("ik,jk->ij", step.each, words.each)
    met = alike.max(axis=1) @ step.weights[:, 0] + alike.max(axis=0) @ words.weights[:, 1]
    return float(SHARPNESS * ((step.whole @ words.whole + met) / 3 - EVEN))
