"""The gate's network: the rules' verdict plus a small correction for each domain, and its ONNX form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from egocue.core import policy_files
from egocue.core.text_files import Record
from egocue.policies.learnt import features
from egocue.policies.learnt.gate import SLOTS, Offer
from egocue.policies.learnt.policy import OnnxPolicy

HIDDEN = 8
RULES_PASS, RULES_FAIL = 1.5, -2.5
"""The logits that it starts from. They choose as the rules do, and are soft enough for sampling to try otherwise."""
LEAST_SPREAD = 0.15
"""A feature that hardly varies in training must not be magnified, for it may vary later."""

_GRAPH = """
<ir_version: 9, opset_import: ["" : 17]>
gate (float[n, {features}] features, int64[n] domains) => (float[n] logits) {{
    last = Constant <value_ints = [-1]> ()
    middle = Constant <value_ints = [1]> ()
    {gathers}
    centred = Sub(features, own_mean)
    x = Div(centred, own_spread)
    row = Unsqueeze(x, middle)
    products = MatMul(row, own_hidden)
    product = Squeeze(products, middle)
    biased = Add(product, own_hidden_bias)
    h = Tanh(biased)
    both = Concat <axis = 1> (x, h)
    weighed = Mul(both, own_output)
    correction = ReduceSum <keepdims = 0> (weighed, last)
    verdict = MatMul(features, rules)
    logits = Sum(correction, own_bias, verdict, rules_fail)
}}"""
_PER_DOMAIN = ("mean", "spread", "hidden", "hidden_bias", "output", "bias")


@dataclass(frozen=True, slots=True)
class Batch:
    """Offers, padded to the full number of slots."""

    features: Tensor
    domains: Tensor
    filled: Tensor

    @classmethod
    def of(cls, offers: Sequence[Offer]) -> Self:
        rows = np.zeros((len(offers), SLOTS, len(features.NAMES)), np.float32)
        domains = np.zeros((len(offers), SLOTS), np.int64)
        filled = np.arange(SLOTS) < np.array([len(offer.domains) for offer in offers])[:, None]
        rows[filled] = np.concatenate([offer.features for offer in offers])
        domains[filled] = np.concatenate([offer.domains for offer in offers])
        return cls(*map(torch.from_numpy, (rows, domains, filled)))


class Network(nn.Module):
    mean: Tensor
    spread: Tensor
    rules: Tensor
    rules_fail: Tensor

    def __init__(self, seed: int, start: OnnxPolicy | None = None) -> None:
        """It decides as `start` does, or else as the rules do."""
        super().__init__()
        count, width = len(features.DOMAINS), len(features.NAMES)
        generator = torch.Generator().manual_seed(seed)
        self.hidden = nn.Parameter(torch.randn(count, width, HIDDEN, generator=generator) / width**0.5)
        self.hidden_bias = nn.Parameter(torch.zeros(count, HIDDEN))
        self.output = nn.Parameter(torch.zeros(count, width + HIDDEN))
        self.bias = nn.Parameter(torch.zeros(count))
        self.register_buffer("mean", torch.zeros(count, width))
        self.register_buffer("spread", torch.ones(count, width))
        self.register_buffer("rules", (RULES_PASS - RULES_FAIL) * torch.eye(width)[features.NAMES.index("rules_pass")])
        self.register_buffer("rules_fail", torch.tensor(RULES_FAIL))
        self.domains = set(start.domains if start else ())
        if start:
            stored = onnx.load_from_string(start.content).graph.initializer
            self.load_state_dict({tensor.name: torch.tensor(numpy_helper.to_array(tensor)) for tensor in stored})
        self._start = {name: value.detach().clone() for name, value in self.named_parameters()}

    def meet(self, batch: Batch) -> None:
        """Takes on the domains of these offers, and scales the features of any that is new to it."""
        for number, domain in enumerate(features.DOMAINS):
            if len(rows := batch.features[batch.filled & (batch.domains == number)]) and domain not in self.domains:
                self.mean[number], self.spread[number] = rows.mean(0), rows.std(0, correction=0).clamp(LEAST_SPREAD)
                self.domains.add(domain)

    def forward(self, batch: Batch) -> Tensor:
        """The log-probability of each action, for each offer."""
        logits = batch.features @ self.rules + self.rules_fail
        for number in sorted(set(batch.domains[batch.filled].tolist())):
            x = (batch.features - self.mean[number]) / self.spread[number]
            h = torch.tanh(x @ self.hidden[number] + self.hidden_bias[number])
            logits = logits + (batch.domains == number) * (
                torch.cat([x, h], -1) @ self.output[number] + self.bias[number]
            )
        return nn.functional.pad(logits.masked_fill(~batch.filled, -1e9), (1, 0)).log_softmax(-1)

    def drift(self) -> Tensor:
        """The squared distance from the weights that it started with."""
        return torch.stack(
            [(value - self._start[name]).square().sum() for name, value in self.named_parameters()]
        ).sum()

    def exported(self, about: Record | None = None) -> bytes:
        """The content of a policy file, still without its checksum."""
        gathers = "\n".join(f"own_{name} = Gather({name}, domains)" for name in _PER_DOMAIN)
        model = onnx.parser.parse_model(_GRAPH.format(features=len(features.NAMES), gathers=gathers))
        model.graph.initializer.extend(
            numpy_helper.from_array(v.numpy(), name) for name, v in self.state_dict().items()
        )
        about = (about or {}) | {"domains": sorted(self.domains), "features": features.NAMES}
        helper.set_model_props(model, policy_files.header("gate", features.VERSION, about))
        return bytes(model.SerializeToString())
