"""Running any Hugging Face encoder-decoder on bare sentences.

Families differ in how they scale embeddings, states and logits. So the model always runs its own `forward`, and we
reach in at the two places that all of them have: after the source embedding, and before the output projection.
"""

import inspect
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_coref.augment.subwords.huggingface import HuggingFaceTokenizer
from fairseq_coref.errors import InputError

Change = Callable[[Tensor], Tensor]


class Encoding(NamedTuple):
    """The encoder's output, with the prefix and the language tags."""

    states: Tensor  # (rows, subwords, dim)
    is_real: Tensor  # (rows, subwords)

    def select(self, rows: Tensor) -> "Encoding":
        """As many rows as before are the same sentences: beams only ever swap within their own."""
        return self if len(rows) == len(self.states) else Encoding(self.states[rows], self.is_real[rows])


class DecoderCache:
    """The decoder's keys and values for the subwords that it has read."""

    def __init__(self) -> None:
        from transformers import DynamicCache, EncoderDecoderCache

        self.layers = EncoderDecoderCache(DynamicCache(), DynamicCache())
        self.rows = self.subwords = 0

    def select(self, rows: Tensor) -> None:
        self.layers.self_attention_cache.reorder_cache(rows)
        if len(rows) != self.rows:  # as in `Encoding.select`
            self.layers.cross_attention_cache.reorder_cache(rows)
        self.rows = len(rows)


class Network:
    """Takes fairseq's ids: sources end in EOS and are padded on the right, and the decoder's input starts with EOS."""

    def __init__(self, transformer: Any, source: HuggingFaceTokenizer, target: HuggingFaceTokenizer) -> None:
        self.transformer, self._pad = transformer, source.pad_id
        self.before, self.after = source.before, source.after
        self.lead = lead_of((transformer.generation_config, transformer.config), target)
        arguments = inspect.signature(transformer.forward).parameters
        self._cache_argument = "cache" if "cache" in arguments else "past_key_values"  # renamed within transformers 5

    @property
    def source_embedding(self) -> nn.Embedding:
        return self.transformer.get_encoder().get_input_embeddings()

    @property
    def target_embedding(self) -> nn.Embedding:
        return self.transformer.get_decoder().get_input_embeddings()

    @property
    def head(self) -> nn.Linear:
        return self.transformer.get_output_embeddings()

    def source_mask(self, sources: Tensor) -> Tensor:
        """Which of the encoder's states are real."""
        return F.pad(sources != self._pad, (len(self.before) + len(self.after), 0), value=True)

    def encode(self, sources: Tensor, additions: Tensor | None = None) -> Encoding:
        """`additions` (sentences, subwords, dim) are added to the embeddings, in units of each embedding's own size."""
        is_real = self.source_mask(sources)
        ids = torch.cat([_rows(self.before, sources), F.pad(sources, (0, len(self.after)), value=self._pad)], dim=1)
        if self.after:
            ends = is_real.sum(1, keepdim=True) + torch.arange(-len(self.after), 0, device=ids.device)
            ids = ids.scatter(1, ends, _rows(self.after, sources))

        def add(_: nn.Module, __: Any, embeddings: Tensor) -> Tensor:
            assert additions is not None
            return embeddings + F.pad(additions, (0, 0, len(self.before), len(self.after))) * size_of(embeddings)

        with nullcontext() if additions is None else self.source_embedding.register_forward_hook(add):
            return Encoding(self.transformer.get_encoder()(input_ids=ids, attention_mask=is_real)[0], is_real)

    def decode(
        self, inputs: Tensor, encoding: Encoding, before_head: Change, cache: DecoderCache | None = None
    ) -> Tensor:
        """The logits for what `before_head` makes of the last states (rows, subwords, dim), such as a few of them.

        With `cache`, the `inputs` are those that follow it.
        """
        from transformers.modeling_outputs import BaseModelOutput

        rows, subwords = inputs.shape
        if cache is None or not cache.subwords:
            inputs = torch.cat([_rows(self.lead, inputs), inputs[:, 1:]], dim=1)
        with self.head.register_forward_pre_hook(lambda _, states: before_head(states[0][:, -subwords:])):
            logits = self.transformer(
                encoder_outputs=BaseModelOutput(last_hidden_state=encoding.states),
                attention_mask=encoding.is_real,
                decoder_input_ids=inputs,
                use_cache=cache is not None,
                **{self._cache_argument: cache and cache.layers},
            ).logits
        if cache is not None:
            cache.rows, cache.subwords = rows, cache.subwords + subwords
        return logits


def size_of(vectors: Tensor) -> Tensor:
    """Each vector's root mean square, as a constant. It is 23 for an embedding of T5, and about 1 for Marian's."""
    return vectors.detach().float().square().mean(-1, keepdim=True).sqrt().to(vectors.dtype)


def lead_of(configs: Iterable[Any], target: HuggingFaceTokenizer) -> tuple[int, ...]:
    """What the decoder reads before the sentence. Where a tag ends the target, as in mBART, it also starts it."""
    starts = [*target.after[-1:], *(getattr(config, "decoder_start_token_id", None) for config in configs)]
    start = next((each for each in starts if each is not None), None)
    if start is None:
        raise InputError(f"{target.name}: its config has no decoder_start_token_id")
    return start, *target.before


def _rows(ids: tuple[int, ...], like: Tensor) -> Tensor:
    return like.new_tensor(ids).expand(len(like), -1)
