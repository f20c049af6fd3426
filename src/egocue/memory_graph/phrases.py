"""Vectors of the phrases in intents. They are stored, or a thousand intents would slow every start by seconds."""

from collections.abc import Sequence

import numpy as np

from egocue.core.memories import Vectors
from egocue.models.suite import Models
from egocue.store.store import Store


class Phrases:
    def __init__(self, store: Store, models: Models) -> None:
        self._store, self._models = store, models
        self._known: dict[str, Vectors] | None = None
        self._unsaved: set[str] = set()

    def vectors(self, texts: Sequence[str], *, save: bool = False) -> Vectors:
        """Save only words of stored entries: erasing an entry drops what is saved, and nothing else would."""
        encoder = self._models.text_encoder
        if self._known is None:
            self._known = self._store.sights.looks(encoder.fingerprint)
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, encoder.encode(new), strict=True))
            self._unsaved.update(new)
        if save and (saved := self._unsaved.intersection(texts)):
            self._store.sights.add_looks(encoder.fingerprint, {text: self._known[text] for text in saved})
            self._unsaved -= saved
        return np.array([self._known[text] for text in texts])


def cosines(vectors: Vectors, vector: Vectors) -> Vectors:
    """Not by `@`: BLAS leaves its threads spinning, and the model that runs next would take two thirds longer."""
    found: Vectors = np.einsum("ij,j->i", vectors, vector)
    return found
