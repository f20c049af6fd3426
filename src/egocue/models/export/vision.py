"""The vision transformer that SigLIP and SmolVLM share, as an ONNX graph in float32 or in 8-bit integers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from egocue.core.memories import Image
from egocue.models.export.graph import Graph
from egocue.models.export.int8 import evening, rounded
from egocue.models.pixels import to_pixels

OUTLIERS = 64
"""The hidden channels of each MLP that stay in float32, being the largest by far."""


def patch_tokens(graph: Graph, tower: Any, samples: Sequence[Image] = ()) -> str:
    """Adds the input "pixels", and gives a vector for each patch. With `samples` to calibrate on, it is in int8."""
    config, patches = tower.config, tower.embeddings.patch_embedding
    if config.hidden_act != "gelu_pytorch_tanh":
        raise ValueError(f"its activation, {config.hidden_act}, is not SigLIP's")
    positions, side = tower.embeddings.position_embedding.weight, config.image_size
    x = graph("Conv", graph.input("pixels", [1, 3, side, side]), patches.weight, patches.bias, strides=patches.stride)
    x = graph("Add", graph("Transpose", graph("Reshape", x, [1, config.hidden_size, -1]), perm=[0, 2, 1]), positions)
    if samples:
        pixels = torch.from_numpy(np.concatenate([to_pixels(sample, side) for sample in samples]))
        hidden = patches(pixels).flatten(2).transpose(1, 2) + positions
    for layer in tower.encoder.layers:
        if samples:
            hidden, inputs = _run_and_record(layer, hidden)
            x = _int8_mlp(graph, _int8_attention(graph, x, layer, inputs), layer, inputs)
        else:
            x = _float_layer(graph, x, layer)
    return normed(graph, x, tower.post_layernorm)


def normed(graph: Graph, x: str, norm: Any) -> str:
    return graph("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.eps)


def linear(graph: Graph, x: str, layer: Any) -> str:
    return graph("Add", graph("MatMul", x, layer.weight.T), layer.bias)


def mlp(graph: Graph, x: str, layers: Any) -> str:
    return linear(graph, graph("FastGelu", linear(graph, x, layers.fc1)), layers.fc2)


def _float_layer(graph: Graph, x: str, layer: Any) -> str:
    attention, tokens = layer.self_attn, normed(graph, x, layer.layer_norm1)
    projected = [linear(graph, tokens, part) for part in (attention.q_proj, attention.k_proj, attention.v_proj)]
    mixed = graph("MultiHeadAttention", *projected, num_heads=attention.num_heads)
    x = graph("Add", x, linear(graph, mixed, attention.out_proj))
    return graph("Add", x, mlp(graph, normed(graph, x, layer.layer_norm2), layer.mlp))


def _run_and_record(layer: Any, hidden: Tensor) -> tuple[Tensor, dict[Any, Tensor]]:
    """The layer's output, and what each of its linear parts was given."""
    inputs: dict[Any, Tensor] = {}
    for part in (layer.self_attn.q_proj, layer.self_attn.out_proj, layer.mlp.fc1, layer.mlp.fc2):
        part.register_forward_pre_hook(lambda part, given: inputs.update({part: given[0].flatten(0, 1)}))
    return layer(hidden, None), inputs


def _int8_attention(graph: Graph, x: str, layer: Any, inputs: dict[Any, Tensor]) -> str:
    attention = layer.self_attn
    query, key, value, out = attention.q_proj, attention.k_proj, attention.v_proj, attention.out_proj
    # Attention averages the values, so evening them out evens out what follows.
    mean = inputs[out].mean(0)
    factors = evening(inputs[out] - mean, out.weight.T)
    weight = torch.cat([query.weight.T, key.weight.T, value.weight.T / factors], dim=1)
    bias = torch.cat([query.bias, key.bias, (value.bias - mean) / factors])
    projected = _int8_linear(graph, *_evened_norm(graph, x, layer.layer_norm1, weight, bias, inputs[query]))
    mixed = graph("MultiHeadAttention", *graph.several(3, "Split", projected, axis=2), num_heads=attention.num_heads)
    weight, bias = out.weight.T * factors[:, None], out.bias + out.weight @ mean
    return graph("Add", x, _int8_linear(graph, mixed, weight, bias, (inputs[out] - mean) / factors))


def _int8_mlp(graph: Graph, x: str, layer: Any, inputs: dict[Any, Tensor]) -> str:
    up, down = layer.mlp.fc1, layer.mlp.fc2
    tokens, weight, bias, rows = _evened_norm(graph, x, layer.layer_norm2, up.weight.T, up.bias, inputs[up])
    order = inputs[down].abs().amax(0).argsort(descending=True)
    large, usual = order[:OUTLIERS], order[OUTLIERS:]
    second = rounded(down.weight.T[usual], down.bias, inputs[down][:, usual])
    exact = graph(
        "MatMul", graph("FastGelu", graph("MatMul", tokens, weight[:, large]), bias[large]), down.weight.T[large]
    )
    hidden = graph("FastGelu", _int8_linear(graph, tokens, weight[:, usual], bias[usual], rows))
    reach = graph("Max", graph("ReduceMax", hidden, axes=[2]), 1.0)
    rough = graph(
        "DynamicQuantizeMatMul", graph("Mul", hidden, graph("Reciprocal", reach)), second.weight, second.scale
    )
    return graph("Sum", x, graph("Add", exact, second.bias), graph("Mul", rough, reach))


def _evened_norm(
    graph: Graph, x: str, norm: Any, weight: Tensor, bias: Tensor, rows: Tensor
) -> tuple[str, Tensor, Tensor, Tensor]:
    """A norm whose channels are centred and evened out, with the next layer and its sample inputs changed to suit."""
    mean = rows.mean(0)
    factors = evening(rows - mean, weight)
    tokens = graph("LayerNormalization", x, norm.weight / factors, (norm.bias - mean) / factors, epsilon=norm.eps)
    return tokens, weight * factors[:, None], bias + mean @ weight, (rows - mean) / factors


def _int8_linear(graph: Graph, x: str, weight: Tensor, bias: Tensor, rows: Tensor) -> str:
    layer = rounded(weight, bias, rows)
    return graph("DynamicQuantizeMatMul", x, layer.weight, layer.scale, "", layer.bias)
