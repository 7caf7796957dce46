"""BERT, RoBERTa and XLM-R for inference on a CPU. It computes no padding, and needs no import of transformers."""

from collections.abc import Mapping
from itertools import groupby
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_coref.coref.cpu.kernels import Linear, attention

_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
_PROJECTIONS = ("query", "key", "value")


class States(NamedTuple):
    last_hidden_state: Tensor  # (segments, subwords, dim); zeros for padding


def is_bert(config: Mapping[str, Any]) -> bool:
    return config.get("model_type") in _TYPES and config.get("hidden_act") == "gelu" and not config.get("is_decoder")


class Bert(nn.Module):
    """It has the config and the weights of transformers' encoder, and once it is fused, it is called like that.

    The weights start out uninitialised.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.config = cfg = SimpleNamespace(**config)
        sizes = {"word": cfg.vocab_size, "position": cfg.max_position_embeddings, "token_type": cfg.type_vocab_size}
        tables = {
            f"{kind}_embeddings": nn.Embedding.from_pretrained(torch.empty(size, cfg.hidden_size))
            for kind, size in sizes.items()
        }
        self.embeddings = _group(LayerNorm=nn.LayerNorm(cfg.hidden_size, cfg.layer_norm_eps), **tables)
        self.encoder = _group(layer=nn.ModuleList(_Layer(cfg) for _ in range(cfg.num_hidden_layers)))
        self.pooler = _group(dense=_empty_linear(cfg.hidden_size, cfg.hidden_size))  # never used
        self.max_subwords = cfg.max_position_embeddings - (0 if cfg.model_type == "bert" else cfg.pad_token_id + 1)

    def fuse(self) -> None:
        """Make each layer's queries, keys and values in one product. Those weights lose their names.

        Feed-forward units that add nothing to the output, as in a pruned model, are left out.
        """
        for layer in self.encoder.layer:
            inner, outer = layer.intermediate.dense, layer.output.dense
            if not (is_used := outer.weight.any(0)).all() and is_used.any():
                inner.weight, inner.bias = (nn.Parameter(each.detach()[is_used]) for each in (inner.weight, inner.bias))
                outer.weight = nn.Parameter(outer.weight.detach()[:, is_used].contiguous())
            parts, fused = list(layer.attention.self.values()), _empty_linear(1, 1)
            for name in ("weight", "bias"):
                setattr(fused, name, nn.Parameter(torch.cat([getattr(part, name).detach() for part in parts])))
            layer.attention.self = fused

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, token_type_ids: Tensor | None = None
    ) -> States:
        """A segment's padding is at its end."""
        is_real = torch.ones_like(input_ids).bool() if attention_mask is None else attention_mask.bool()
        shapes = [(len(list(same)), length) for length, same in groupby(is_real.sum(1).tolist())]
        if self.config.model_type == "bert":
            positions = is_real.cumsum(1) - 1
        else:
            is_counted = input_ids != self.config.pad_token_id
            positions = is_counted.cumsum(1) * is_counted + self.config.pad_token_id
        types = torch.zeros_like(input_ids) if token_type_ids is None else token_type_ids
        states = self.embeddings.word_embeddings(input_ids[is_real])  # (subwords, dim)
        states += self.embeddings.token_type_embeddings(types[is_real])
        states += self.embeddings.position_embeddings(positions[is_real])
        states = self.embeddings.LayerNorm(states)
        for layer in self.encoder.layer:
            states = layer(states, shapes)
        return States(states.new_zeros(*is_real.shape, states.size(1)).index_put_((is_real,), states))


class _Layer(nn.Module):
    def __init__(self, cfg: Any) -> None:
        super().__init__()
        dim, self._heads = cfg.hidden_size, cfg.num_attention_heads
        projections = _group(**{name: _empty_linear(dim, dim) for name in _PROJECTIONS})
        self.attention = _group(**{"self": projections, "output": _Output(dim, cfg)})
        self.intermediate = _group(dense=_empty_linear(dim, cfg.intermediate_size))
        self.output = _Output(cfg.intermediate_size, cfg)

    def forward(self, states: Tensor, shapes: list[tuple[int, int]]) -> Tensor:
        """`shapes` are the runs of segments of one length, as (segments, subwords)."""
        runs = self.attention.self(states).split([segments * subwords for segments, subwords in shapes])
        is_rounded = self.attention.self.int8 is not None
        attended = [
            attention(run.view(*shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4), may_round=is_rounded)
            .transpose(1, 2)
            .reshape(len(run), -1)
            for run, shape in zip(runs, shapes, strict=True)
        ]
        states = self.attention.output(torch.cat(attended), states)
        return self.output(torch.ops.aten.gelu_(self.intermediate.dense(states)), states)


class _Output(nn.Module):
    def __init__(self, inputs: int, cfg: Any) -> None:
        super().__init__()
        self.dense, self.LayerNorm = (
            _empty_linear(inputs, cfg.hidden_size),
            nn.LayerNorm(cfg.hidden_size, cfg.layer_norm_eps),
        )

    def forward(self, values: Tensor, residual: Tensor) -> Tensor:
        return self.LayerNorm(self.dense(values).add_(residual))


def _empty_linear(inputs: int, outputs: int) -> Linear:
    layer = Linear(inputs, outputs, device="meta")
    layer.weight, layer.bias = nn.Parameter(torch.empty(outputs, inputs)), nn.Parameter(torch.empty(outputs))
    return layer


def _group(**parts: nn.Module) -> Any:
    return nn.ModuleDict(parts)
