"""Products with a fixed matrix in 8 bits. Each row of the input is scaled by itself, so it depends on no other."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

_CHUNK_ELEMENTS = 2**20  # of an input and its output together; rounding them is bound by the cache's speed


class Int8Matrix:
    """`functional.linear` with a weight that is not trained. Gradients flow through it, in 8 bits too.

    A few inputs of a transformer's layer are many times as large as the rest, which rounding would then wipe out.
    Given the inputs' sizes, half of that imbalance is moved into the weights (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, input_sizes: Tensor) -> None:
        weight, sizes = weight.detach(), input_sizes.clamp(min=input_sizes.median().clamp(min=1e-6))
        self._of_inputs = (weight.square().mean(0).sqrt().clamp(min=1e-6) / sizes).sqrt()
        self._whole, scales = _rounded(weight / self._of_inputs)  # (outputs, inputs)
        self._of_outputs, self._bias = scales[:, 0], bias

    def __call__(self, values: Tensor) -> Tensor:
        return _Product.apply(values, self)

    def forward(self, values: Tensor) -> Tensor:
        return _multiply(values, self._of_inputs, self._whole.T, self._of_outputs, self._bias)

    def backward(self, gradient: Tensor) -> Tensor:
        return _multiply(gradient, self._of_outputs, self._whole, self._of_inputs, None)


@torch.no_grad()
def input_sizes(layers: Sequence[nn.Linear], run: Callable[[], object]) -> dict[nn.Module, Tensor]:
    """The root mean square of each input of those `layers` that `run` calls."""
    sizes: dict[nn.Module, Tensor] = {}

    def measure(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        sizes.setdefault(layer, inputs[0].flatten(0, -2).square().mean(0).sqrt())

    hooks = [layer.register_forward_pre_hook(measure) for layer in layers]
    try:
        run()
    finally:
        for hook in hooks:
            hook.remove()
    return sizes


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, matrix: Int8Matrix) -> Tensor:
        ctx.matrix = matrix
        return matrix.forward(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.backward(gradient), None


def _multiply(values: Tensor, before: Tensor, whole: Tensor, after: Tensor, bias: Tensor | None) -> Tensor:
    """`(values * before) @ whole * after + bias`."""
    rows, result = values.reshape(-1, len(whole)), values.new_empty(*values.shape[:-1], len(after))
    chunks = 1 + len(rows) * sum(whole.shape) // _CHUNK_ELEMENTS
    for own, sums in zip(rows.chunk(chunks), result.view(-1, len(after)).chunk(chunks), strict=True):
        rounded, scales = _rounded(own * before)
        sums.copy_(torch._int_mm(rounded, whole)).mul_(scales)
        if bias is None:
            sums.mul_(after)
        else:
            torch.addcmul(bias, sums, after, out=sums)
    return result


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers up to 127, and each row's scale (rows, 1). It overwrites `rows`."""
    scales = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-20) / 127
    return rows.mul_(scales.reciprocal()).round_().to(torch.int8), scales
