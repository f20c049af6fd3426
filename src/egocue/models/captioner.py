"""Captions for scenes."""

import re
from pathlib import Path
from typing import Protocol

from tokenizers import Tokenizer

from egocue.core.errors import ModelError
from egocue.models.image_encoder import Image, to_pixels
from egocue.models.onnx_cache import available_cores

QUESTION = "Describe this image in one short sentence."
# The answer is begun for the model, which otherwise spends its first second on "In this image we can see".
OPENING = "A view of"
MAX_TOKENS = 20


class Captioner(Protocol):
    def caption(self, image: Image) -> str:
        """One sentence about an RGB frame (height x width x 3, uint8)."""


class SmolVLMCaptioner:
    """SmolVLM on the whole frame. Tiling it, as the model's own processor does, takes ten times longer."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.set_num_threads(threads or available_cores())
        try:
            model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
            self._side = model.config.vision_config.image_size
            image_tokens = (self._side // model.config.vision_config.patch_size // model.config.scale_factor) ** 2
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # Loading can fail in transformers, safetensors or torch.
            raise ModelError(f"{folder}: cannot be used as the captioner, a SmolVLM model ({error})") from None
        self._model = model.eval()
        picture = f"<fake_token_around_image><global-img>{'<image>' * image_tokens}<fake_token_around_image>"
        prompt = f"<|im_start|>User:{picture}{QUESTION}<end_of_utterance>\nAssistant: {OPENING}"
        self._prompt = torch.tensor([self._tokenizer.encode(prompt, add_special_tokens=False).ids])

    def caption(self, image: Image) -> str:
        import torch

        stops = [self._tokenizer.token_to_id(token) for token in (".", "<end_of_utterance>")]
        pixels = torch.from_numpy(to_pixels(image, self._side))[None]
        output = self._model.generate(
            self._prompt,
            attention_mask=torch.ones_like(self._prompt),
            pixel_values=pixels,
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            eos_token_id=stops,
        )[0, self._prompt.shape[1] :].tolist()
        words = self._tokenizer.decode(output, skip_special_tokens=True).strip()
        if output[-1] not in stops:
            words = re.sub(r"(.*)(?:,| and | with | on | in ).*", r"\1", words)  # Cut off: drop the unfinished phrase.
        phrases = dict.fromkeys(words.rstrip(".,").split(", "))  # Small models loop on lists.
        return f"{OPENING} {', '.join(phrases)}."
