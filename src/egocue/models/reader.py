"""The note reader: what kind of note a text is, which words and things matter in it, and how two notes relate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from egocue.core.memories import Vectors
from egocue.core.progress import Progress, silent
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import Export
from egocue.models.spans import KINDS, RELATIONS, ROLES, Span, ranked_spans
from egocue.models.text_model import TextModel
from egocue.models.thesaurus import thesaurus

THINGS = 12


@dataclass(frozen=True, slots=True)
class Reading:
    kinds: dict[str, float]
    """The probability of each kind."""
    spans: dict[str, list[tuple[Span, float]]]
    """For each role, the likeliest character ranges, with their log-odds against there being none."""
    things: dict[str, float]
    """The likeliest things of the thesaurus for it to be about, with their probabilities. "" is any other thing."""


class NoteReader:
    def __init__(self, export: Export, hardware: Hardware) -> None:
        self._model = TextModel(export, hardware)

    def read(self, texts: Sequence[str], progress: Progress = silent) -> list[Reading]:
        readings = {
            at: reading(texts[at], encoding.offsets, probabilities(KINDS, kinds), ROLES, spans, things)
            for at, encoding, (kinds, _, spans, things) in self._model.run(texts, "Compiling cues", progress)
        }
        return [readings[position] for position in range(len(texts))]

    def relate(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        """For each earlier and later text, the probability of each relation."""
        odds = {at: probabilities(RELATIONS, outputs[1]) for at, _, outputs in self._model.run(pairs, "", silent)}
        return [odds[position] for position in range(len(pairs))]


def reading(
    text: str, offsets: Sequence[Span], kinds: dict[str, float], roles: Sequence[str], spans: Vectors, things: Vectors
) -> Reading:
    logits = spans.reshape(len(spans), len(roles), 3)
    ranked = {role: ranked_spans(text, offsets, logits[:, column], 3) for column, role in enumerate(roles)}
    return Reading(kinds, ranked, probabilities([*thesaurus().things, ""], things, most=THINGS))


def probabilities(labels: Sequence[str], logits: Vectors, most: int | None = None) -> dict[str, float]:
    weights = np.exp(logits - logits.max())
    shares = weights / weights.sum()
    return {labels[at]: round(float(shares[at]), 3) for at in np.argsort(-shares)[:most]}
