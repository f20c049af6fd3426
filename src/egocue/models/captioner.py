"""Captions for scenes."""

import re
from typing import Protocol

from egocue.core.memories import Image

QUESTION = "Describe this image in one short sentence."
# The answer is begun for the model, which otherwise spends its first second on "In this image we can see".
OPENING = "A view of"
MAX_TOKENS = 20


class Captioner(Protocol):
    def caption(self, image: Image) -> str:
        """One sentence about an RGB frame (height x width x 3, uint8)."""


class Describer(Protocol):
    def describe(self, image: Image, question: str, opening: str, max_tokens: int) -> str:
        """One sentence that goes on from the `opening`, and ends in a full stop unless it is cut off."""


class PromptedCaptioner:
    def __init__(self, model: Describer) -> None:
        self._model = model

    def caption(self, image: Image, question: str = QUESTION) -> str:
        words = self._model.describe(image, question, OPENING, MAX_TOKENS)
        if not words.endswith("."):
            words = re.sub(r"(.*)(?:,| and | with | on | in ).*", r"\1", words)  # Cut off: drop the unfinished phrase.
        phrases = dict.fromkeys(words.rstrip(".,").split(", "))  # Small models loop on lists.
        return f"{OPENING} {', '.join(phrases)}."
