"""Finding mentions of two parts, such as "wild-type ... mice" in "wild-type and mutant mice", and making spans of them.

Parts are often shared, and are seldom mentions themselves, so the search starts from the gap. Every gap is scored. For
the likeliest, the words at which the first part starts and the second one ends are chosen. The joined spans then stand
among the others, and are linked like them.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import Words
from fairseq_coref.coref.layers import Chunked, take
from fairseq_coref.coref.spans import SpanProposer, Spans, merged, with_entities

_HIDDEN_DIM, _KEY_DIM = 128, 64
_LEAST_GAP_LOGIT = -3.0  # links seldom make up for less, and each span that is kept takes places on shortlists
_WORDS_PER_GAP, _LEAST_GAPS = 8, 8  # these bound how many gaps of a document are kept


class Parts(NamedTuple):
    """Mentions of two parts, each as (mentions)."""

    first_word: Tensor
    before_gap: Tensor  # the last word of the first part
    after_gap: Tensor  # the first word of the second part
    last_word: Tensor

    @property
    def choices(self) -> Tensor:
        """(3, mentions) the widths of the gap, the first part and the second part, each less 1."""
        first, before, after, last = self
        return torch.stack([after - before - 2, before - first, last - after])


class Reach(Chunked):
    """Scores the words in a row that leads away from some word, each with those that lie on the way to it."""

    def __init__(self, origin_dim: int, target_dim: int, direction: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.direction = direction
        self.origin, self.query = nn.Linear(origin_dim, _HIDDEN_DIM), nn.Linear(origin_dim, _KEY_DIM)
        self.target, self.passed = (nn.Linear(target_dim, _HIDDEN_DIM, bias=False) for _ in range(2))
        self.key = nn.Linear(target_dim, _KEY_DIM, bias=False)
        self.distance = nn.Parameter(0.3 * torch.randn(cfg.max_span_words, _HIDDEN_DIM))
        self.last = nn.Linear(_HIDDEN_DIM, 1)
        self.dropout = nn.Dropout(cfg.dropout)

    def forward(self, origins: Tensor, targets: Tensor, origin_word: Tensor, skip: int, words_left: Tensor) -> Tensor:
        """(origins, steps) fp32 logits of the words from `skip` away, and minus infinity outside the sentence."""
        steps = torch.arange(len(self.distance), device=origin_word.device)
        reached = (origin_word[:, None] + self.direction * (skip + steps)).clamp(0, len(words_left) - 1)
        origins, targets = self.dropout(origins), self.dropout(targets)
        by_origin, queries = self.origin(origins), self.query(origins) * _KEY_DIM**-0.5
        by_target, by_passed, keys = self.target(targets), self.passed(targets), self.key(targets)

        def score(chunk: slice) -> Tensor:
            hidden = take(by_passed, reached[chunk]).cumsum(1) / (1 + steps[:, None])  # (origins, steps, dim)
            hidden = hidden + take(by_target, reached[chunk]) + by_origin[chunk, None] + self.distance
            products = take(keys, reached[chunk]) @ queries[chunk, :, None]
            return (self.last(hidden.relu()) + products)[..., 0].float()

        logits = self.in_chunks(score, origins, 4 * self.distance.numel()) if len(origins) else score(slice(0))
        earlier = origin_word[:, None] - (skip + steps) * (self.direction < 0)
        is_inside = (earlier >= 0) & (words_left[earlier.clamp(min=0)] > skip + steps)
        return logits.masked_fill(~is_inside, -torch.inf)


class PartJoiner(nn.Module):
    def __init__(self, word_dim: int, span_dim: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.gaps = Reach(2 * word_dim, 2 * word_dim, 1, cfg)
        self.firsts, self.lasts = (Reach(2 * word_dim, word_dim, direction, cfg) for direction in (-1, 1))
        nn.init.constant_(self.gaps.last.bias, -7.0)  # about one candidate in a thousand is a gap
        self.shift = nn.Parameter(torch.zeros(span_dim))
        self.part_scales = nn.Parameter(torch.zeros(2, span_dim))  # they tell apart mentions with the same outer words

    def gap_logits(self, words: Words, batch: Batch) -> Tensor:
        """(words before a gap, widths) that a mention has such a gap. Each end is read as the two words around it."""
        word = torch.arange(len(batch.words_left), device=batch.words_left.device)
        following = (word + (batch.words_left > 1)).clamp(max=len(word) - 1)
        opens = torch.cat([words.ends, take(words.starts, following)], dim=1)
        closes = torch.cat([words.ends.roll(1, 0), words.starts], dim=1)
        return self.gaps(opens, closes, word, 2, batch.words_left)

    def width_logits(self, words: Words, batch: Batch, before_gap: Tensor, after_gap: Tensor) -> Tensor:
        """(2, gaps, widths) of the part before each gap, and of the part after it."""
        gaps = torch.cat([take(words.ends, before_gap), take(words.starts, after_gap)], dim=1)
        firsts = self.firsts(gaps, words.starts, before_gap, 0, batch.words_left)
        return torch.stack([firsts, self.lasts(gaps, words.ends, after_gap, 0, batch.words_left)])

    def add_to(
        self, spans: Spans, proposer: SpanProposer, words: Words, batch: Batch, given: bool
    ) -> tuple[Spans, Tensor]:
        """`spans` with the documents' own joined mentions if those are `given`, or else with the likeliest.

        Also the `gap_logits`. A given mention scores 0 or more, like a given span.
        """
        gap_logits = self.gap_logits(words, batch)
        gold = Parts(*batch.joined[:, :4].unbind(1))
        before, after = (gold.before_gap, gold.after_gap) if given else _likeliest(gap_logits.detach(), batch)
        widths = self.width_logits(words, batch, before, after).log_softmax(2)
        back, forward = widths.argmax(2)
        parts = gold if given else Parts(before - back, before, after, after + forward)
        choices = parts.choices.clamp(max=gap_logits.size(1) - 1)
        gap = take(gap_logits.flatten(), before * gap_logits.size(1) + choices[0])
        scores = _logit(nn.functional.logsigmoid(gap) + widths.gather(2, choices[1:, :, None]).sum((0, 2)))
        own = self._spans(parts, scores.clamp(min=0) if given else scores, proposer, words, batch)
        is_gold = (torch.stack(list(parts), dim=1)[:, None] == batch.joined[:, :4]).all(2)  # (spans, gold mentions)
        own = own._replace(entities=(is_gold * batch.joined[:, 4]).sum(1))
        first_word = torch.cat([spans.first_word, parts.first_word])
        order = first_word * len(batch.words_left) + torch.cat([spans.last_word, before])  # as `Mention`s sort
        return merged(with_entities(spans, batch, gap_logits.size(1)), own, order), gap_logits

    def _spans(self, parts: Parts, scores: Tensor, proposer: SpanProposer, words: Words, batch: Batch) -> Spans:
        """A vector starts out as that of the same words without a gap, which a trained linker knows how to read."""
        first, before, after, last = parts
        vectors, head_word = proposer.embed(words, first, last, (before, after))
        of_parts, _ = proposer.embed(words, torch.cat([first, after]), torch.cat([before, last]))
        offsets = self.shift + (self.part_scales[:, None] * of_parts.unflatten(0, (2, len(first)))).sum(0)
        counts = batch.count_by_document(batch.word_document[first]).tolist()
        own = Spans.of((first, last, head_word), vectors + offsets.to(vectors.dtype), scores, counts, batch)
        width = own.traits.width - (after - before - 1)
        return own._replace(traits=own.traits._replace(width=width, before_gap=before - first, after_gap=after - first))


def _likeliest(gap_logits: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The words before and after each gap that is kept, in text order."""
    before, width = (gap_logits > _LEAST_GAP_LOGIT).nonzero(as_tuple=True)
    document = batch.word_document[before]
    ranking = gap_logits[before, width].argsort(descending=True, stable=True)
    place = ranking[document[ranking].argsort(stable=True)].argsort()  # by document, best first
    quota = batch.count_by_document(batch.word_document)[document] // _WORDS_PER_GAP
    is_kept = place - torch.searchsorted(document, document) < quota.clamp(min=_LEAST_GAPS)
    before, after = torch.stack([before, before + width + 2])[:, is_kept]
    return before, after


def _logit(log_probability: Tensor) -> Tensor:
    return log_probability - (-log_probability.clamp(max=-1e-4).expm1()).log()
