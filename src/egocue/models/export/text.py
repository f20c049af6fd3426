"""Exports the text encoder, the reranker and the three readers."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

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


class Paired(nn.Module):
    """Tells the two texts apart by the separator between them, so that it takes the same inputs as the rest."""

    def __init__(self, classifier: Any, separator: int) -> None:
        super().__init__()
        self.classifier, self._separator = classifier, separator

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        ends = (input_ids == self._separator).long()
        second = (ends.cumsum(1) - ends).clamp(max=min(1, self.classifier.config.type_vocab_size - 1))
        odds: Tensor = self.classifier(input_ids, attention_mask=attention_mask, token_type_ids=second).logits[:, -1:]
        return odds


def export_reranker(model: Path, out: Path) -> None:
    load = AutoModelForSequenceClassification.from_pretrained
    classifier, loaded = load(model, attn_implementation="eager", output_loading_info=True)
    if loaded["missing_keys"]:
        raise ValueError("it is no cross-encoder")
    _write(Paired(classifier, AutoTokenizer.from_pretrained(model).sep_token_id), out, ["odds"])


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
