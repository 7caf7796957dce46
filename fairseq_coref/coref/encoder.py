"""The first stage: a vector for each word in its context."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.layers import Gate, take


class Words(NamedTuple):
    starts: Tensor  # (words, dim) for a word that begins a span
    ends: Tensor  # (words, dim) for a word that ends one
    contents: Tensor  # (words, dim) what the attended head of a span sums


class TransformerEncoder(nn.Module):
    """A Hugging Face encoder. A word starts with its first piece, ends with its last, and holds their mean."""

    def __init__(self, transformer: Any, cfg: NetworkConfig) -> None:
        super().__init__()
        self.transformer = transformer
        self.dim: int = transformer.config.hidden_size
        self.merge = Gate(self.dim) if cfg.overlap_segments else None

    def forward(self, batch: Batch) -> Words:
        pieces = self.encode_pieces(batch)
        stop_piece = batch.word_pieces.cumsum(0)
        sums = pieces.new_zeros(len(stop_piece), self.dim).index_add_(0, batch.piece_word, pieces)
        return Words(
            starts=take(pieces, stop_piece - batch.word_pieces),
            ends=take(pieces, stop_piece - 1),
            contents=sums / batch.word_pieces[:, None],
        )

    def encode_pieces(self, batch: Batch) -> Tensor:
        sizes = [segments * pieces for segments, pieces in batch.group_shapes]
        groups = zip(batch.group_shapes, batch.slot_ids.split(sizes), batch.slot_is_real.split(sizes), strict=True)
        states = [
            self.transformer(input_ids=ids.view(shape), attention_mask=is_real.view(shape).long()).last_hidden_state
            for shape, ids, is_real in groups
        ]
        views = take(torch.cat([group.flatten(0, 1) for group in states]), batch.piece_slots)  # (views, pieces, dim)
        return views[0] if self.merge is None else self.merge(*views)  # (pieces, dim)
