"""The back ends of the image encoder. Each turns a batch of frames into a unit vector for every region."""

from pathlib import Path
from typing import Protocol

import numpy as np

from egocue.core.errors import ModelError
from egocue.core.memories import Vectors
from egocue.models.hardware import Hardware
from egocue.models.pixels import regions
from egocue.models.sessions import open_session


class Tower(Protocol):
    def __call__(self, pixels: Vectors) -> Vectors: ...


class OnnxTower:
    """It takes frames one by one, as a CPU gains nothing from a batch."""

    def __init__(self, export: Path, precision: str, hardware: Hardware) -> None:
        self._session = open_session(export / f"image-{precision}.onnx", hardware.threads)

    def __call__(self, pixels: Vectors) -> Vectors:
        return np.stack([self._session.run(None, {"pixels": frame[None]})[0] for frame in pixels])


class TorchTower:
    def __init__(self, model: Path, precision: str, hardware: Hardware) -> None:
        hardware.start_torch()
        import torch
        from transformers import SiglipVisionModel

        dtype = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}[precision]
        try:
            loaded = SiglipVisionModel.from_pretrained(model, dtype=dtype).to(hardware.device).eval()
        except Exception as error:  # Loading can fail in transformers, safetensors or torch.
            raise ModelError(f"{model}: cannot be used as the image encoder ({error})") from None
        self._model, self._head = loaded, getattr(loaded, "vision_model", loaded).head
        side = loaded.config.image_size // loaded.config.patch_size
        self._outside = torch.from_numpy(~regions(side)).to(hardware.device)

    def __call__(self, pixels: Vectors) -> Vectors:
        import torch

        model, head = self._model, self._head
        with torch.inference_mode():
            tokens = model(pixel_values=torch.from_numpy(pixels).to(model.device, model.dtype)).last_hidden_state
            probes = head.probe.expand(len(tokens), len(self._outside), -1)
            pooled = head.attention(probes, tokens, tokens, attn_mask=self._outside, need_weights=False)[0]
            views = (pooled + head.mlp(head.layernorm(pooled))).float()
            return np.asarray(torch.nn.functional.normalize(views, dim=-1).cpu())
