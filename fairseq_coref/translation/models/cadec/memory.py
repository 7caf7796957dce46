"""What the second decoder attends to: the base's states for all sentences of a window."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Sentences(NamedTuple):
    """Padded sentences on their way into a memory."""

    features: Tensor  # (sentences, subwords, features)
    is_real: Tensor  # (sentences, subwords)
    examples: Tensor  # (sentences,) whose memory each joins
    distances: Tensor  # (sentences,) 0 for the current sentence


class Memory(NamedTuple):
    """One side's keys and values. All beams or candidates of an example read the same row."""

    layers: list[tuple[Tensor, Tensor]]  # keys and values, each (examples, heads, subwords, head_dim)
    bias: Tensor  # (examples, 1, 1, subwords), added to the attention scores

    def select(self, examples: Tensor) -> "Memory":
        return Memory([(keys[examples], values[examples]) for keys, values in self.layers], self.bias[examples])


class MemoryProjection(nn.Module):
    """Joins the one-hot distance to each subword, and makes the keys and values of all layers.

    Padding is taken out first, and each example's sentences end up in one row.
    """

    def __init__(self, features: int, dim: int, heads: int, layers: int, context: int, context_bias: float) -> None:
        super().__init__()
        self.heads, self.distances, self.context_bias = heads, context + 1, context_bias
        self.one_hot_scale = one_hot_scale(dim)
        self.keys = nn.ModuleList(nn.Linear(features + self.distances, dim) for _ in range(layers))
        self.values = nn.ModuleList(nn.Linear(features + self.distances, dim) for _ in range(layers))

    def forward(self, parts: Sequence[Sentences], examples: int) -> Memory:
        def per_subword(values: Sequence[Tensor]) -> Tensor:
            spread = (value[:, None].expand_as(part.is_real) for value, part in zip(values, parts, strict=True))
            return torch.cat([each.flatten() for each in spread])

        real = torch.cat([part.is_real.flatten() for part in parts]).nonzero()[:, 0]
        owners, order = per_subword([part.examples for part in parts])[real].sort(stable=True)
        real = real[order]
        distances = per_subword([part.distances for part in parts])[real]
        features = torch.cat([part.features.flatten(0, 1) for part in parts])[real]  # (real subwords, features)
        one_hot = F.one_hot(distances, self.distances).to(features.dtype) * self.one_hot_scale
        features = torch.cat([features, one_hot], dim=-1)

        lengths = torch.bincount(owners, minlength=examples)
        is_real = torch.arange(int(lengths.max()), device=lengths.device) < lengths[:, None]  # (examples, subwords)
        slots = is_real.flatten().nonzero()[:, 0]

        def in_rows(packed: Tensor) -> Tensor:
            rows = packed.new_zeros(is_real.numel(), packed.size(1)).index_copy_(0, slots, packed)
            return rows.view(*is_real.shape, self.heads, -1).transpose(1, 2)

        layers = [
            (in_rows(keys(features)), in_rows(values(features)))
            for keys, values in zip(self.keys, self.values, strict=True)
        ]
        bias = layers[0][0].new_full((is_real.numel(),), -torch.inf)
        bias[slots] = (distances > 0).to(bias.dtype) * self.context_bias
        return Memory(layers, bias.view(examples, 1, 1, -1))


def one_hot_scale(dim: int) -> float:
    """The height of a one-hot feature beside `dim` states of unit variance. At 1 it is drowned, and learned late."""
    return dim**0.5 / 2
