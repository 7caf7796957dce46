"""Muon (Jordan et al. 2024) for thin matrices: a step along their momentum, with all its singular values made equal."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.9
_EPSILON = 1e-5  # times the largest eigenvalue; far smaller ones are rounding noise, and must not be amplified
_STEP = 0.25  # the root mean square of a step at rate 1, which is about Adam's on noisy gradients


def is_thin(weight: Tensor) -> bool:
    """As adapters and a scorer's first layer are. Their Gram matrices are small enough to decompose in each update."""
    return weight.dim() == 2 and 8 <= min(weight.shape) <= min(256, max(weight.shape) // 8)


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
        values, vectors = torch.linalg.eigh(torch.stack([each @ each.T for each in wide]).double())
        scales = (values + _EPSILON * values[:, -1:] + 1e-30).rsqrt()
        for each, whitening in zip(wide, ((vectors * scales[:, None]) @ vectors.mT).float(), strict=True):
            each.copy_(whitening @ each).mul_(_STEP * each.size(1) ** 0.5)
    return steps
