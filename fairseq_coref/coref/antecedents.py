"""The third stage: which earlier span each span refers to, coarse to fine (thesis 4.1.2)."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.features import DISTANCE_BINS, DISTANCE_EDGES, PairFeatures, distance_bins
from fairseq_coref.coref.layers import Chunked, Gate, Prior, Scorer, take
from fairseq_coref.coref.spans import Spans

_SPAN, _ANTECEDENT, _PRODUCT, _FEATURES = range(4)  # the parts of a pair's vector
_COARSE_ROWS = 256  # spans that are compared with all earlier ones at a time


class Links(NamedTuple):
    antecedents: Tensor  # (spans, antecedents) indices of spans
    is_real: Tensor  # (spans, antecedents) false where a span has too few spans before it
    scores: Tensor  # (spans, 1 + antecedents) fp32; first the dummy's, which is 0; minus infinity where not real


class AntecedentScorer(Chunked):
    def __init__(self, span_dim: int, cfg: NetworkConfig) -> None:
        super().__init__()
        self.cfg = cfg
        self.coarse = nn.Linear(span_dim, span_dim, bias=False)
        nn.init.zeros_(self.coarse.weight)
        self.distance_prior = Prior(DISTANCE_BINS, cfg)
        self.features = PairFeatures(cfg)
        self.scorer = Scorer([span_dim, span_dim, span_dim, self.features.dim], cfg)
        self.refine = Gate(span_dim) if cfg.refinements else None
        self.dropout = nn.Dropout(cfg.dropout)

    def forward(self, spans: Spans, batch: Batch) -> Links:
        vectors = spans.vectors
        # The scale keeps one step of Adam on this large matrix from swamping the other scores.
        queries = self.coarse(self.dropout(vectors)) * vectors.size(1) ** -0.5
        vectors = vectors.to(queries.dtype)
        antecedents, is_real = self._shortlist(spans, queries, batch)
        features = self.features.describe(spans, antecedents, batch)
        distances = torch.arange(len(vectors), device=vectors.device)[:, None] - antecedents
        fixed = spans.scores[:, None] + take(spans.scores, antecedents)
        fixed = fixed + take(self.distance_prior(), distance_bins(distances))
        coarse, fine = self._score_pairs(vectors, antecedents, features, queries).unbind(-1)
        fixed = (fixed + coarse).masked_fill(~is_real, -torch.inf)
        for _ in range(self.cfg.refinements):
            vectors = self._refine(vectors, antecedents, _with_dummy(fixed + fine))
            fine = self._score_pairs(vectors, antecedents, features)[..., 0]
        return Links(antecedents, is_real, _with_dummy(fixed + fine))

    @torch.no_grad()
    def _shortlist(self, spans: Spans, queries: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The earlier spans of the same document that have the best coarse scores."""
        keys = spans.vectors.to(queries.dtype)
        count = min(self.cfg.max_antecedents, max(spans.document_spans))
        document_starts = [0, *accumulate(spans.document_spans)]
        index = torch.arange(len(keys), device=keys.device)
        document = batch.word_document[spans.first_word]
        prior = self.distance_prior()
        prior = prior - prior[-1]  # all far spans share the last bin, so only the near ones need a prior
        antecedents = index.new_empty(len(keys), count)  # results kept between the large scores would fragment the heap
        for start in range(0, len(keys), _COARSE_ROWS):
            rows = slice(start, min(start + _COARSE_ROWS, len(keys)))
            first_document = bisect_right(document_starts, start) - 1
            columns = slice(max(0, min(document_starts[first_document], rows.stop - count)), max(rows.stop, count))
            scores = (queries[rows] @ keys[columns].T).float().add_(spans.scores[columns])  # (rows, columns)
            distances = index[rows, None] - index[max(columns.start, start - DISTANCE_EDGES[-1]) : columns.stop]
            scores[:, -distances.size(1) :] += prior[distance_bins(distances)].masked_fill(distances <= 0, -torch.inf)
            if columns.start < document_starts[first_document] or columns.stop > document_starts[first_document + 1]:
                scores.masked_fill_(document[rows, None] != document[columns], -torch.inf)
            antecedents[rows] = scores.topk(count, sorted=False).indices + columns.start
        return antecedents, (antecedents < index[:, None]) & (document[antecedents] == document[:, None])

    def _score_pairs(
        self, vectors: Tensor, antecedents: Tensor, features: Tensor, queries: Tensor | None = None
    ) -> Tensor:
        """The fine scores (spans, antecedents, 1). Given `queries`, the coarse ones come before them."""
        as_span = self.scorer.project(_SPAN, vectors)
        as_antecedent = self.scorer.project(_ANTECEDENT, vectors)

        def score(chunk: slice) -> Tensor:
            others = take(vectors, antecedents[chunk])  # (spans, antecedents, dim)
            hidden = self.scorer.project(_PRODUCT, vectors[chunk, None] * others)
            hidden = hidden + self.scorer.project(_FEATURES, self.features(features[chunk]))
            hidden += take(as_antecedent, antecedents[chunk])
            hidden += as_span[chunk, None]
            fine = self.scorer.finish(hidden)[..., None]
            return fine if queries is None else torch.cat([(others @ queries[chunk, :, None]).float(), fine], -1)

        return self.in_chunks(score, vectors, antecedents.size(1) * max(vectors.size(1), self.cfg.scorer_dim))

    def _refine(self, vectors: Tensor, antecedents: Tensor, scores: Tensor) -> Tensor:
        """Mix each span with its expected antecedent. The dummy antecedent stands for the span itself."""
        assert self.refine is not None
        shares = scores.softmax(-1).to(vectors.dtype)

        def expect(chunk: slice) -> Tensor:
            return (shares[chunk, None, 1:] @ take(vectors, antecedents[chunk]))[:, 0]

        expected = self.in_chunks(expect, vectors, antecedents.size(1) * vectors.size(1)) + shares[:, :1] * vectors
        return self.refine(vectors, expected)


def _with_dummy(scores: Tensor) -> Tensor:
    return functional.pad(scores, (1, 0))
