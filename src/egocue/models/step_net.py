"""The step reader's network: MiniLM with low-rank adapters. Only training and the ONNX export import it."""

from pathlib import Path

from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import AutoModel

from egocue.models.reader_net import Adapted


class StepNet(nn.Module):
    def __init__(self, backbone: Path) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(backbone, add_pooling_layer=False, attn_implementation="eager")
        self.encoder.requires_grad_(False)
        for name, module in list(self.encoder.encoder.layer.named_modules()):
            if isinstance(module, nn.Linear):
                self.encoder.encoder.layer.set_submodule(name, Adapted(module))
        self.weights = nn.Linear(self.encoder.config.hidden_size, 2, bias=False)
        nn.init.zeros_(self.weights.weight)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The fields of `Tokens`, for a batch."""
        tokens = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state.float()
        mask = attention_mask.unsqueeze(-1)
        weights = (self.weights(tokens).float() - 1e4 * (1 - mask)).softmax(1)
        return normalize((tokens * mask).sum(1), dim=-1), normalize(tokens, dim=-1), weights
