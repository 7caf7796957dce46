"""The first stage: a vector for each word in its context."""

from collections.abc import Iterator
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


class WordEncoder(nn.Module):
    """Takes a `Batch` and gives `Words`."""

    dim: int  # of the starts and ends
    content_dim: int
    transformer: Any  # a Hugging Face encoder, or None

    @property
    def tuned_transformer(self) -> Any:
        """The same, or None if training leaves it as it is."""
        return self.transformer


class TransformerEncoder(WordEncoder):
    """A Hugging Face encoder. A word starts with its first subword, ends with its last, and holds their mean."""

    def __init__(self, transformer: Any, cfg: NetworkConfig) -> None:
        super().__init__()
        self.transformer = transformer
        self.dim = self.content_dim = transformer.config.hidden_size
        self.merge = Gate(self.dim) if cfg.overlap_segments else None
        self.standardizer = Standardizer(self.dim) if cfg.standardize else None

    def forward(self, batch: Batch) -> Words:
        subwords = self.encode_subwords(batch)
        if self.standardizer is not None:
            subwords = self.standardizer(subwords)
        stop_subword = batch.word_subwords.cumsum(0)
        return Words(
            take(subwords, stop_subword - batch.word_subwords),
            take(subwords, stop_subword - 1),
            word_means(subwords, batch),
        )

    def encode_subwords(self, batch: Batch) -> Tensor:
        states = [self.transformer(**inputs).last_hidden_state.flatten(0, 1) for inputs in segment_groups(batch)]
        views = take(torch.cat(states), batch.subword_slots)  # (views, subwords, dim)
        return views[0] if self.merge is None else self.merge(*views)  # (subwords, dim)


class Standardizer(nn.Module):
    """A fixed shift and scale for each dimension.

    A few of RoBERTa's outputs are fifty times as large as the rest, and would drown them in the products of two spans.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(dim))
        self.register_buffer("scale", torch.ones(dim))

    def fit(self, subwords: Tensor) -> None:
        """Scale to the deviation of BERT's outputs, for which the head's learning rates were chosen."""
        deviation, mean = torch.std_mean(subwords, dim=0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(0.5 / deviation.clamp(min=0.01))

    def forward(self, subwords: Tensor) -> Tensor:
        return (subwords - self.mean) * self.scale


def segment_groups(batch: Batch) -> Iterator[dict[str, Tensor]]:
    """The arguments of each call of a Hugging Face encoder."""
    slots = {"input_ids": batch.slot_ids, "attention_mask": batch.slot_is_real.long()}
    if (is_capitalised := batch.inputs.get("is_capitalised")) is not None:
        slots["token_type_ids"] = torch.zeros_like(batch.slot_ids)
        slots["token_type_ids"][batch.subword_slots] = is_capitalised[batch.subword_word].long()
    sizes = [segments * subwords for segments, subwords in batch.group_shapes]
    for shape, *parts in zip(batch.group_shapes, *(each.split(sizes) for each in slots.values()), strict=True):
        yield {name: part.view(shape) for name, part in zip(slots, parts, strict=True)}


def word_means(subwords: Tensor, batch: Batch) -> Tensor:
    """From (subwords, dim) to (words, dim)."""
    sums = subwords.new_zeros(len(batch.word_subwords), subwords.size(1)).index_add_(0, batch.subword_word, subwords)
    return sums / batch.word_subwords[:, None]


class GuidelineShift(nn.Module):
    """Tells the head whose annotation guidelines a document follows, by scaling and shifting the word vectors.

    Number 0, the default guidelines, leaves them as they are. The encoder is not told, so corpora share all of it.
    """

    def __init__(self, count: int, dim: int) -> None:
        super().__init__()
        self.scale, self.shift = (nn.Embedding(1 + count, dim, padding_idx=0) for _ in range(2))
        nn.init.zeros_(self.scale.weight)
        self.shift.weight.data *= 0.15  # the scorers can tell the corpora apart from the first update

    def forward(self, words: Words, batch: Batch) -> Words:
        tables = 1 + self.scale(batch.document_guidelines), self.shift(batch.document_guidelines)
        scale, shift = (take(table, batch.word_document) for table in tables)
        return Words(*(shift.addcmul(vectors, scale) for vectors in words))
