"""Sentence embeddings, and the screen that picks the entries worth a closer reading."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from egocue.core.memories import Vectors
from egocue.core.progress import Progress, silent
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import SCREEN_WEIGHTS, Export
from egocue.models.text_model import TextModel


class TextEncoder:
    def __init__(self, export: Export, hardware: Hardware) -> None:
        self.fingerprint = export.fingerprint
        self._model = TextModel(export, hardware)
        self._last = "", np.empty((0, 0), np.float32)

    def encode(self, texts: Sequence[str], progress: Progress = silent) -> Vectors:
        """A unit vector for each text, rounded as the store rounds it so that fresh and stored ones agree."""
        # Several stages of one step ask for the same event.
        last_text, last_vectors = self._last
        if len(texts) == len(last_vectors) == 1 and texts[0] == last_text:
            return last_vectors.copy()
        distinct = list(dict.fromkeys(texts))
        vectors = {distinct[at]: outputs[0] for at, _, outputs in self._model.run(distinct, "Indexing", progress)}
        found = np.array([vectors[text] for text in texts], np.float16).astype(np.float32)
        if len(texts) == 1:
            self._last = texts[0], found.copy()
        return found

    def screen(self, vectors: Vectors) -> NDArray[np.bool_]:
        """Which texts might be more than routine or small talk. With an encoder it was not trained on, all might."""
        with safe_open(SCREEN_WEIGHTS, "numpy") as file:
            trained_on = file.metadata()["encoder"]
        if trained_on != self.fingerprint or not len(vectors):
            return np.ones(len(vectors), np.bool_)
        weights = load_file(SCREEN_WEIGHTS)
        hidden = np.maximum(vectors @ weights["0.weight"].T + weights["0.bias"], 0)
        passed: NDArray[np.bool_] = (hidden @ weights["2.weight"].T + weights["2.bias"])[:, 0] > 0
        return passed
