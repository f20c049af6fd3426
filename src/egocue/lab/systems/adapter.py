"""A language model's policy: LoRA weights for the filter of `properagent`, in one safetensors file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import safetensors.numpy

from egocue.core import policy_files
from egocue.core.errors import InputError
from egocue.core.memories import Vectors
from egocue.core.settings import ModelSettings, Settings
from egocue.core.text_files import Record
from egocue.lab.systems.properagent import FILTER_VERSION
from egocue.models.chat import Chat, LocalChat
from egocue.models.hardware import Hardware
from egocue.models.hub import fingerprint, model_folder
from egocue.models.suite import Models


@dataclass(frozen=True, slots=True)
class Adapter:
    content: bytes
    model: str
    weights: str
    """The fingerprint of the model that it fits."""

    @classmethod
    def load(cls, path: Path) -> Self:
        content = policy_files.load(path, "lm", FILTER_VERSION)
        try:
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            about = json.loads(header["__metadata__"]["about"])
            return cls(content, about["model"], about["weights"])
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: the policy's header cannot be read; train it again") from None

    def fitted(self, settings: Settings) -> Settings:
        """With its own model, unless the settings name one, which must then be a copy of it."""
        named = settings.models.language_model
        name = self.model if named == ModelSettings().language_model else named
        if fingerprint(model_folder(name)) != self.weights:
            raise InputError(f"The policy was trained on {self.model}, and {name} has other weights than that had.")
        return settings.changed("models", language_model=name)

    def chat(self, models: Models) -> Chat:
        return _merged(self.content, model_folder(models.settings.language_model), models.hardware)


def save_adapter(layers: Mapping[str, tuple[Vectors, Vectors]], model: str, about: Record, path: Path) -> None:
    """`layers` has two matrices for each module's name, whose product is added to its weight."""
    tensors = {f"{name}.{side}": pair[at] for name, pair in layers.items() for at, side in enumerate(("up", "down"))}
    about = about | {"model": model, "weights": fingerprint(model_folder(model))}
    policy_files.save(safetensors.numpy.save(tensors, policy_files.header("lm", FILTER_VERSION, about)), path)


@lru_cache(maxsize=1)
def _merged(content: bytes, folder: Path, hardware: Hardware) -> Chat:
    def merge(model: Any) -> None:
        tensors = safetensors.numpy.load(content)
        for name in {key.rpartition(".")[0] for key in tensors}:
            weight = model.get_submodule(name).weight.data
            weight += weight.new_tensor(tensors[f"{name}.up"] @ tensors[f"{name}.down"])

    return LocalChat(folder, hardware, merge)
