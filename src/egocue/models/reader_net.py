"""The network of both readers: MPNet, low-rank adapters and four heads.

Only training and the one-time ONNX export import this module, and torch with it.
"""

from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import MPNetModel

from egocue.models import spans
from egocue.models.thesaurus import thesaurus

# MPNet's top layer is tuned to sum up a topic. Its middle ones know more about what each word does. Both are read.
MIDDLE_LAYER = 8
FROZEN_LAYERS = 3
RANK = 16
SHARPNESS = 30.0


class Heads(NamedTuple):
    """How many outputs there are for a text, for a pair and for a span."""

    kinds: int
    relations: int
    roles: int


NOTE_HEADS = Heads(len(spans.KINDS), len(spans.RELATIONS), len(spans.ROLES))
INTENT_HEADS = Heads(
    len(spans.ACTS + spans.SIGNS + spans.FREQUENCIES), len(spans.REFERENCES + spans.VERDICTS), len(spans.INTENT_ROLES)
)


class Logits(NamedTuple):
    kinds: Tensor
    relations: Tensor
    spans: Tensor
    things: Tensor
    """One for each thing of the thesaurus, and a last one for something else."""


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank correction (LoRA)."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs: Tensor = self.base(rows)
        outputs = outputs.addmm_(self.down(rows), self.up.weight.T.to(outputs.dtype))  # In place, to spare a copy.
        return outputs.view(*inputs.shape[:-1], -1)

    def merged(self) -> nn.Linear:
        self.base.weight.data += self.up.weight.data @ self.down.weight.data
        return self.base


def trained_weights(net: nn.Module) -> dict[str, Tensor]:
    return {name: value.detach().half() for name, value in net.named_parameters() if value.requires_grad}


def merge_adapters(net: nn.Module) -> None:
    for name, module in list(net.named_modules()):
        if isinstance(module, Adapted):
            net.set_submodule(name, module.merged())


class Recast(nn.Module):
    """Learns what a name's embedding leaves out: how often the thing is meant, and how people get round naming it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.name = nn.Sequential(nn.Linear(width, 192), nn.GELU(), nn.Linear(192, 64))
        self.note = nn.Linear(2 * width, 64)
        nn.init.zeros_(self.note.weight)
        nn.init.zeros_(self.note.bias)

    def forward(self, pooled: Tensor, names: Tensor) -> Tensor:
        scores: Tensor = self.note(pooled) @ self.name(names * names.shape[1] ** 0.5).T / 8
        return scores


class ThingHead(nn.Module):
    """Points at the thing that a note is about, which it need not name.

    Things are known by the embeddings of their names, so one that is added to the thesaurus needs no training.
    """

    def __init__(self, names: Tensor) -> None:
        super().__init__()
        width = names.shape[1]
        self.names: Tensor
        self.register_buffer("names", names, persistent=False)
        self.attention = nn.Linear(2 * width, 1)
        self.shift = nn.Sequential(nn.Linear(2 * width, 96, bias=False), nn.Linear(96, width, bias=False))
        self.other = nn.Linear(2 * width, 1)
        self.recast = Recast(width)
        nn.init.zeros_(self.shift.get_parameter("1.weight"))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        pooled = (tokens * (self.attention(tokens) - 1e4 * (1 - mask)).softmax(1)).sum(1)
        query = nn.functional.normalize(pooled[:, -self.names.shape[1] :] + self.shift(pooled), dim=-1)
        things = SHARPNESS * query @ self.names.T + self.recast(pooled, self.names)
        return torch.cat([things, 0.3 * SHARPNESS + self.other(pooled)], dim=1)


class ReaderNet(nn.Module):
    """Gives the kind, the spans and the thing of one note, or the relation between two."""

    def __init__(self, backbone: Path, heads: Heads) -> None:
        super().__init__()
        self.encoder = MPNetModel.from_pretrained(backbone, add_pooling_layer=False)
        self.encoder.requires_grad_(False)
        self.things = ThingHead(self._embed_things(backbone))
        for name, module in list(self.encoder.encoder.layer.named_modules()):
            if isinstance(module, nn.Linear) and int(name.split(".")[0]) >= FROZEN_LAYERS:
                self.encoder.encoder.layer.set_submodule(name, Adapted(module))
        self.width = self.encoder.config.hidden_size
        self.kind = nn.Linear(2 * self.width, heads.kinds)
        self.relation = nn.Linear(2 * self.width, heads.relations)
        self.spans = nn.Sequential(nn.Linear(2 * self.width, 128), nn.GELU(), nn.Linear(128, 3 * heads.roles))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Logits:
        layers = self.encoder(input_ids, attention_mask, output_hidden_states=True).hidden_states
        tokens = torch.cat([nn.functional.layer_norm(layers[n], (self.width,)) for n in (MIDDLE_LAYER, -1)], dim=-1)
        mask = attention_mask.unsqueeze(-1).float()
        pooled = (tokens * mask).sum(1) / mask.sum(1)
        return Logits(self.kind(pooled), self.relation(pooled), self.spans(tokens), self.things(tokens, mask))

    def _embed_things(self, backbone: Path) -> Tensor:
        tokenizer = Tokenizer.from_file(str(backbone / "tokenizer.json"))
        tokenizer.no_padding()
        ids = [tokenizer.encode(", ".join(thesaurus().names(thing)[:2])).ids for thing in thesaurus().things]
        vectors = torch.empty(len(ids), self.encoder.config.hidden_size)
        for length in set(map(len, ids)):
            rows = [row for row, tokens in enumerate(ids) if len(tokens) == length]
            vectors[rows] = self.encoder(torch.tensor([ids[row] for row in rows])).last_hidden_state.mean(1)
        return nn.functional.normalize(vectors, dim=-1)
