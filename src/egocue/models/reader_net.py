"""The note reader's network: the lower layers of MPNet, low-rank adapters and three heads.

Only training and the one-time ONNX export import this module, and torch with it.
"""

from pathlib import Path

from torch import Tensor, nn
from transformers import MPNetModel

from egocue.models.spans import KINDS, RELATIONS, ROLES

# MPNet's top layers are tuned to sum up a topic. Its middle ones know more about what each word does.
LAYERS = 8
FROZEN_LAYERS = 2
RANK = 16


class Adapted(nn.Module):
    """A frozen linear layer plus a trained low-rank correction (LoRA)."""

    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base
        self.down = nn.Linear(base.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, base.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.base(inputs) + self.up(self.down(inputs))
        return outputs

    def merged(self) -> nn.Linear:
        self.base.weight.data += self.up.weight.data @ self.down.weight.data
        return self.base


class ReaderNet(nn.Module):
    """Gives the kind and the spans of one note, or the relation between two."""

    def __init__(self, backbone: Path) -> None:
        super().__init__()
        self.encoder = MPNetModel.from_pretrained(backbone, num_hidden_layers=LAYERS, add_pooling_layer=False)
        self.encoder.requires_grad_(False)
        for name, module in list(self.encoder.encoder.layer.named_modules()):
            if isinstance(module, nn.Linear) and int(name.split(".")[0]) >= FROZEN_LAYERS:
                self.encoder.encoder.layer.set_submodule(name, Adapted(module))
        width = self.encoder.config.hidden_size
        self.kind = nn.Linear(width, len(KINDS))
        self.relation = nn.Linear(width, len(RELATIONS))
        self.spans = nn.Sequential(nn.Linear(width, 128), nn.GELU(), nn.Linear(128, 3 * len(ROLES)))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tokens = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        tokens = nn.functional.layer_norm(tokens, (self.kind.in_features,))
        weights = attention_mask.unsqueeze(-1).float()
        pooled = (tokens * weights).sum(1) / weights.sum(1)
        return self.kind(pooled), self.relation(pooled), self.spans(tokens)

    def trained_weights(self) -> dict[str, Tensor]:
        return {name: value.detach().half() for name, value in self.named_parameters() if value.requires_grad}

    def merge_adapters(self) -> None:
        for name, module in list(self.named_modules()):
            if isinstance(module, Adapted):
                self.set_submodule(name, module.merged())
