"""A cross-encoder, which reads a question and a passage together and so judges them better than two vectors can."""

from collections.abc import Sequence

from egocue.core.progress import silent
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import Export
from egocue.models.text_model import TextModel


class Reranker:
    def __init__(self, export: Export, hardware: Hardware) -> None:
        self._model = TextModel(export, hardware)

    def relevance(self, question: str, passages: Sequence[str]) -> list[float]:
        """In log odds."""
        pairs = [(question, passage) for passage in passages]
        odds = {at: float(outputs[0][0]) for at, _, outputs in self._model.run(pairs, "Reranking", silent)}
        return [odds[at] for at in range(len(pairs))]
