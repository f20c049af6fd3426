"""SmolVLM, shown whole frames. Tiling them, as the model's own processor does, takes ten times longer."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.models.chat import Reply
from egocue.models.hardware import Hardware
from egocue.models.pixels import to_pixels

FAMILY = ("idefics3", "smolvlm")
IMAGE = "<image>"


def prompt_ids(tokenizer: Tokenizer, prompt: str, opening: str, images: int, image_tokens: int) -> list[int]:
    for token in tokenizer.get_added_tokens_decoder().values():
        prompt = prompt.replace(token.content, " ")  # A wearer's words stay words.
    picture = f"<fake_token_around_image><global-img>{IMAGE * image_tokens}<fake_token_around_image>"
    text = f"<|im_start|>User:{picture * images}{prompt}<end_of_utterance>\nAssistant: {opening}"
    return list(tokenizer.encode(text.rstrip(), add_special_tokens=False).ids)


def stops(tokenizer: Tokenizer) -> list[int]:
    return [found for token in (".", "<end_of_utterance>") if (found := tokenizer.token_to_id(token)) is not None]


def sentence(tokenizer: Tokenizer, written: list[int]) -> str:
    """It ends in a full stop unless it was cut off."""
    words: str = tokenizer.decode(written, skip_special_tokens=True).strip()
    return f"{words.rstrip('.')}." if written[-1] in stops(tokenizer) else words


class SmolVLM:
    """On torch."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        dtype, self._lock = hardware.start_torch(), threading.Lock()
        from transformers import AutoModelForImageTextToText

        try:
            self._model = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype).to(hardware.device).eval()
            config = self._model.config
            self._side = config.vision_config.image_size
            self._image_tokens = (self._side // config.vision_config.patch_size // config.scale_factor) ** 2
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # Loading can fail in transformers, safetensors or torch.
            raise ModelError(f"{folder}: cannot be used as the captioner, a SmolVLM model ({error})") from None

    def describe(self, image: Image, question: str, opening: str, max_tokens: int) -> str:
        return self.reply(question, max_tokens, [image], opening).text

    def reply(self, prompt: str, max_tokens: int, images: Sequence[Image] = (), opening: str = "") -> Reply:
        """It answers in one sentence, which goes on from the `opening`."""
        import torch

        model = self._model
        prompted = prompt_ids(self._tokenizer, prompt, opening, len(images), self._image_tokens)
        ids = torch.tensor([prompted], device=model.device)
        pixels = np.stack([to_pixels(image, self._side) for image in images], axis=1) if images else None
        with self._lock:
            output = model.generate(
                ids,
                attention_mask=torch.ones_like(ids),
                pixel_values=None if pixels is None else torch.from_numpy(pixels).to(model.device, model.dtype),
                max_new_tokens=max_tokens,
                do_sample=False,
                eos_token_id=stops(self._tokenizer),
            )[0, len(prompted) :].tolist()
        return Reply(sentence(self._tokenizer, output), len(prompted), len(output))
