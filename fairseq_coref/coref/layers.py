"""Small parts that the stages of the network share."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from fairseq_coref.coref.config import NetworkConfig

_CPU_ELEMENTS = 2**21  # a chunk that stays in a CPU's cache
_GPU_ELEMENTS = 2**25  # a chunk that keeps a GPU busy


class Scorer(nn.Module):
    """A feed-forward network from concatenated parts to one score.

    Its first layer is a sum of one product for each part. A caller that has the same part in many inputs multiplies
    it once, by `part_weights`, and hands the sum with the bias to `finish`.
    """

    def __init__(self, part_dims: list[int], cfg: NetworkConfig) -> None:
        super().__init__()
        self.part_dims = part_dims
        self.first = nn.Linear(sum(part_dims), cfg.scorer_dim)
        self.middle = nn.ModuleList(nn.Linear(cfg.scorer_dim, cfg.scorer_dim) for _ in range(cfg.scorer_layers - 1))
        self.last = nn.Linear(cfg.scorer_dim, 1)
        self.dropout = nn.Dropout(cfg.dropout)

    def part_weights(self) -> list[Tensor]:
        """The first layer's matrix (scorer dim, part dim) for each part, in the type that products are computed in."""
        weight = self.first.weight
        return [part.contiguous() for part in weight.to(product_dtype(weight)).split(self.part_dims, dim=1)]

    def finish(self, hidden: Tensor) -> Tensor:
        """From the first layer's sums (rows, options, dim), which it overwrites, to fp32 scores (rows, options)."""
        for layer in self.middle:
            hidden = layer(hidden.relu_() * self._dropout_mask(hidden) if self.training else hidden.relu_())
        if self.training:  # masking the last weights is the same as masking their inputs, and far less work
            weights = self.last.weight.to(hidden.dtype) * self._dropout_mask(hidden)
            return (hidden.relu_() @ weights.mT).squeeze(-1).float() + self.last.bias
        return (hidden.relu_() @ self.last.weight[0].to(hidden.dtype)).float() + self.last.bias

    def _dropout_mask(self, hidden: Tensor) -> Tensor:
        """One mask for all options of a row, which saves random numbers and compares the options on equal terms."""
        return self.dropout(torch.ones_like(hidden[:, :1]))


class Prior(nn.Module):
    """A learned score for each value of a feature. It starts at zero."""

    def __init__(self, num_values: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.randn(num_values, cfg.feature_dim))
        self.direction = nn.Parameter(torch.zeros(cfg.feature_dim))

    def forward(self) -> Tensor:
        return (self.embedding.float() * self.direction.float()).sum(-1)  # (values)


class Gate(nn.Module):
    """A learned, element-wise interpolation of two vectors."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.layer = nn.Linear(2 * dim, dim)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        share = self.layer(torch.cat([first, second], dim=-1)).sigmoid()
        return share * first + (1 - share) * second


class Chunked(nn.Module):
    """A stage that works through its rows in chunks, so that its memory does not grow with the text."""

    recompute = False  # gradient checkpointing: keep no activations of a chunk

    def in_chunks(self, compute: Callable[[slice], Tensor], rows: Tensor, row_elements: int) -> Tensor:
        """Concatenate `compute` over slices of `rows`, each of which takes `row_elements` of memory."""
        chunks = row_chunks(len(rows), row_elements, rows.device)
        if self.recompute and torch.is_grad_enabled():
            return torch.cat([checkpoint(compute, chunk, use_reentrant=False) for chunk in chunks])
        return torch.cat([compute(chunk) for chunk in chunks])


def row_chunks(num_rows: int, row_elements: int, device: torch.device) -> list[slice]:
    budget = _CPU_ELEMENTS if device.type == "cpu" else _GPU_ELEMENTS
    step = max(16, budget // row_elements)
    return [slice(start, min(start + step, num_rows)) for start in range(0, num_rows, step)]


def take(table: Tensor, indices: Tensor) -> Tensor:
    """`table[indices]`, but with a backward pass that is deterministic on several CPU threads."""
    return table.index_select(0, indices.flatten()).unflatten(0, indices.shape)


def sum_rows(table: Tensor, indices: Tensor) -> Tensor:
    """`table[indices].sum(-2)` as one product, which is far faster for a short table. No index repeats in a sum."""
    return table.new_zeros(*indices.shape[:-1], len(table)).scatter_(-1, indices, 1) @ table


def product_dtype(values: Tensor) -> torch.dtype:
    """The type that autocast gives a product of `values`. Casting once saves a cast in every chunk."""
    device = values.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else values.dtype
