"""Converts one model to ONNX: `python -m egocue.models.export PART MODEL_FOLDER OUT_FOLDER`."""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel, SiglipModel

from egocue.models.image_encoder import PhraseEncoder, backdrop_phrases
from egocue.models.onnx_cache import INTENT_WEIGHTS, READER_WEIGHTS
from egocue.models.reader_net import INTENT_HEADS, NOTE_HEADS, Heads, ReaderNet

_TEXT_AXES = {0: "batch", 1: "tokens"}


class MeanPooled(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        tokens = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return nn.functional.normalize((tokens * attention_mask.unsqueeze(-1)).sum(1), dim=-1)


class RegionPooled(nn.Module):
    """SigLIP's image tower, pooled over the whole frame over nine overlapping quarters, and over 49 small squares.

    The regions find small objects as well as crops do, for a twentieth more work instead of many times more.
    """

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower
        side = tower.config.image_size // tower.config.patch_size
        self.regions = [_squares(side, side // 2, 3), _squares(side, round(side / 4.5), 7)]

    def forward(self, pixels: Tensor) -> Tensor:
        output = self.tower(pixel_values=pixels)
        parts = [self.tower.head(output.last_hidden_state[0][squares]) for squares in self.regions]
        return nn.functional.normalize(torch.cat([output.pooler_output, *parts]), dim=-1)


def _squares(side: int, size: int, across: int) -> Tensor:
    """The patches of each square in an even, overlapping grid."""
    grid = torch.arange(side * side).view(side, side)
    starts = [math.ceil(step * (side - size) / (across - 1)) for step in range(across)]
    return torch.stack([grid[y : y + size, x : x + size].flatten() for y in starts for x in starts])


class TextTower(nn.Module):
    """SigLIP's text tower without its 256,000 token embeddings, of which a phrase needs a handful."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.tower.encoder(inputs_embeds=self.tower.embeddings(inputs_embeds=tokens)).last_hidden_state
        return nn.functional.normalize(self.tower.head(self.tower.final_layer_norm(hidden)[:, -1]), dim=-1)


def export_text_encoder(model: Path, out: Path) -> None:
    _write_text_model(MeanPooled(AutoModel.from_pretrained(model, attn_implementation="eager")), out, ["vectors"])


def export_reader(heads: Heads, weights: Path, model: Path, out: Path) -> None:
    net = ReaderNet(model, heads)
    net.load_state_dict(load_file(weights), strict=False)
    net.merge_adapters()
    _write_text_model(net, out, ["kinds", "relations", "spans", "things"])


def export_image_encoder(model: Path, out: Path) -> None:
    siglip = SiglipModel.from_pretrained(model, attn_implementation="eager", dtype=torch.float32)
    side, text = siglip.config.vision_config.image_size, siglip.config.text_config
    _write(RegionPooled(siglip.vision_model), out / "image.onnx", {"pixels": torch.zeros(1, 3, side, side)}, ["views"])
    tokens = torch.zeros(2, text.max_position_embeddings, text.hidden_size)
    _write(TextTower(siglip.text_model), out / "text.onnx", {"tokens": tokens}, ["vectors"], {0: "batch"})
    np.save(out / "backdrop.npy", PhraseEncoder(model, out, threads=0).encode(backdrop_phrases()))


def _write_text_model(module: nn.Module, out: Path, outputs: list[str]) -> None:
    # The example has padding, or the trace would leave the mask out.
    inputs = {"input_ids": torch.full((2, 8), 5), "attention_mask": torch.ones(2, 8, dtype=torch.long).tril(6)}
    _write(module, out / "model.onnx", inputs, outputs, _TEXT_AXES)


def _write(
    module: nn.Module, path: Path, inputs: dict[str, Tensor], outputs: list[str], axes: dict[int, str] | None = None
) -> None:
    torch.onnx.export(
        module.float().eval(),
        tuple(inputs.values()),
        str(path),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=dict.fromkeys(inputs, axes) if axes else None,
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    part, model_path, out_path = sys.argv[1:]
    exporters: dict[str, Callable[[Path, Path], None]] = {
        "text_encoder": export_text_encoder,
        "reader": partial(export_reader, NOTE_HEADS, READER_WEIGHTS),
        "intent_reader": partial(export_reader, INTENT_HEADS, INTENT_WEIGHTS),
        "image_encoder": export_image_encoder,
    }
    exporters[part](Path(model_path), Path(out_path))
