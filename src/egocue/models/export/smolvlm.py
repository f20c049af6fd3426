"""Exports the captioner in 8-bit integers: one graph sees the frame, and another writes a token at a time."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoConfig, AutoModelForImageTextToText

from egocue.models.export.graph import Graph
from egocue.models.export.samples import sample_pictures
from egocue.models.export.vision import patch_tokens
from egocue.models.smolvlm import FAMILY

SAMPLES = 5
POSITIONS = 1024
_BLOCK = 64


def export_captioner(model: Path, out: Path) -> dict[str, object]:
    if (family := AutoConfig.from_pretrained(model).model_type) not in FAMILY:
        raise ValueError(f'the edge profile runs SmolVLM only; a {family} model needs profile = "workstation"')
    whole = AutoModelForImageTextToText.from_pretrained(model, dtype=torch.float32)
    parts, config = whole.model, whole.config
    _write_eye(parts.vision_model, parts.connector, out)
    _write_decoder(parts.text_model, whole.lm_head, out)
    np.save(out / "tokens.npy", parts.text_model.embed_tokens.weight.half().numpy())
    return {"side": config.vision_config.image_size}


def _write_eye(tower: Any, connector: Any, out: Path) -> None:
    graph, merged = Graph(), connector.scale_factor
    across = tower.config.image_size // tower.config.patch_size // merged
    tokens = patch_tokens(graph, tower, sample_pictures(SAMPLES))
    # Each square of patches becomes one token.
    squares = graph("Transpose", graph("Reshape", tokens, [across, merged, across, -1]), perm=[0, 2, 1, 3])
    flat = graph("Reshape", squares, [across**2, -1])
    graph.save(out / "eye.onnx", {"tokens": _blockwise(graph, flat, connector.modality_projection.proj.weight)})


def _write_decoder(llama: Any, head: Any, out: Path) -> None:
    """Takes new tokens' embeddings and each layer's past keys and values; gives the next logits and the new past."""
    graph, config, outputs = Graph(), llama.config, {}
    x, total = graph.input("tokens", [1, "new", config.hidden_size]), graph.input("total", [], np.int32)
    last = graph("Sub", total, np.array([1], np.int32))
    angles = torch.arange(POSITIONS)[:, None] * llama.rotary_emb.inv_freq
    turns = graph.constant(angles.cos()), graph.constant(angles.sin())
    shape = [1, config.num_key_value_heads, "past", config.head_dim]
    heads = {"num_heads": config.num_attention_heads, "kv_num_heads": config.num_key_value_heads}
    for number, layer in enumerate(llama.layers):
        attention, mlp = layer.self_attn, layer.mlp
        weight = torch.cat([attention.q_proj.weight, attention.k_proj.weight, attention.v_proj.weight])
        projected = _blockwise(graph, _rms_normed(graph, x, layer.input_layernorm), weight)
        past = [graph.input(f"{kind}{number}", shape) for kind in ("keys", "values")]
        mixed, outputs[f"new_keys{number}"], outputs[f"new_values{number}"] = graph.several(
            3, "GroupQueryAttention", projected, "", "", *past, last, total, *turns, do_rotary=1, **heads
        )
        x = graph("Add", x, _blockwise(graph, mixed, attention.o_proj.weight))
        tokens = _rms_normed(graph, x, layer.post_attention_layernorm)
        gate = _blockwise(graph, tokens, mlp.gate_proj.weight)
        hidden = graph("Mul", graph("Mul", gate, graph("Sigmoid", gate)), _blockwise(graph, tokens, mlp.up_proj.weight))
        x = graph("Add", x, _blockwise(graph, hidden, mlp.down_proj.weight))
    logits = _blockwise(graph, _rms_normed(graph, graph("Gather", x, [-1], axis=1), llama.norm), head.weight)
    graph.save(out / "decoder.onnx", {"logits": logits} | outputs)


def _rms_normed(graph: Graph, x: str, norm: Any) -> str:
    return graph("SimplifiedLayerNormalization", x, norm.weight, epsilon=norm.variance_epsilon)


def _blockwise(graph: Graph, x: str, weight: Tensor) -> str:
    """A scale for each small block of weights and inputs. It needs no samples, and is fast for one token at a time."""
    outputs, inputs = weight.shape
    blocks = weight.view(outputs, -1, _BLOCK)
    scales = blocks.abs().amax(2, keepdim=True).clamp(min=1e-12) / 127
    whole = ((blocks / scales).round() + 128).to(torch.uint8)
    layout = {"K": inputs, "N": outputs, "bits": 8, "block_size": _BLOCK}
    return graph("MatMulNBits", x, whole, scales.flatten(), accuracy_level=4, **layout)
