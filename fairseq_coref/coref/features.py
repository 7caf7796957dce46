"""What a pair of spans is told besides their vectors."""

from functools import cache

import torch
from torch import Tensor, nn

from fairseq_coref.coref.batch import Batch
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
        sizes = [2, GENRE_SLOTS, DISTANCE_BINS, SEGMENT_DISTANCES] + ([WORD_MATCHES] if cfg.word_match else [])
        self.embeddings = nn.ModuleList(nn.Embedding(size, cfg.feature_dim) for size in sizes)
        self.dim = len(sizes) * cfg.feature_dim

    def describe(self, spans: Spans, antecedents: Tensor, batch: Batch) -> Tensor:
        """The value of each feature: (spans, antecedents, features)."""

        def same(values: Tensor) -> Tensor:
            return (values[:, None] == values[antecedents]).long()

        genre = batch.document_genre
        if self.training:  # users' own texts have no genre, so the unknown one must be learned too
            genre = genre * (torch.rand(genre.shape, device=genre.device) >= self.cfg.dropout)
        block = batch.word_block[spans.first_word]
        values = [
            same(batch.word_speaker[spans.first_word]),
            genre[batch.word_document[spans.first_word], None].expand_as(antecedents),
            distance_bins(torch.arange(len(antecedents), device=antecedents.device)[:, None] - antecedents),
            (block[:, None] - block[antecedents]).clamp(0, SEGMENT_DISTANCES - 1),
        ]
        if self.cfg.word_match:
            forms = [batch.word_form[word] for word in (spans.first_word, spans.last_word, spans.head_word)]
            bits = [same(value) << bit for bit, value in enumerate([*forms, spans.last_word - spans.first_word])]
            values.append(torch.stack(bits).sum(0))
        return torch.stack(values, dim=-1)

    def forward(self, values: Tensor) -> Tensor:
        return torch.cat([embed(value) for embed, value in zip(self.embeddings, values.unbind(-1), strict=True)], -1)
