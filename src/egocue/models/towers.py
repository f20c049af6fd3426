"""The back ends of the image encoder. Each turns a batch of frames into a unit vector for every region."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np

from egocue.core.errors import ModelError
from egocue.core.memories import Vectors
from egocue.models.hardware import Hardware
from egocue.models.pixels import regions
from egocue.models.sessions import available_cores, open_session


class Tower(Protocol):
    def __call__(self, pixels: Vectors) -> Vectors: ...


class OnnxTower:
    """One frame is shared among the cores. In a batch each core takes a frame, and none waits for another."""

    def __init__(self, export: Path, precision: str, hardware: Hardware) -> None:
        self._threads = hardware.threads or available_cores()
        self._session = cache(partial(open_session, export / f"image-{precision}.onnx"))

    def __call__(self, pixels: Vectors) -> Vectors:
        workers = self._threads if len(pixels) >= self._threads else 1
        session = self._session(self._threads // workers)
        with ThreadPoolExecutor(workers, "egocue-embedding") as pool:
            each = pool.map if workers > 1 else map
            return np.stack(list(each(lambda frame: session.run(None, {"pixels": frame[None]})[0], pixels)))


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
