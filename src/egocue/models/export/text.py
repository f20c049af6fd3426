"""Exports the text encoder and the two readers."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel

from egocue.models.export.tracing import trace
from egocue.models.reader_net import Heads, ReaderNet


class MeanPooled(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        tokens = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return nn.functional.normalize((tokens * attention_mask.unsqueeze(-1)).sum(1), dim=-1)


def export_text_encoder(model: Path, out: Path) -> None:
    _write(MeanPooled(AutoModel.from_pretrained(model, attn_implementation="eager")), out, ["vectors"])


def export_reader(heads: Heads, weights: Path, model: Path, out: Path) -> None:
    net = ReaderNet(model, heads)
    net.load_state_dict(load_file(weights), strict=False)
    net.merge_adapters()
    _write(net, out, ["kinds", "relations", "spans", "things"])


def _write(module: nn.Module, out: Path, outputs: list[str]) -> None:
    # The example has padding, or the trace would leave the mask out.
    inputs = {"input_ids": torch.full((2, 8), 5), "attention_mask": torch.ones(2, 8, dtype=torch.long).tril(6)}
    trace(module, out / "model.onnx", inputs, outputs, {0: "batch", 1: "tokens"})
