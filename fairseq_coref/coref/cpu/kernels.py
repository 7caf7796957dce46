"""Products and dropout that are faster on a CPU than torch's choice. On other devices they are torch's own."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_IS_INTEL = hasattr(torch.cpu, "get_capabilities") and "Intel" in torch.cpu.get_capabilities().get("cpu_name", "")
_MKL_IS_SLOW = HAS_ONEDNN and torch.backends.cpu.get_cpu_capability() == "AVX512" and not _IS_INTEL
_ONEDNN_PRODUCTS = 2**23  # in a smaller product, oneDNN's set-up costs more than it saves
_BF16_SUBWORDS = 192  # nor does bf16 pay for the attention of a shorter segment


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`, but by oneDNN for fp32 on AMD with AVX-512, where MKL is half as fast."""
    if not _wants_onednn(values, weight):
        return functional.linear(values, weight, bias)
    if torch.is_grad_enabled():
        return _OneDnnLinear.apply(values, weight, bias)
    return _onednn_linear(values, weight, bias)


def add_linear(sums: Tensor, values: Tensor, weight: Tensor) -> None:
    """`sums += linear(values, weight)`, where possible without a tensor in between. `sums` is contiguous."""
    if _wants_onednn(values, weight):
        sums += linear(values, weight)
    else:
        sums.view(-1, len(weight)).addmm_(values.flatten(0, -2), weight.T)


def attention(parts: Tensor, may_round: bool) -> Tensor:
    """From queries, keys and values as (3, segments, heads, subwords, dim) to (segments, heads, subwords, dim).

    Where MKL is slow, bf16 takes half the time, and changes an encoder's vectors a tenth as much as int8 does.
    """
    if not (may_round and _MKL_IS_SLOW and parts.size(3) >= _BF16_SUBWORDS and cpu_has_bf16()):
        return functional.scaled_dot_product_attention(*parts)
    attended, rounded = torch.empty_like(parts[0]), parts.to(torch.bfloat16, memory_format=torch.contiguous_format)
    rounded[0] *= parts.size(4) ** -0.5
    for segment, (queries, keys, values) in enumerate(rounded.unbind(1)):  # one by one, their scores stay in the cache
        attended[segment] = (queries @ keys.mT).softmax(-1) @ values
    return attended


def cpu_has_bf16() -> bool:
    if not torch.backends.mkldnn.is_available():
        return False
    if HAS_ONEDNN:  # on older x86 processors oneDNN would only emulate it
        return torch.cpu._is_avx512_bf16_supported()
    return torch.ops.mkldnn._is_mkldnn_bf16_supported()


class Linear(nn.Linear):
    """With `int8` it still keeps its float weights, as some callers multiply by a part of them."""

    int8: Callable[[Tensor], Tensor] | None = None

    def forward(self, values: Tensor) -> Tensor:
        return linear(values, self.weight, self.bias) if self.int8 is None else self.int8(values)


class Dropout(nn.Dropout):
    """A CPU draws its random numbers one after another, so each is cut into four. That rounds `p` to 16 bits."""

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 1):
            return super().forward(values)
        draws = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        noise = draws.view(torch.int16)[: values.numel()].view(values.shape)
        is_kept = torch.ge(noise, int(self.p * 2**16) - 2**15).view(torch.uint8)  # bool is slow to convert
        return values * is_kept.to(values.dtype).div_(1 - self.p)


def use_fast_layers(network: nn.Module) -> None:
    """Turn the network's plain layers into ours. Its weights and their names stay as they are."""
    faster: dict[type, type[nn.Module]] = {nn.Linear: Linear, nn.Dropout: Dropout}
    for layer in network.modules():
        layer.__class__ = faster.get(type(layer), type(layer))


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(values, weight)
        return _onednn_linear(values, weight, bias).detach()  # it may be a view, which callers could not overwrite

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, weight = ctx.saved_tensors
        for_values, for_weight, for_bias = ctx.needs_input_grad
        rows = gradient.flatten(0, -2)
        return (
            _onednn_linear(gradient, weight.T) if for_values else None,
            _onednn_linear(rows.T, values.flatten(0, -2).T) if for_weight else None,
            rows.sum(0) if for_bias else None,
        )


def _onednn_linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    weight = weight if weight.T.is_contiguous() else weight.contiguous()  # any other layout has no fast kernel
    return torch.ops.mkldnn._linear_pointwise(values, weight, bias, "none", [], "")


def _wants_onednn(values: Tensor, weight: Tensor) -> bool:
    return (
        _MKL_IS_SLOW
        and values.is_cpu
        and values.dim() > 1
        and values.dtype == weight.dtype == torch.float32
        and values.numel() * len(weight) >= _ONEDNN_PRODUCTS
        and not torch.is_autocast_enabled("cpu")
    )
