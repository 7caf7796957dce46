"""The third stage: which earlier span each span refers to (thesis 4.1.1 and 4.1.2)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref import shortlist
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.cpu.kernels import add_linear, linear
from fairseq_coref.coref.features import DISTANCE_BINS, FeatureValues, PairFeatures
from fairseq_coref.coref.layers import Chunked, Gate, Prior, Scorer, product_dtype, row_chunks, sum_rows, take
from fairseq_coref.coref.spans import Spans


class Links(NamedTuple):
    """A row for each span that is linked."""

    antecedents: Tensor  # (rows, antecedents) indices of spans
    is_real: Tensor  # (rows, antecedents) false where a span has too few spans before it
    scores: Tensor  # (rows, 1 + antecedents) fp32; first the dummy's, which is 0; minus infinity where not real


class AntecedentScorer(Chunked):
    def __init__(self, span_dim: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.cfg = cfg
        self.shrink = nn.Linear(span_dim, cfg.link_dim) if cfg.link_dim else nn.Identity()
        span_dim = cfg.link_dim or span_dim
        if cfg.coarse_to_fine:
            self.coarse = nn.Linear(span_dim, span_dim, bias=False)
            nn.init.zeros_(self.coarse.weight)
            self.distance_prior = Prior(DISTANCE_BINS, cfg)
        self.features = PairFeatures(cfg)
        self.scorer = Scorer([span_dim, span_dim, span_dim, self.features.dim], cfg)
        self.refine = Gate(span_dim) if cfg.refinements else None
        self.dropout = nn.Dropout(cfg.dropout)

    def forward(self, spans: Spans, known: int = 0) -> Links:
        """The first `known` spans come from earlier windows: they can be antecedents, but get no row."""
        vectors = self.shrink(spans.vectors).to(product_dtype(spans.vectors))
        antecedents, is_real, fixed = self._shortlist(spans, vectors, known)
        features = self.features(spans, antecedents)
        scores = with_dummy(fixed + self._score_pairs(vectors, antecedents, features))
        for _ in range(self.cfg.refinements):
            vectors = torch.cat([vectors[:known], self._refine(vectors, antecedents, scores)])
            scores = with_dummy(fixed + self._score_pairs(vectors, antecedents, features))
        return Links(antecedents, is_real, scores)

    def _shortlist(self, spans: Spans, vectors: Tensor, known: int) -> shortlist.Shortlist:
        if not self.cfg.coarse_to_fine:
            return shortlist.nearest(spans, self.cfg.max_antecedents, known)
        # The scale keeps one step of Adam on this large matrix from swamping the other scores.
        queries = self.coarse(self.dropout(vectors[known:])) * vectors.size(1) ** -0.5
        count, nearest = self.cfg.max_antecedents, self.cfg.nearest_antecedents
        if not (self.training and self.cfg.guided_antecedents):
            spans = spans._replace(entities=None)
        return shortlist.best(spans, queries, vectors, count, known, self.distance_prior(), nearest)

    def _score_pairs(self, vectors: Tensor, antecedents: Tensor, features: FeatureValues) -> Tensor:
        """The fine scores (rows, antecedents). Only the product of two spans is multiplied once for each pair."""
        for_span, for_antecedent, for_product, for_features = self.scorer.part_weights()
        own = vectors[-len(antecedents) :]
        as_span, as_antecedent = linear(own, for_span, self.scorer.first.bias), linear(vectors, for_antecedent)
        by_genre, by_value = self.features.products(for_features)
        as_span = as_span + take(by_genre, features.genre)

        def score(chunk: slice) -> Tensor:
            hidden = sum_rows(by_value, features.of_pairs[chunk])
            hidden = _AddProducts.apply(hidden, own[chunk], vectors, antecedents[chunk], for_product)
            hidden += take(as_antecedent, antecedents[chunk])
            hidden += as_span[chunk, None]
            return self.scorer.finish(hidden)

        return self.in_chunks(score, own, 2 * antecedents.size(1) * self.cfg.scorer_dim)

    def _refine(self, vectors: Tensor, antecedents: Tensor, scores: Tensor) -> Tensor:
        """Mix each row's span with its expected antecedent. The dummy antecedent stands for the span itself."""
        assert self.refine is not None
        own, shares = vectors[-len(antecedents) :], scores.softmax(-1).to(vectors.dtype)

        def expect(chunk: slice) -> Tensor:
            return (shares[chunk, None, 1:] @ take(vectors, antecedents[chunk]))[:, 0]

        expected = self.in_chunks(expect, own, antecedents.size(1) * vectors.size(1)) + shares[:, :1] * own
        return self.refine(own, expected)


class _AddProducts(torch.autograd.Function):
    """`sums += linear(own[:, None] * vectors[antecedents], weight)`, without keeping the products for the gradient.

    Those are the head's largest tensors, and making them again, a few rows at a time, takes less time than finding
    memory for them.
    """

    @staticmethod
    def forward(ctx: Any, sums: Tensor, own: Tensor, vectors: Tensor, antecedents: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(own, vectors, antecedents, weight)
        ctx.mark_dirty(sums)
        for rows, others in _gathered(vectors, antecedents):
            add_linear(sums[rows], others.mul_(own[rows, None]), weight)
        return sums

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None, Tensor]:
        own, vectors, antecedents, weight = ctx.saved_tensors
        of_own, of_vectors, of_weight = torch.empty_like(own), torch.zeros_like(vectors), torch.zeros_like(weight)
        for rows, others in _gathered(vectors, antecedents):
            add_linear(of_weight, gradient[rows].flatten(0, 1).T, (others * own[rows, None]).flatten(0, 1).T)
            of_products = linear(gradient[rows], weight.T)
            of_own[rows] = others.mul_(of_products).sum(1)
            of_vectors.index_add_(0, antecedents[rows].flatten(), of_products.mul_(own[rows, None]).flatten(0, 1))
        return gradient, of_own, of_vectors, None, of_weight


def _gathered(vectors: Tensor, antecedents: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """`vectors[antecedents]` in chunks, each of which overwrites the last."""
    chunks = row_chunks(len(antecedents), 3 * antecedents.size(1) * vectors.size(1), vectors.device)
    buffer = vectors.new_empty(antecedents[chunks[0]].numel(), vectors.size(1))
    for rows in chunks:
        indices = antecedents[rows].flatten()
        others = torch.index_select(vectors, 0, indices, out=buffer[: len(indices)])
        yield rows, others.unflatten(0, (-1, antecedents.size(1)))


def with_dummy(scores: Tensor) -> Tensor:
    return functional.pad(scores, (1, 0))
