"""The second stage: which spans may be mentions, and a vector for each (thesis 4.1.1)."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.cpu.kernels import linear
from fairseq_coref.coref.encoder import Words
from fairseq_coref.coref.layers import Chunked, Prior, Scorer, take
from fairseq_coref.coref.pruning import prune


class Traits(NamedTuple):
    """What the features of a pair of spans are computed from, each as (spans)."""

    document: Tensor
    position: Tensor  # the span's number in the batch, or in the whole text if that is resolved in windows
    block: Tensor
    speaker: Tensor
    genre: Tensor
    first_form: Tensor
    last_form: Tensor
    head_form: Tensor
    width: Tensor
    zero: Tensor  # 0 for a span of the text; else `zero_code`, and the span's words are the zero's parent
    before_gap: Tensor  # the words on either side of a joined span's gap, counted from its first word; else 0
    after_gap: Tensor


class Spans(NamedTuple):
    """The spans of all documents, in text order."""

    first_word: Tensor  # (spans)
    last_word: Tensor  # (spans)
    head_word: Tensor  # (spans) the word with the most attention
    vectors: Tensor  # (spans, dim)
    scores: Tensor  # (spans) mention scores
    document_spans: list[int]
    traits: Traits
    entities: Tensor | None = None  # (spans) the gold entities, or 0; with guided antecedents, zeros or parts

    @classmethod
    def of(
        cls, places: tuple[Tensor, Tensor, Tensor], vectors: Tensor, scores: Tensor, counts: list[int], batch: Batch
    ) -> Spans:
        """`places` are the first, last and head words, and `counts` the number of spans in each document."""
        first_word, last_word, _ = places
        document = batch.word_document[first_word]
        traits = Traits(
            document,
            torch.arange(len(scores), device=scores.device),
            batch.word_block[first_word],
            batch.word_speaker[first_word],
            batch.document_genre[document],
            *batch.word_form[torch.stack(places)],
            last_word - first_word + 1,  # type: ignore[call-arg]
            *first_word.new_zeros(3, len(first_word)),
        )
        return cls(*places, vectors, scores, counts, traits)


class SpanProposer(Chunked):
    def __init__(self, word_dim: int, content_dim: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.cfg = cfg
        self.attention = nn.Linear(word_dim, 1, bias=False)
        self.width = nn.Embedding(cfg.max_span_words, cfg.feature_dim)
        self.width_prior = Prior(cfg.max_span_words, cfg)
        self.scorer = Scorer([word_dim, word_dim, content_dim, cfg.feature_dim], cfg)
        nn.init.constant_(self.scorer.last.bias, -4.0)  # about one candidate in fifty is a mention
        self.dim = sum(self.scorer.part_dims)

    def forward(
        self, words: Words, batch: Batch, counts: list[int], floor: float | None = None
    ) -> tuple[Spans, Tensor]:
        """The `counts` best spans of each document, and the mention logits (first words, widths) of all spans.

        A document keeps no more spans than score above `floor`, but at least one. Outside training, it keeps no fewer
        than are sure.
        """
        logits = self._mention_logits(words, batch)
        if batch.word_is_partly_marked is not None:
            logits = _with_marked_mentions(logits, batch, batch.word_is_partly_marked)
        if floor is not None:
            counts = [max(1, min(pair)) for pair in zip(counts, _count_above(floor, logits, batch), strict=True)]
        if self.cfg.sure_mention_score is not None and not self.training:
            sure = map(min, _count_above(self.cfg.sure_mention_score, logits, batch), batch.document_words)
            counts = list(map(max, counts, sure))
        first_word, last_word = prune(logits, batch.word_document, counts)
        vectors, head_word = self.embed(words, first_word, last_word)
        scores = take(logits.flatten(), first_word * logits.size(1) + last_word - first_word)
        spans = Spans.of((first_word, last_word, head_word), vectors, scores, counts, batch)
        if self.training and self.cfg.guided_antecedents:
            spans = with_entities(spans, batch, logits.size(1))
        return spans, logits

    def from_mentions(self, words: Words, batch: Batch) -> Spans:
        """The batch's own mentions as spans, however wide they are. None scores below 0, the even odds of being one."""
        first_word, last_word, _ = batch.mentions.unbind(1)
        vectors, head_word = self.embed(words, first_word, last_word)
        scores = self.score(vectors, first_word, last_word).clamp(min=0)
        return Spans.of((first_word, last_word, head_word), vectors, scores, batch.document_mentions, batch)

    def score(self, vectors: Tensor, first_word: Tensor, last_word: Tensor) -> Tensor:
        """The mention scores of spans whose vectors are built."""
        scores = self.scorer.finish(self.scorer.first(vectors[:, None]))[:, 0]
        return scores + take(self.width_prior(), self._width_index(first_word, last_word))

    def _mention_logits(self, words: Words, batch: Batch) -> Tensor:
        """Score every candidate without building its vector: the scorer's first layer is applied to words instead.

        Words are sorted by how many follow them in their sentence, so that few spans past its end are scored.
        """
        max_width = self.cfg.max_span_words
        offsets = torch.arange(max_width, device=batch.words_left.device)
        is_outside = offsets[None, :] > offsets[:, None]  # (widths, words of the span)
        for_start, for_end, for_head, for_width = self.scorer.part_weights()
        by_start, by_end = linear(words.starts, for_start), linear(words.ends, for_end)
        by_head = linear(words.contents, for_head)
        by_width = linear(self.width.weight, for_width, self.scorer.first.bias)
        head_logits = self.attention(words.starts).float()
        order = batch.words_left.argsort(stable=True)

        def score(chunk: slice) -> Tensor:
            widths = min(max_width, batch.sorted_words_left[chunk.stop - 1])
            members = (order[chunk, None] + offsets[:widths]).clamp(max=len(order) - 1)  # (words, widths)
            attention = take(head_logits, members).mT.masked_fill(is_outside[:widths, :widths], -torch.inf).softmax(-1)
            hidden = attention.to(by_head.dtype) @ take(by_head, members)  # (words, widths, dim)
            hidden += take(by_end, members)
            hidden += take(by_start, members[:, :1])
            hidden += by_width[:widths]
            return functional.pad(self.scorer.finish(hidden), (0, max_width - widths))

        logits = self.in_chunks(score, order, 2 * max_width * max(self.cfg.scorer_dim, max_width))
        logits = take(logits, order.argsort()) + self.width_prior()
        return logits.masked_fill(offsets >= batch.words_left[:, None], -torch.inf)  # spans stay within a sentence

    def embed(
        self, words: Words, first_word: Tensor, last_word: Tensor, gap: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Each span's vector and head word, less the words between the two of its `gap`.

        The spans' words are listed end to end, as members, without padding.
        """
        closed_last = last_word if gap is None else last_word - (gap[1] - gap[0] - 1)
        widths = closed_last - first_word + 1
        member_span = torch.repeat_interleave(widths)  # (members)
        member_word = (
            torch.arange(len(member_span), device=widths.device) + (closed_last + 1 - widths.cumsum(0))[member_span]
        )
        if gap is not None:
            member_word = member_word + (member_word > gap[0][member_span]) * (last_word - closed_last)[member_span]
        logits = take(self.attention(words.starts).float()[:, 0], member_word)
        zeros = logits.new_zeros(len(widths))
        peak = zeros.scatter_reduce(0, member_span, logits.detach(), "amax", include_self=False)[member_span]
        weights = (logits - peak).exp()
        weights = weights / take(zeros.index_add(0, member_span, weights), member_span)
        members = take(words.contents, member_word) * weights[:, None].to(words.contents.dtype)
        heads = members.new_zeros(len(widths), members.size(1)).index_add_(0, member_span, members)
        head_word = first_word.scatter_reduce(0, member_span, member_word * (logits == peak), "amax")
        width = self.width(self._width_index(first_word, closed_last)).to(heads.dtype)
        return torch.cat([take(words.starts, first_word), take(words.ends, last_word), heads, width], dim=1), head_word

    def _width_index(self, first_word: Tensor, last_word: Tensor) -> Tensor:
        return (last_word - first_word).clamp(max=self.cfg.max_span_words - 1)


def _count_above(score: float, logits: Tensor, batch: Batch) -> list[int]:
    return batch.count_by_document(batch.word_document, (logits > score).sum(1)).tolist()


def gold_entities(batch: Batch, max_width: int) -> Tensor:
    """(first words, widths) the gold entity of each candidate span, or 0. Wider mentions are left out."""
    first_word, last_word, entity = batch.mentions.unbind(1)
    gold = entity.new_zeros(len(batch.words_left), max_width + 1)
    gold[first_word, (last_word - first_word).clamp(max=max_width)] = entity
    return gold[:, :max_width] * (torch.arange(max_width, device=gold.device) < batch.words_left[:, None])


def with_entities(spans: Spans, batch: Batch, max_width: int) -> Spans:
    if spans.entities is not None:
        return spans
    widths = (spans.last_word - spans.first_word).clamp(max=max_width - 1)
    return spans._replace(entities=gold_entities(batch, max_width)[spans.first_word, widths])


def merged(some: Spans, others: Spans, keys: Tensor) -> Spans:
    """Both kinds, which have their entities, sorted by `keys` (spans of both). Among equals, `some` come first."""
    order = keys.argsort(stable=True)

    def both(of_some: Tensor | None, of_others: Tensor | None) -> Tensor:
        assert of_some is not None and of_others is not None
        return take(torch.cat([of_some, of_others]), order)

    first_word, last_word, head_word, vectors, scores = map(both, some[:5], others[:5])
    traits = Traits(*map(both, some.traits, others.traits))
    traits = traits._replace(position=torch.arange(len(order), device=order.device))
    counts = [sum(pair) for pair in zip(some.document_spans, others.document_spans, strict=True)]
    return Spans(
        first_word, last_word, head_word, vectors, scores, counts, traits, both(some.entities, others.entities)
    )


def _with_marked_mentions(logits: Tensor, batch: Batch, is_partly_marked: Tensor) -> Tensor:
    """In a partly marked document, a gold mention gets a logit of 0 or more, and no span a gradient."""
    fixed = logits.detach()
    raised = torch.where(gold_entities(batch, logits.size(1)) > 0, fixed.clamp(min=0), fixed)
    return torch.where(is_partly_marked[:, None], raised, logits)
