"""Captions from the server."""

import re
import textwrap
from collections.abc import Callable

from egocue.core.memories import Image
from egocue.models.captioner import MAX_TOKENS, QUESTION, PromptedCaptioner
from egocue.models.remote.line import WATCHING_SECONDS, Line, Question

CAPTION_CHARS = 300


class RemoteCaptioner:
    """`local` is called only when the server gives no answer, so that its model is not loaded for nothing."""

    def __init__(self, line: Line, local: Callable[[], PromptedCaptioner]) -> None:
        self._line, self._local = line, local

    def caption(self, image: Image, question: str = QUESTION) -> str:
        answer = self._line.ask(Question(question, 3 * MAX_TOKENS, image), WATCHING_SECONDS)
        return self._local().caption(image, question) if answer is None else _first_sentence(answer)


def _first_sentence(answer: str) -> str:
    """An answer without words gives no caption; the scene is still remembered."""
    words = "".join(filter(str.isprintable, " ".join(answer.replace("*", "").split())))
    sentence = re.split(r"(?<=[^\W\d]{3}[.!?]) ", words, maxsplit=1)[0]
    sentence = textwrap.shorten(sentence, CAPTION_CHARS, placeholder="")
    return sentence if any(map(str.isalpha, sentence)) else ""
