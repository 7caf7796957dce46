"""Muon (Jordan et al. 2024): a step along a matrix's momentum, with all its singular values made equal."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_EPSILON = 1e-5  # times the largest eigenvalue; far smaller ones are rounding noise, and must not be amplified
_STEP = 0.25  # the root mean square of a step at rate 1, which is about Adam's on noisy gradients


def is_thin(weight: Tensor) -> bool:
    """As adapters and a scorer's first layer are. Their Gram matrices are small enough to decompose in each update."""
    return weight.dim() == 2 and 8 <= min(weight.shape) <= min(256, max(weight.shape) // 8)


def mark_maps(network: nn.Module) -> None:
    """Give Muon every linear map of a moderate size too. That is for an encoder that is tuned whole."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear) and 8 <= min(layer.weight.shape) <= 1024:
            layer.weight.is_map = True  # type: ignore[attr-defined]


def suits_muon(weight: Tensor) -> bool:
    return is_thin(weight) or hasattr(weight, "is_map")


def muon_steps(gradients: Sequence[Tensor], momenta: Sequence[Tensor]) -> list[Tensor]:
    """What to subtract from each weight at rate 1. The momenta are updated in place."""
    steps = [
        each.lerp(momentum.lerp_(each, 1 - _MOMENTUM), _MOMENTUM)
        for each, momentum in zip(gradients, momenta, strict=True)
    ]
    by_rank = defaultdict(list)
    for step in steps:
        by_rank[min(step.shape)].append(step.T if step.size(0) > step.size(1) else step)
    for wide in by_rank.values():  # one decomposition for each rank, since each makes a GPU wait
        grams = torch.stack([each @ each.T for each in wide])
        sizes = grams.amax((1, 2), keepdim=True).clamp(min=1e-30)  # tiny gradients would underflow
        values, vectors = torch.linalg.eigh(grams / sizes)
        scales = ((values.clamp(min=0) + _EPSILON * values[:, -1:]) * sizes[:, 0] + 1e-30).rsqrt()
        for each, whitening in zip(wide, ((vectors * scales[:, None]) @ vectors.mT), strict=True):
            each.copy_(whitening @ each).mul_(_STEP * each.size(1) ** 0.5)
    return steps
