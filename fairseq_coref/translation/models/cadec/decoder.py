"""The second decoder. Each layer attends to its own prefix, the source memory and the target memory, in that order."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from fairseq import utils
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor, nn

from fairseq_coref.translation.models.cadec.memory import Memory


class Shape(NamedTuple):
    dim: int
    ffn_dim: int
    heads: int
    layers: int
    pre_norm: bool
    activation: str
    dropout: float
    attention_dropout: float
    activation_dropout: float


class Memories(NamedTuple):
    source: Memory
    target: Memory
    rows_per_example: int = 1  # beams or candidates, which lie side by side in the decoder's batch
    current: Any = None  # for a decoder that is stacked on the base's: the sentence as that one takes it


class Attention(nn.Module):
    """Attention to keys and values that are already projected."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.dropout = shape.heads, shape.attention_dropout
        self.q_proj = nn.Linear(shape.dim, shape.dim)
        self.out_proj = nn.Linear(shape.dim, shape.dim)

    def forward(self, x: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None, causal: bool = False) -> Tensor:
        queries = self.split_heads(self.q_proj(x).view(len(keys), -1, x.size(-1)))  # an example's rows become one
        read = F.scaled_dot_product_attention(queries, keys, values, bias, self.dropout * self.training, causal)
        return self.out_proj(read.transpose(1, 2).reshape(x.shape))

    def split_heads(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # (rows, heads, subwords, head_dim)


class SelfAttention(Attention):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.k_proj = nn.Linear(shape.dim, shape.dim)
        self.v_proj = nn.Linear(shape.dim, shape.dim)

    def attend(self, x: Tensor, cache: list[Tensor] | None) -> Tensor:
        """In incremental decoding, `x` is the next steps, and `cache` holds the keys and values so far."""
        keys, values = self.split_heads(self.k_proj(x)), self.split_heads(self.v_proj(x))
        steps, is_first, is_seen = x.size(1), not cache, None
        if cache:
            keys, values = torch.cat([cache[0], keys], dim=2), torch.cat([cache[1], values], dim=2)
            if steps > 1:
                is_seen = x.new_ones(steps, keys.size(2), dtype=torch.bool).tril(keys.size(2) - steps)
        if cache is not None:
            cache[:] = keys, values
        return self(x, keys, values, is_seen, causal=is_first)


class Layer(nn.Module):
    """Parts that fairseq's decoder layer also has go by its names, so that they can start from the base's weights."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.pre_norm = shape.pre_norm
        self.self_attn, self.self_attn_layer_norm = SelfAttention(shape), nn.LayerNorm(shape.dim)
        self.encoder_attn, self.encoder_attn_layer_norm = Attention(shape), nn.LayerNorm(shape.dim)
        self.target_attn, self.target_attn_layer_norm = Attention(shape), nn.LayerNorm(shape.dim)
        self.fc1, self.fc2 = nn.Linear(shape.dim, shape.ffn_dim), nn.Linear(shape.ffn_dim, shape.dim)
        self.final_layer_norm = nn.LayerNorm(shape.dim)
        self.activation = utils.get_activation_fn(shape.activation)
        self.dropout, self.activation_dropout = nn.Dropout(shape.dropout), nn.Dropout(shape.activation_dropout)

    def forward(
        self, x: Tensor, source: tuple[Tensor, ...], target: tuple[Tensor, ...], cache: list[Tensor] | None
    ) -> Tensor:
        x = self._residual(x, self.self_attn_layer_norm, lambda x: self.self_attn.attend(x, cache))
        x = self._residual(x, self.encoder_attn_layer_norm, lambda x: self.encoder_attn(x, *source))
        # Always pre-norm: with its output at zero, this part then changes nothing in a copy of the base.
        x = x + self.dropout(self.target_attn(self.target_attn_layer_norm(x), *target))
        return self._residual(x, self.final_layer_norm, self._feed_forward)

    def _feed_forward(self, x: Tensor) -> Tensor:
        return self.fc2(self.activation_dropout(self.activation(self.fc1(x))))

    def _residual(self, x: Tensor, norm: nn.Module, part: Callable[[Tensor], Tensor]) -> Tensor:
        return x + self.dropout(part(norm(x))) if self.pre_norm else norm(x + self.dropout(part(x)))


class ContextLayers(nn.ModuleList):
    def __init__(self, shape: Shape) -> None:
        super().__init__(Layer(shape) for _ in range(shape.layers))

    def forward(self, x: Tensor, memories: Memories, incremental_state: dict[str, Any] | None) -> Tensor:
        source, target = memories.source, memories.target
        for depth, layer in enumerate(self):
            cache = None if incremental_state is None else incremental_state.setdefault(f"cadec.{depth}", [])
            x = layer(x, (*source.layers[depth], source.bias), (*target.layers[depth], target.bias), cache)
        return x

    def reorder(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        for depth in range(len(self)):
            cache = incremental_state[f"cadec.{depth}"]
            cache[:] = [tensor.index_select(0, new_order) for tensor in cache]


class ContextDecoder(FairseqIncrementalDecoder):
    """`embedding` is the base's, and frozen. The output layer is the decoder's own."""

    def __init__(self, shape: Shape, dictionary: Any, embedding: nn.Module) -> None:
        super().__init__(dictionary)
        self.embedding, self.dropout = embedding, nn.Dropout(shape.dropout)
        self.layers = ContextLayers(shape)
        self.layer_norm = nn.LayerNorm(shape.dim) if shape.pre_norm else nn.Identity()
        self.output_projection = nn.Linear(shape.dim, len(dictionary), bias=False)
        nn.init.normal_(self.output_projection.weight, std=shape.dim**-0.5)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Memories, incremental_state: dict[str, Any] | None = None
    ) -> tuple[Tensor, None]:
        x = self.dropout(self.embedding(prev_output_tokens, incremental_state))  # (rows, subwords, dim)
        return self.output_projection(self.layer_norm(self.layers(x, encoder_out, incremental_state))), None

    def reorder_incremental_state_scripting(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        self.layers.reorder(incremental_state, new_order)
