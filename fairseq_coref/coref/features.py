"""What a pair of spans is told besides their vectors."""

from functools import cache

import torch
from torch import Tensor, nn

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


class PairFeatures(nn.Module):
    """Same speaker, genre, distance in spans and in segments, and optionally which words the two spans share."""

    def __init__(self, cfg: NetworkConfig) -> None:
        super().__init__()
        self.cfg = cfg
        sizes = [2, GENRE_SLOTS, DISTANCE_BINS]
        sizes += [SEGMENT_DISTANCES] * cfg.segment_distance + [WORD_MATCHES] * cfg.word_match
        self.embeddings = nn.ModuleList(nn.Embedding(size, cfg.feature_dim) for size in sizes)
        self.dim = len(sizes) * cfg.feature_dim

    def describe(self, spans: Spans, antecedents: Tensor) -> Tensor:
        """The value of each feature (rows, antecedents, features), for as many of the last spans as there are rows."""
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
        values = [
            same(traits.speaker),
            genre[rows, None].expand_as(antecedents),
            distance_bins(difference(traits.position)),
        ]
        if self.cfg.segment_distance:
            values.append(difference(traits.block).clamp(0, SEGMENT_DISTANCES - 1))
        if self.cfg.word_match:
            matched = [traits.first_form, traits.last_form, traits.head_form, traits.width]
            values.append(torch.stack([same(each) << bit for bit, each in enumerate(matched)]).sum(0))
        return torch.stack(values, dim=-1)

    def forward(self, values: Tensor) -> Tensor:
        return torch.cat([embed(value) for embed, value in zip(self.embeddings, values.unbind(-1), strict=True)], -1)
