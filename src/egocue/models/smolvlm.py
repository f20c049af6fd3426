"""SmolVLM, shown whole frames. Tiling them, as the model's own processor does, takes ten times longer."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.models.chat import Reply, start_torch
from egocue.models.image_encoder import to_pixels


class SmolVLM:
    def __init__(self, folder: Path, threads: int = 0) -> None:
        import transformers

        dtype, self._lock = start_torch(threads), threading.Lock()
        try:
            self._model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype).eval()
            config = self._model.config
            self._side = config.vision_config.image_size
            image_tokens = (self._side // config.vision_config.patch_size // config.scale_factor) ** 2
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # Loading can fail in transformers, safetensors or torch.
            raise ModelError(f"{folder}: cannot be used as the captioner, a SmolVLM model ({error})") from None
        self._picture = f"<fake_token_around_image><global-img>{'<image>' * image_tokens}<fake_token_around_image>"

    def reply(self, prompt: str, max_tokens: int, images: Sequence[Image] = (), opening: str = "") -> Reply:
        """It answers in one sentence, which goes on from the `opening` and ends in a full stop unless it is cut off."""
        import torch

        for token in self._tokenizer.get_added_tokens_decoder().values():
            prompt = prompt.replace(token.content, " ")  # A wearer's words stay words.
        text = f"<|im_start|>User:{self._picture * len(images)}{prompt}<end_of_utterance>\nAssistant: {opening}"
        ids = torch.tensor([self._tokenizer.encode(text.rstrip(), add_special_tokens=False).ids])
        pixels = np.stack([to_pixels(image, self._side) for image in images], axis=1) if images else None
        stops = [self._tokenizer.token_to_id(token) for token in (".", "<end_of_utterance>")]
        with self._lock:
            output = self._model.generate(
                ids,
                attention_mask=torch.ones_like(ids),
                pixel_values=None if pixels is None else torch.from_numpy(pixels).to(self._model.dtype),
                max_new_tokens=max_tokens,
                do_sample=False,
                eos_token_id=stops,
            )[0, ids.shape[1] :].tolist()
        words = self._tokenizer.decode(output, skip_special_tokens=True).strip()
        return Reply(f"{words.rstrip('.')}." if output[-1] in stops else words, ids.shape[1], len(output))
