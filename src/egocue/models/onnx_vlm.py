"""SmolVLM on ONNX Runtime, which loads in a second and needs no torch."""

import numpy as np
from tokenizers import Tokenizer

from egocue.core.memories import Image
from egocue.models.onnx_cache import Export
from egocue.models.pixels import to_pixels
from egocue.models.sessions import open_session
from egocue.models.smolvlm import IMAGE, prompt_ids, sentence, stops


class OnnxSmolVLM:
    def __init__(self, export: Export, threads: int = 0) -> None:
        self._side = export.details["side"]
        self._eye = open_session(export.folder / "eye.onnx", threads)
        self._decoder = open_session(export.folder / "decoder.onnx", threads)
        self._table = np.load(export.folder / "tokens.npy", mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(export.folder / "tokenizer.json"))

    def describe(self, image: Image, question: str, opening: str, max_tokens: int) -> str:
        [seen] = self._eye.run(None, {"pixels": to_pixels(image, self._side)})
        ids = np.array(prompt_ids(self._tokenizer, question, opening, 1, len(seen)))
        tokens = self._table[ids].astype(np.float32)
        tokens[ids == self._tokenizer.token_to_id(IMAGE)] = seen
        past = {i.name: np.zeros((1, i.shape[1], 0, i.shape[3]), np.float32) for i in self._decoder.get_inputs()[2:]}
        written: list[int] = []
        while len(written) < max_tokens and not set(written[-1:]) & set(stops(self._tokenizer)):
            total = np.array(len(ids) + len(written), np.int32)
            logits, *present = self._decoder.run(None, {"tokens": tokens[None], "total": total} | past)
            past = dict(zip(past, present, strict=True))
            written.append(int(logits.argmax()))
            tokens = self._table[written[-1:]].astype(np.float32)
        return sentence(self._tokenizer, written)
