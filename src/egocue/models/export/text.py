"""Exports the text encoder and the three readers."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel

from egocue.models.export.tracing import trace
from egocue.models.reader_net import Heads, ReaderNet, merge_adapters
from egocue.models.step_net import StepNet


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
    _write(_trained(ReaderNet(model, heads), weights), out, ["kinds", "relations", "spans", "things"])


def export_step_reader(weights: Path, model: Path, out: Path) -> None:
    _write(_trained(StepNet(model), weights), out, ["whole", "each", "token_weights"])


def _trained(net: nn.Module, weights: Path) -> nn.Module:
    net.load_state_dict(load_file(weights), strict=False)
    merge_adapters(net)
    return net


def _write(module: nn.Module, out: Path, outputs: list[str]) -> None:
    # The example has padding, or the trace would leave the mask out.
    inputs = {"input_ids": torch.full((2, 8), 5), "attention_mask": torch.ones(2, 8, dtype=torch.long).tril(6)}
    trace(module, out / "model.onnx", inputs, outputs, {0: "batch", 1: "tokens"})
