"""Cuts a long entry into passages, so that one paragraph can hold several notes."""

import itertools
import re

WHOLE_WORDS = 55
PASSAGE_WORDS = 40

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"\u201d)]?\s+|\n+")


def sentences(text: str) -> list[str]:
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [sentence for start, end in itertools.pairwise(starts) if (sentence := text[start:end].strip())]


def passages(text: str) -> list[str]:
    if len(text.split()) <= WHOLE_WORDS:
        return [text]
    groups: list[list[str]] = [[]]
    for sentence in sentences(text):
        words = sentence.split()
        for start in range(0, len(words), WHOLE_WORDS):
            piece = words[start : start + WHOLE_WORDS]
            if groups[-1] and len(groups[-1]) + len(piece) > PASSAGE_WORDS:
                groups.append([])
            groups[-1] += piece
    return [" ".join(group) for group in groups]
