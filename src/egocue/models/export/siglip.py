"""Exports the image encoder: its image tower in two precisions, its text tower, and a trial of the two precisions."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import SiglipModel

from egocue.models.export.graph import Graph
from egocue.models.export.samples import sample_pictures, trial_pictures
from egocue.models.export.tracing import trace
from egocue.models.export.vision import mlp, normed, patch_tokens
from egocue.models.image_encoder import PhraseEncoder, backdrop_phrases
from egocue.models.pixels import regions, to_pixels

SAMPLE_TOKENS = 6000


class TextTower(nn.Module):
    """Without its 256,000 token embeddings, of which a phrase needs a handful."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, tokens: Tensor) -> Tensor:
        hidden = self.tower.encoder(inputs_embeds=self.tower.embeddings(inputs_embeds=tokens)).last_hidden_state
        return nn.functional.normalize(self.tower.head(self.tower.final_layer_norm(hidden)[:, -1]), dim=-1)


def export_image_encoder(model: Path, out: Path) -> dict[str, object]:
    siglip = SiglipModel.from_pretrained(model, attn_implementation="eager", dtype=torch.float32)
    tower, text = siglip.vision_model, siglip.config.text_config
    pixels = np.concatenate([to_pixels(picture, tower.config.image_size) for picture in trial_pictures()])
    vectors = nn.functional.normalize(tower(pixel_values=torch.from_numpy(pixels)).pooler_output, dim=-1)
    np.savez(out / "trial.npz", pixels=pixels, vectors=vectors.numpy())
    for precision, count in (("fp32", 0), ("int8", max(8, SAMPLE_TOKENS // tower.embeddings.num_patches))):
        graph = Graph()
        views = _pooled(graph, patch_tokens(graph, tower, sample_pictures(count)), tower)
        graph.save(out / f"image-{precision}.onnx", {"views": views})
    tokens = torch.zeros(2, text.max_position_embeddings, text.hidden_size)
    trace(TextTower(siglip.text_model), out / "text.onnx", {"tokens": tokens}, ["vectors"], {0: "batch"})
    np.save(out / "tokens.npy", siglip.text_model.embeddings.token_embedding.weight.half().numpy())
    pad = json.loads((model / "tokenizer_config.json").read_text(encoding="utf-8"))["pad_token"]
    np.save(out / "backdrop.npy", PhraseEncoder(out, pad, threads=0).encode(backdrop_phrases()))
    return {"pad": pad, "side": tower.config.image_size}


def _pooled(graph: Graph, tokens: str, tower: Any) -> str:
    """SigLIP's pooling head over each region. Its one query is fixed, so all regions share their scores and values."""
    head, attention = tower.head, tower.head.attention
    heads, size = attention.num_heads, attention.head_dim
    (to_query, to_key, to_value), biases = attention.in_proj_weight.chunk(3), attention.in_proj_bias.chunk(3)
    query = (to_query @ head.probe.flatten() + biases[0]).view(heads, size) / size**0.5
    to_scores = torch.einsum("hs,hsw->wh", query, to_key.view(heads, size, -1))
    scores = graph("Transpose", graph("MatMul", tokens, to_scores), perm=[2, 0, 1])
    outside = np.where(regions(tower.config.image_size // tower.config.patch_size), 0.0, -1e4)
    values = graph("Reshape", graph("Add", graph("MatMul", tokens, to_value.T), biases[2]), [-1, heads, size])
    shares = graph("Softmax", graph("Add", scores, outside))
    mixed = graph("Transpose", graph("MatMul", shares, graph("Transpose", values, perm=[1, 0, 2])), perm=[1, 0, 2])
    x = graph("Gemm", graph("Flatten", mixed), attention.out_proj.weight, attention.out_proj.bias, transB=1)
    return graph("LpNormalization", graph("Add", x, mlp(graph, normed(graph, x, head.layernorm), head.mlp)))
