"""Any vision-language model that transformers can load, through its own processor and chat template."""

import threading
from pathlib import Path

from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.models.hardware import Hardware


class AnyVLM:
    def __init__(self, folder: Path, hardware: Hardware, *, full_precision: bool = False) -> None:
        dtype, self._lock = hardware.start_torch(), threading.Lock()
        from transformers import AutoModelForImageTextToText, AutoProcessor

        try:
            self._processor = AutoProcessor.from_pretrained(folder)
            model = AutoModelForImageTextToText.from_pretrained(folder, dtype="float32" if full_precision else dtype)
            self._model = model.to(hardware.device).eval()
        except Exception as error:  # Loading can fail in transformers, safetensors or torch.
            raise ModelError(f"{folder}: cannot be used as the captioner ({' '.join(str(error).split())})") from None
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False

    def describe(self, image: Image, question: str, opening: str, max_tokens: int) -> str:
        message = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}]
        with self._lock:
            prompt = self._processor.apply_chat_template(message, add_generation_prompt=True)
            prompt += opening if prompt[-1].isspace() or not opening else f" {opening}"
            inputs = self._processor(text=prompt, images=[image], return_tensors="pt")
            output = self._model.generate(
                **inputs.to(self._model.device, self._model.dtype),
                max_new_tokens=max_tokens,
                do_sample=False,
                stop_strings=["."],
                tokenizer=self._processor.tokenizer,
            )[0, inputs["input_ids"].shape[1] :]
            return str(self._processor.decode(output, skip_special_tokens=True)).strip()
