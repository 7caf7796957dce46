"""Scoring spans and links by products of start and end vectors (Kirstain et al. 2021, section 3)."""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref import shortlist
from fairseq_coref.coref.antecedents import Links, with_dummy
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.encoder import Words
from fairseq_coref.coref.layers import Chunked, take
from fairseq_coref.coref.spans import Spans
from fairseq_coref.coref.start_end.config import S2eConfig

_TILE_WORDS = 32  # starts that are multiplied with the same ends
_SAME_WORD_SCORE = 4.0  # what two equal starts, or two equal ends, add to a link's score before training


class Boundary(nn.Module):
    """A word's vector in one role: as the start or the end of a span, for finding mentions or for linking them."""

    def __init__(self, word_dim: int, cfg: S2eConfig) -> None:
        from transformers.activations import get_activation

        super().__init__()
        self.layer = nn.Linear(word_dim, cfg.scorer_dim)
        self.activation = get_activation(cfg.activation)
        self.norm = nn.LayerNorm(cfg.scorer_dim, cfg.norm_epsilon)
        # Length 1 at first. A score sums dim² products, so at full scale one step of Adam would move it by hundreds.
        nn.init.constant_(self.norm.weight, cfg.scorer_dim**-0.5)
        self.dropout = nn.Dropout(cfg.dropout)

    def forward(self, words: Tensor) -> Tensor:
        return self.dropout(self.norm(self.activation(self.layer(words))))


class StartEndProposer(Chunked):
    """A span's vector is only its two ends as the encoder gave them, and its last word stands in for its head."""

    def __init__(self, word_dim: int, cfg: S2eConfig) -> None:
        super().__init__()
        self.cfg, self.dim = cfg, 2 * word_dim
        self.start, self.end = Boundary(word_dim, cfg), Boundary(word_dim, cfg)
        self.start_score = nn.Linear(cfg.scorer_dim, 1)
        self.start_to_end = nn.Linear(cfg.scorer_dim, cfg.scorer_dim)  # its bias scores the end alone
        nn.init.constant_(self.start_score.bias, -4.0)  # about one candidate in fifty is a mention

    def forward(self, words: Words, batch: Batch, counts: list[int]) -> tuple[Spans, Tensor]:
        """Each document's best spans, which may cross, and the mention logits (first words, widths) of all."""
        logits = self._mention_logits(words, batch)
        width, scores = logits.size(1), logits.flatten()
        sizes = [num_words * width for num_words in batch.document_words]
        documents = zip(scores.detach().split(sizes), counts, accumulate(sizes, initial=0), strict=False)
        kept = torch.cat([own.topk(count, sorted=False).indices + start for own, count, start in documents]).sort()[0]
        first_word = kept // width
        return _spans(words, first_word, first_word + kept % width, take(scores, kept), counts, batch), logits

    def from_mentions(self, words: Words, batch: Batch) -> Spans:
        """The batch's own mentions as spans, however wide they are. None scores below 0, the even odds of being one."""
        first_word, last_word, _ = batch.mentions.unbind(1)
        starts, ends = self.start(take(words.starts, first_word)), self.end(take(words.ends, last_word))
        scores = (self.start_to_end(starts).float() * ends).sum(1) + self.start_score(starts)[:, 0]
        return _spans(words, first_word, last_word, scores.clamp(min=0), batch.document_mentions, batch)

    def _mention_logits(self, words: Words, batch: Batch) -> Tensor:
        width = self.cfg.max_span_words

        def score(chunk: slice) -> Tensor:
            starts = self.start(words.starts[chunk])
            ends = self.end(words.ends[chunk.start : chunk.stop + width - 1])
            return span_products(self.start_to_end(starts), ends, width).float() + self.start_score(starts)

        logits = self.in_chunks(score, words.starts, self.cfg.scorer_dim)
        return logits.masked_fill(torch.arange(width, device=logits.device) >= batch.words_left[:, None], -torch.inf)


class StartEndLinker(nn.Module):
    """A link's score is the four products of the span's and the antecedent's ends, taken as one."""

    def __init__(self, word_dim: int, cfg: S2eConfig) -> None:
        super().__init__()
        self.cfg = cfg
        self.start, self.end = Boundary(word_dim, cfg), Boundary(word_dim, cfg)
        self.from_start = nn.Linear(cfg.scorer_dim, 2 * cfg.scorer_dim)  # to the antecedent's start, then its end
        self.from_end = nn.Linear(cfg.scorer_dim, 2 * cfg.scorer_dim, bias=False)
        with torch.no_grad():  # spans that start or end alike tend to corefer, which is slow to learn from nothing
            self.from_start.weight[: cfg.scorer_dim].diagonal().add_(_SAME_WORD_SCORE)
            self.from_end.weight[cfg.scorer_dim :].diagonal().add_(_SAME_WORD_SCORE)

    def forward(self, spans: Spans, known: int = 0) -> Links:
        """Every earlier span is scored. Outside training only the best are kept, as the others decide nothing."""
        first, last = spans.vectors.chunk(2, dim=1)
        first, span_start = _distinct(first, spans.first_word)
        last, span_end = _distinct(last, spans.last_word)
        starts, ends = self.start(first), self.end(last)
        queries = take(self.from_start(starts), span_start[known:]) + take(self.from_end(ends), span_end[known:])
        keys = torch.cat([take(starts, span_start), take(ends, span_end)], dim=1).to(queries.dtype)
        count = len(keys) if self.training else self.cfg.max_antecedents
        antecedents, is_real, scores = shortlist.best(spans, queries, keys, count, known)
        return Links(antecedents, is_real, with_dummy(scores))


def span_products(starts: Tensor, ends: Tensor, width: int) -> Tensor:
    """`result[word, offset] = starts[word] @ ends[word + offset]`, or 0 past the last end.

    These are diagonals of a square that is never built: each tile of starts meets only the ends that it can reach.
    """
    num_words, reach = len(starts), _TILE_WORDS + width - 1
    padded = -(-num_words // _TILE_WORDS) * _TILE_WORDS
    starts = functional.pad(starts, (0, 0, 0, padded - num_words)).unflatten(0, (-1, _TILE_WORDS))
    ends = functional.pad(ends, (0, 0, 0, padded + width - 1 - len(ends))).unfold(0, reach, _TILE_WORDS)
    tiles = (starts @ ends).flatten(1)  # (tiles, starts * ends)
    sheared = functional.pad(tiles, (0, _TILE_WORDS)).unflatten(1, (_TILE_WORDS, reach + 1))  # row r moves left by r
    return sheared[:, :, :width].flatten(0, 1)[:num_words]


def _spans(words: Words, first: Tensor, last: Tensor, scores: Tensor, counts: list[int], batch: Batch) -> Spans:
    vectors = torch.cat([take(words.starts, first), take(words.ends, last)], dim=1)
    return Spans.of((first, last, last), vectors, scores, counts, batch)


def _distinct(vectors: Tensor, word: Tensor) -> tuple[Tensor, Tensor]:
    """Many spans share a start or an end. One vector for each such word, and each span's row among those."""
    words, row = word.unique(return_inverse=True)
    first_span = words.scatter_reduce(0, row, torch.arange(len(row), device=row.device), "amin", include_self=False)
    return take(vectors, first_span), row
