"""Linear layers in 8-bit integers.

Plain rounding ruins a vision transformer, as a few channels and a few tokens are a hundred times larger than the rest.
So channels are evened out first (SmoothQuant), tokens are scaled one by one, and each weight is rounded so as to make
up for the errors before it (GPTQ).
"""

from dataclasses import dataclass

import torch
from torch import Tensor

PAIR_LIMIT = 128
"""AVX2 adds two products of a byte and a weight in 16 bits, which overflows if two neighbours sum to more than this."""
SMOOTHING = 0.75
DAMPING = 0.05
_BLOCK = 128


@dataclass(frozen=True, slots=True)
class Rounded:
    weight: Tensor
    """Inputs by outputs."""
    scale: Tensor
    bias: Tensor


def evening(rows: Tensor, weight: Tensor) -> Tensor:
    """What to divide each channel by, which moves part of its range into the weights."""
    reach = rows.abs().amax(0).clamp(min=1e-4)
    factors = reach**SMOOTHING / weight.abs().amax(1).clamp(min=1e-4) ** (1 - SMOOTHING)
    return factors / factors.median()


def rounded(weight: Tensor, bias: Tensor, rows: Tensor) -> Rounded:
    """`weight` is inputs by outputs, and `rows` are samples of the inputs."""
    pairs = weight.reshape(-1, 2, weight.shape[1])
    reach = torch.maximum(pairs.clamp(min=0).sum(1), -pairs.clamp(max=0).sum(1)).amax(0)
    scale = reach.clamp(min=1e-8) / (PAIR_LIMIT - 2)
    mean = rows.mean(0)
    whole = _rounded_in_turn((weight / scale).contiguous(), rows - mean)
    return Rounded(whole.to(torch.int8), scale, bias + mean @ (weight - whole * scale))


def _rounded_in_turn(weight: Tensor, rows: Tensor) -> Tensor:
    covariance = rows.T @ rows
    covariance.diagonal().add_(DAMPING * covariance.diagonal().mean())
    spread = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(covariance)), upper=True)
    spread = spread / spread.diagonal()[:, None]
    for start in range(0, len(weight), _BLOCK):
        end = min(start + _BLOCK, len(weight))
        errors = torch.empty_like(weight[start:end])
        for row in range(start, end):
            wanted = weight[row] - spread[start:row, row] @ errors[: row - start]
            whole = wanted.round().clamp(1 - PAIR_LIMIT, PAIR_LIMIT - 1)
            if row % 2:
                whole = whole.clamp(-PAIR_LIMIT - weight[row - 1], PAIR_LIMIT - weight[row - 1])
            errors[row - start], weight[row] = wanted - whole, whole
        weight[end:] -= spread[start:end, end:].T @ errors
    return weight
