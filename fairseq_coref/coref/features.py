"""The features of a pair of spans, which the scorer reads besides their vectors."""

from functools import cache
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import GENRE_SLOTS
from fairseq_coref.coref.spans import Spans

DISTANCE_EDGES = (1, 2, 3, 4, 5, 8, 16, 32, 64)  # in spans; each begins a bin
DISTANCE_BINS = len(DISTANCE_EDGES) + 1
SEGMENT_DISTANCES = 11
WORD_MATCHES = 16  # a bit each for the same first word, last word, head word and width


def distance_bins(distances: Tensor) -> Tensor:
    return torch.bucketize(distances, _edges(distances.device), right=True)


@cache
def _edges(device: torch.device) -> Tensor:
    """Copied to each device once, since a copy makes a GPU wait."""
    return torch.tensor(DISTANCE_EDGES, device=device)


class FeatureValues(NamedTuple):
    """Rows of the two tables of `PairFeatures.products`."""

    genre: Tensor  # (rows)
    of_pairs: Tensor  # (rows, antecedents, features)


class PairFeatures(nn.Module):
    """Same speaker, genre, distance in spans and in segments, and optionally which words the two spans share."""

    def __init__(self, cfg: NetworkConfig) -> None:
        super().__init__()
        self.cfg = cfg
        sizes = [2, GENRE_SLOTS, DISTANCE_BINS]
        sizes += [SEGMENT_DISTANCES] * cfg.segment_distance + [WORD_MATCHES] * cfg.word_match
        self.embeddings = nn.ModuleList(nn.Embedding(size, cfg.feature_dim) for size in sizes)
        self.dim = len(sizes) * cfg.feature_dim
        self._first_rows = [0, *accumulate([sizes[0], *sizes[2:-1]])]  # of each feature but the genre

    def forward(self, spans: Spans, antecedents: Tensor) -> FeatureValues:
        """For as many of the last spans as `antecedents` has rows."""
        traits, rows = spans.traits, slice(len(spans.scores) - len(antecedents), None)

        def difference(values: Tensor) -> Tensor:
            return values[rows, None] - values[antecedents]

        def same(values: Tensor) -> Tensor:
            return (difference(values) == 0).long()

        genre = traits.genre
        if self.training:  # users' own texts have no genre, so the unknown one must be learned too
            genre = (
                genre
                * (torch.rand(len(spans.document_spans), device=genre.device) >= self.cfg.dropout)[traits.document]
            )
        values = [same(traits.speaker), distance_bins(difference(traits.position))]
        if self.cfg.segment_distance:
            values.append(difference(traits.block).clamp(0, self.cfg.max_segment_distance))
        if self.cfg.word_match:
            matched = [traits.first_form, traits.last_form, traits.head_form, traits.width]
            values.append(torch.stack([same(each) << bit for bit, each in enumerate(matched)]).sum(0))
        of_pairs = [value + first for value, first in zip(values, self._first_rows, strict=True)]
        return FeatureValues(genre[rows], torch.stack(of_pairs, dim=-1))

    def products(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        """Each value's embedding times its part of a layer's `weight`: a table of genres, and one of all else."""
        parts = weight.split(self.cfg.feature_dim, dim=1)
        speaker, genre, *others = map(functional.linear, self.embeddings.parameters(), parts)
        return genre, torch.cat([speaker, *others])
