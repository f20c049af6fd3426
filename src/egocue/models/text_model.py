"""Runs a text model on ONNX Runtime, in batches of like length."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from egocue.core.memories import Vectors
from egocue.core.progress import Progress, in_batches
from egocue.models.hardware import Hardware
from egocue.models.onnx_cache import Export
from egocue.models.sessions import open_session

MAX_TOKENS = 192


class TextModel:
    def __init__(self, export: Export, hardware: Hardware) -> None:
        self._session = open_session(export.folder / "model.onnx", hardware.threads, hardware.device)
        self._batch = hardware.batch
        self._tokenizer = Tokenizer.from_file(str(export.folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding(pad_id=(self._tokenizer.padding or {}).get("pad_id", 0))

    def run(
        self, texts: Sequence[str] | Sequence[tuple[str, str]], task: str, progress: Progress
    ) -> Iterator[tuple[int, Any, list[Vectors]]]:
        """For each text or pair, shortest first: its position, its tokens and the model's outputs."""
        lengths = [len(self._tokenizer.encode(*((x,) if isinstance(x, str) else x))) for x in texts]
        for batch in in_batches(sorted(range(len(texts)), key=lengths.__getitem__), self._batch, task, progress):
            encodings = self._tokenizer.encode_batch([texts[position] for position in batch])
            inputs = {
                "input_ids": np.array([encoding.ids for encoding in encodings], np.int64),
                "attention_mask": np.array([encoding.attention_mask for encoding in encodings], np.int64),
            }
            outputs = self._session.run(None, inputs)
            for row, position in enumerate(batch):
                yield position, encodings[row], [output[row] for output in outputs]
