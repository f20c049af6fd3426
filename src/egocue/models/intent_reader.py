"""The intent reader: what words ask of egocue, which request they mean, and what an event means for a request."""

from collections.abc import Sequence

from egocue.core.memories import Vectors
from egocue.core.progress import Progress, silent
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import Export
from egocue.models.reader import Reading, probabilities, reading
from egocue.models.spans import ACTS, FREQUENCIES, INTENT_ROLES, REFERENCES, SIGNS, VERDICTS
from egocue.models.text_model import TextModel

Pairs = Sequence[tuple[str, str]]


def premise(event: str, things: Sequence[str], goal: str) -> str:
    """A request in the form in which events are judged against it. The things say what an "it" stands for."""
    unnamed = [thing for thing in things[:1] if thing.lower() not in event.lower()]
    return f"{event or 'later'}{''.join(f' ({thing})' for thing in unnamed)}: {goal}"


class IntentReader:
    def __init__(self, export: Export, hardware: Hardware) -> None:
        self._model = TextModel(export, hardware)

    def read(self, texts: Sequence[str], progress: Progress = silent) -> list[Reading]:
        """A reading's `kinds` hold three distributions: over `ACTS`, over `SIGNS` and over `FREQUENCIES`."""
        readings = {}
        for at, encoding, (logits, _, spans, things) in self._model.run(texts, "Reading requests", progress):
            kinds: dict[str, float] = {}
            for labels in (ACTS, SIGNS, FREQUENCIES):
                kinds |= probabilities(labels, logits[len(kinds) : len(kinds) + len(labels)])
            readings[at] = reading(texts[at], encoding.offsets, kinds, INTENT_ROLES, spans, things)
        return [readings[at] for at in range(len(texts))]

    def refers(self, pairs: Pairs) -> list[float]:
        """For each request and later words, the chance that they bear on that very request."""
        return [probabilities(REFERENCES, row[: len(REFERENCES)])["this"] for row in self._relations(pairs)]

    def judge(self, pairs: Pairs) -> list[dict[str, float]]:
        """For each `premise` and event, the probability of each of the `VERDICTS`."""
        return [probabilities(VERDICTS, row[len(REFERENCES) :]) for row in self._relations(pairs)]

    def _relations(self, pairs: Pairs) -> list[Vectors]:
        rows = {at: outputs[1] for at, _, outputs in self._model.run(pairs, "", silent)}
        return [rows[at] for at in range(len(pairs))]
