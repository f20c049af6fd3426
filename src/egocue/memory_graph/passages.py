"""Cuts a long entry into passages, so that one paragraph can hold several notes."""

import itertools
import re
from collections.abc import Callable, Sequence

from egocue.core.memories import Vectors

WHOLE_WORDS = 55
PASSAGE_WORDS = 45
SHORT_WORDS = 6
SAME_TOPIC = 0.2

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"\u201d)]?\s+|\n+")
_BULLET = re.compile(r"^[ \t]*(?:[-*+\u2022]|\d{1,2}[.)])[ \t]+(?:\[ \][ \t]+)?", re.MULTILINE)
_OPEN_QUOTE = re.compile(r'(?:(?<![^\s:(])"(?=\S)|\u201c)[^"\u201d]*$')


def is_quoted(words: str, text: str) -> bool:
    """Whether these words of the text begin inside a quotation."""
    text, words = " ".join(text.split()), " ".join(words.split())
    return bool(_OPEN_QUOTE.search(text[: max(0, text.find(words))] + words[:1].strip('"\u201c')))


def sentences(text: str) -> list[str]:
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [sentence for start, end in itertools.pairwise(starts) if (sentence := text[start:end].strip())]


def passages(text: str, encode: Callable[[Sequence[str]], Vectors]) -> list[str]:
    """List items stand apart. A sentence joins the passage before it if on its topic, or too short to have one."""
    if len(items := _BULLET.split(text)) > 2:
        return [passage for item in items if item.strip() for passage in passages(item.strip(), encode)]
    if len(text.split()) <= WHOLE_WORDS:
        return [text]
    pieces = [
        words[start : start + WHOLE_WORDS]
        for words in map(str.split, sentences(text))
        for start in range(0, len(words), WHOLE_WORDS)
    ]
    vectors = encode([" ".join(piece) for piece in pieces])
    groups, first = [pieces[0]], 0
    for position, piece in enumerate(pieces[1:], 1):
        related = len(piece) <= SHORT_WORDS or (vectors[first:position] @ vectors[position]).max() > SAME_TOPIC
        if related and len(groups[-1]) + len(piece) <= PASSAGE_WORDS:
            groups[-1] = groups[-1] + piece
        else:
            groups.append(piece)
            first = position
    return [" ".join(group) for group in groups]
