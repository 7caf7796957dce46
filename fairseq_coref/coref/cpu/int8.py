"""Products with a fixed matrix in 8 bits. Each row of the input is scaled by itself, so it depends on no other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.cpu.kernels import Linear

_CHUNK_ELEMENTS = 2**22  # of an input and its output together; rounding them is bound by the cache's speed
# Without VNNI instructions, two products are summed in 16 bits, which 255 * 64 * 2 just fits. The same bound holds on
# every CPU, so that what was measured on one is true of the others.
_LARGEST_WEIGHT = 64
_ROUNDER = torch.tensor(1.5 * 2**23)  # added to a float, it leaves the nearest whole number in the lowest bits


class Spread(NamedTuple):
    """Of each input of a layer."""

    mean: Tensor
    deviation: Tensor


class Int8Matrix:
    """`functional.linear` with a weight that is not trained. Gradients flow through it, in 8 bits too.

    A few inputs of a transformer's layer are many times as large as the rest, which rounding would then wipe out. So
    their means are moved into the bias, and part of the imbalance into the weights (SmoothQuant, Xiao et al. 2023).
    """

    @torch.no_grad()
    def __init__(self, weight: Tensor, bias: Tensor | None, inputs: Spread) -> None:
        sizes = inputs.deviation.clamp(min=inputs.deviation.median().clamp(min=1e-6))
        self._of_inputs = (weight.square().mean(0).clamp(min=1e-12) / sizes) ** 0.25
        self._shift, self._bias = -inputs.mean * self._of_inputs, weight @ inputs.mean + (0 if bias is None else bias)
        rows = weight / self._of_inputs
        scales = rows.abs().amax(1, keepdim=True).clamp(min=1e-20) / _LARGEST_WEIGHT
        self._whole, self._of_outputs = rows.div_(scales).round_().to(torch.int8), scales[:, 0]

    def __call__(self, values: Tensor) -> Tensor:
        return _Product.apply(values, self) if values.requires_grad else self.forward(values)

    def forward(self, values: Tensor) -> Tensor:
        return self._packed.times(values, self._of_inputs, self._shift, self._bias)

    def backward(self, gradient: Tensor) -> Tensor:
        zero = gradient.new_zeros(())
        return self._transposed.times(gradient, self._of_outputs, zero, zero)

    def __getstate__(self) -> dict[str, Any]:
        """What oneDNN has laid out cannot be pickled."""
        return {name: value for name, value in vars(self).items() if not isinstance(value, _Packed)}

    @cached_property
    def _packed(self) -> "_Packed":
        return _Packed(self._whole, self._of_outputs)

    @cached_property
    def _transposed(self) -> "_Packed":
        return _Packed(self._whole.T.contiguous(), self._of_inputs)


@contextmanager
def input_spreads(layers: Sequence[Linear]) -> Iterator[dict[Linear, Spread]]:
    """Fills with those `layers` that are called meanwhile."""
    spreads: dict[Linear, Spread] = {}

    def measure(layer: Linear, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].detach().flatten(0, -2)
        mean = rows.mean(0)
        spreads.setdefault(layer, Spread(mean, (rows - mean).square().mean(0).sqrt()))

    hooks = [layer.register_forward_pre_hook(measure) for layer in layers]
    try:
        yield spreads
    finally:
        for hook in hooks:
            hook.remove()


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, matrix: Int8Matrix) -> Tensor:
        ctx.matrix = matrix
        return matrix.forward(values).detach()  # it may be a view, which callers could not overwrite

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.backward(gradient), None


class _Packed:
    """Whole numbers (outputs, inputs) with a scale for each output, laid out for oneDNN."""

    def __init__(self, whole: Tensor, scales: Tensor) -> None:
        self._weight = torch.ops.onednn.qlinear_prepack(whole, None), scales, torch.zeros_like(scales).long()
        self._sums, self._row_elements = whole.sum(1, dtype=torch.int32) * scales, sum(whole.shape)

    def times(self, values: Tensor, factors: Tensor, shift: Tensor, bias: Tensor) -> Tensor:
        """`linear(values * factors + shift, weight, bias)`."""
        rows, results = values.flatten(0, -2), []
        for own in rows.chunk(1 + len(rows) * self._row_elements // _CHUNK_ELEMENTS):
            own = torch.addcmul(shift, own, factors)
            least = own.amin(1, keepdim=True)
            scales = (own.amax(1, keepdim=True) - least).clamp_(min=1e-20) / 255
            rounded = own.sub_(least).mul_(scales.reciprocal()).add_(_ROUNDER).view(torch.int32).to(torch.uint8)
            sums = torch.ops.onednn.qlinear_pointwise(
                rounded, 1.0, 0, *self._weight, None, 1.0, 0, torch.float32, "none", [], ""
            )
            results.append(sums.mul_(scales).addcmul_(least, self._sums).add_(bias))
        return (results[0] if len(results) == 1 else torch.cat(results)).unflatten(0, values.shape[:-1])
