"""An encoder's attention for bf16 on a CPU without AMX instructions, where torch's fused kernel gains nothing by it."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

_NAME = "fairseq_coref_blocks"
_BLOCK_SCORES = 2**20  # as many as stay in the cache from one product to the next


def use_block_attention(transformer: Any) -> None:
    """For inference. An encoder whose attention cannot be replaced keeps its own."""
    if transformer.config._attn_implementation == "sdpa" and transformer.is_backend_compatible():
        AttentionInterface.register(_NAME, _attend)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        transformer.set_attn_implementation(_NAME)


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """From (segments, heads, subwords, dim) to (segments, subwords, heads, dim), by plain products of a few heads."""
    segments, heads, subwords, dim = query.shape
    if not _is_ordinary(module, query, key, attention_mask, options):
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    query, squares = query * (options.get("scaling") or dim**-0.5), _BLOCK_SCORES // subwords**2
    result = value.new_empty(segments, subwords, heads, value.size(-1))
    for rows in _slices(segments, max(1, squares // heads)):
        penalty = None if attention_mask is None else _penalty(attention_mask[rows], query.dtype)
        for block in _slices(heads, squares):
            scores = query[rows, block] @ key[rows, block].mT
            if penalty is not None:
                scores += penalty
            result[rows, :, block] = (scores.softmax(-1) @ value[rows, block]).transpose(1, 2)
    return result, None


def _is_ordinary(module: nn.Module, query: Tensor, key: Tensor, mask: Tensor | None, options: dict[str, Any]) -> bool:
    segments, _, subwords, _ = query.shape
    return (
        query.is_cpu
        and query.shape == key.shape
        and subwords**2 <= _BLOCK_SCORES
        and (mask is None or (mask.dtype == torch.bool and mask.shape[:2] == (segments, 1)))
        and not getattr(module, "is_causal", True)
        and not any(options.get(name) for name in ("dropout", "is_causal", "softcap"))
        and options.get("position_bias") is None
    )


def _penalty(is_seen: Tensor, dtype: torch.dtype) -> Tensor | None:
    """What a mask adds to the scores. Most segments are full, and need none."""
    if is_seen.view(torch.uint8).amin():
        return None
    return torch.where(is_seen, torch.zeros((), dtype=dtype), torch.finfo(dtype).min)


def _slices(size: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, size, step)]
