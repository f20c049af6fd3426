"""What the readers' outputs mean: their label sets, and how token scores become spans of text."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

KINDS = ("none", "lesson", "rule", "request", "dormant", "state", "ending", "change")
RELATIONS = ("unrelated", "ends", "same", "changes", "enables")
ROLES = ("trigger", "reason", "advice", "time", "exempt", "subject")

ACTS = ("none", "request", "move", "restrict", "widen", "snooze", "cancel", "done", "yes", "no")
SIGNS = ("thing", "action", "news")
FREQUENCIES = ("once", "always")
REFERENCES = ("other", "this")
VERDICTS = ("not", "due", "did", "value")
INTENT_ROLES = ("trigger", "reason", "goal", "time", "proviso", "reference", "event", "break")
"""A break is the first word of a further matter."""

Span = tuple[int, int]

_WORD = re.compile(r"\w+(?:['\u2019.:-]\w+)*%?")


def word_edges(text: str, offsets: Sequence[Span]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which tokens open a word and which close one. A span never cuts a word in two."""
    words = [match.span() for match in _WORD.finditer(text)]
    starts, ends = {start for start, _ in words}, {end for _, end in words}
    return (
        np.array([start < end and start in starts for start, end in offsets]),
        np.array([start < end and end in ends for start, end in offsets]),
    )


def ranked_spans(
    text: str, offsets: Sequence[Span], logits: NDArray[np.float32], most: int
) -> list[tuple[Span, float]]:
    """The best spans that do not overlap, as character ranges with their log-odds against "no span".

    `logits` has a row per token: its scores for opening, closing and lying inside the span.
    """
    opens, closes = word_edges(text, offsets)
    inside = np.cumsum(logits[:, 2])
    scores = (logits[:, 0] - inside + logits[:, 2])[:, None] + (logits[:, 1] + inside)[None, :]
    scores[~np.triu(opens[:, None] & closes[None, :])] = -np.inf
    spans: list[tuple[Span, float]] = []
    while len(spans) < most and np.isfinite(scores.max()):
        first, last = divmod(int(scores.argmax()), len(offsets))
        spans.append(((offsets[first][0], offsets[last][1]), float(scores[first, last])))
        scores[: last + 1, first:] = -np.inf
    return spans
