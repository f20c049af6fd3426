"""Language models that answer a prompt. The default system uses none; the systems that it is compared with do."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from egocue.core.errors import ModelError
from egocue.core.memories import Image
from egocue.models.hardware import Hardware


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    prompt_tokens: int
    completion_tokens: int


class Chat(Protocol):
    def reply(self, prompt: str, max_tokens: int, images: Sequence[Image] = ()) -> Reply:
        """The likeliest answer. It may be called from several threads."""


class LocalChat:
    """An instruction-tuned text model, on transformers."""

    def __init__(self, folder: Path, hardware: Hardware, adapt: Callable[[Any], None] = lambda model: None) -> None:
        """`adapt` may change the model's weights."""
        dtype, self._lock = hardware.start_torch(), threading.Lock()
        import transformers

        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
            adapt(model)
            self._model = model.to(hardware.device).eval()
            self._encode("")
        except Exception as error:  # Loading can fail in transformers, safetensors or torch.
            raise ModelError(f"{folder}: cannot be used as the language model ({error})") from None

    def reply(self, prompt: str, max_tokens: int, images: Sequence[Image] = ()) -> Reply:
        if images:
            raise ModelError("The language model cannot be shown frames.")
        with self._lock:
            inputs = self._encode(prompt).to(self._model.device)
            given = inputs["input_ids"].shape[1]
            output = self._model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)[0, given:]
            return Reply(self._tokenizer.decode(output, skip_special_tokens=True).strip(), given, len(output))

    def _encode(self, prompt: str) -> Any:
        messages = as_messages(prompt, self._tokenizer)
        return self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")


def as_messages(prompt: str, tokenizer: Any) -> list[dict[str, str]]:
    for token in tokenizer.all_special_tokens:
        prompt = prompt.replace(token, " ")  # A wearer's words stay words.
    return [{"role": "user", "content": prompt}]
