"""Exports a torch module by tracing it."""

from pathlib import Path

import torch
from torch import Tensor, nn


def trace(module: nn.Module, path: Path, inputs: dict[str, Tensor], outputs: list[str], axes: dict[int, str]) -> None:
    torch.onnx.export(
        module.float().eval(),
        tuple(inputs.values()),
        str(path),
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes=dict.fromkeys(inputs, axes),
        opset_version=17,
        dynamo=False,
    )
