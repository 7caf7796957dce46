"""The earlier spans that each span may refer to. The first `known` spans can be antecedents, but get no row."""

from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.cpu.kernels import linear
from fairseq_coref.coref.features import DISTANCE_EDGES, distance_bins
from fairseq_coref.coref.layers import take
from fairseq_coref.coref.spans import Spans

_COARSE_ROWS = 256  # spans that are compared with all earlier ones at a time
_FORCED = 1e4  # added to a coarse score, it puts the span on the shortlist


class Shortlist(NamedTuple):
    antecedents: Tensor  # (rows, antecedents) indices of spans
    is_real: Tensor  # (rows, antecedents) false where a span has too few spans before it
    scores: Tensor  # (rows, antecedents) fp32: both mention scores and any coarse one; minus infinity where not real


def nearest(spans: Spans, count: int, known: int = 0) -> Shortlist:
    """The `count` spans just before each."""
    index = torch.arange(known, len(spans.scores), device=spans.scores.device)
    back = torch.arange(1, min(count, max(spans.document_spans)) + 1, device=index.device)
    return _shortlist(spans, (index[:, None] - back).clamp(min=0), back <= index[:, None])


def best(
    spans: Spans,
    queries: Tensor,
    keys: Tensor,
    count: int,
    known: int = 0,
    distance_prior: Tensor | None = None,
    keep_nearest: int = 0,
) -> Shortlist:
    """The `count` best by mention score, plus a row's query times a span's key, plus the distance's prior.

    The `keep_nearest` spans before each are always among them. If `spans` has gold entities, so is the best correct
    antecedent: without one on its list, a span is taught to have none, and its list never improves.
    """
    count = min(count, max(spans.document_spans))
    document_starts = [0, *accumulate(spans.document_spans)]
    document, position = spans.traits.document, spans.traits.position
    antecedents = position.new_empty(len(queries), count)  # allocated once, so that the heap does not fragment
    scores = spans.scores.new_empty(len(queries), count)
    for start in range(known, len(keys), _COARSE_ROWS):
        rows = slice(start, min(start + _COARSE_ROWS, len(keys)))
        own = slice(rows.start - known, rows.stop - known)
        first_document = bisect_right(document_starts, start) - 1
        columns = slice(max(0, min(document_starts[first_document], rows.stop - count)), max(rows.stop, count))
        products = linear(queries[own], keys[columns])  # (rows, columns)
        with torch.no_grad():
            coarse = products + spans.scores[columns]
            distances = position[rows, None] - position[max(columns.start, start - DISTANCE_EDGES[-1]) : columns.stop]
            near = coarse[:, -distances.size(1) :]  # all far spans share the last bin, so only these need a prior
            near.masked_fill_(distances <= 0, -torch.inf)
            if distance_prior is not None:
                near += (distance_prior - distance_prior[-1])[distance_bins(distances)]
            if columns.start < document_starts[first_document] or columns.stop > document_starts[first_document + 1]:
                coarse.masked_fill_(document[rows, None] != document[columns], -torch.inf)
            if spans.entities is not None:
                entity = spans.entities[rows, None]
                right = coarse.masked_fill((entity != spans.entities[columns]) | (entity == 0), -torch.inf).max(1, True)
                coarse.scatter_add_(1, right.indices, _FORCED * right.values.isfinite().to(coarse.dtype))
            if keep_nearest:
                recent = max(columns.start, start - keep_nearest)
                is_near = position[rows, None] - position[recent : columns.stop] <= keep_nearest
                coarse[:, recent - columns.start :] += _FORCED * is_near
            chosen = coarse.topk(count, sorted=False).indices
        antecedents[own], scores[own] = chosen + columns.start, products.gather(1, chosen)
    distances = position[known:, None] - position[antecedents]
    if distance_prior is not None:
        scores = scores + take(distance_prior, distance_bins(distances))
    return _shortlist(spans, antecedents, distances > 0, scores)


def _shortlist(spans: Spans, antecedents: Tensor, is_earlier: Tensor, scores: Tensor | float = 0.0) -> Shortlist:
    rows, document = slice(len(spans.scores) - len(antecedents), None), spans.traits.document
    is_real = is_earlier & (document[antecedents] == document[rows, None])
    scores = scores + spans.scores[rows, None] + take(spans.scores, antecedents)
    return Shortlist(antecedents, is_real, scores.masked_fill(~is_real, -torch.inf))
