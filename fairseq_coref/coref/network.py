"""The span-ranking network, put together from its stages."""

from typing import NamedTuple

from torch import Tensor, nn

from fairseq_coref.coref.antecedents import AntecedentScorer, Links
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import TransformerEncoder, Words
from fairseq_coref.coref.pretrained import enable_checkpointing
from fairseq_coref.coref.spans import SpanProposer, Spans


class Ranking(NamedTuple):
    words: Words
    spans: Spans
    links: Links
    band: Tensor | None  # (words, widths) every candidate's mention score; None where the mentions were given


class SpanRanker(nn.Module):
    def __init__(self, encoder: TransformerEncoder, cfg: NetworkConfig) -> None:
        super().__init__()
        self.encoder = encoder
        self.proposer = SpanProposer(encoder.dim, cfg)
        self.linker = AntecedentScorer(self.proposer.dim, cfg)

    def forward(self, batch: Batch, given_mentions: bool = False) -> Ranking:
        words = self.encoder(batch)
        spans, band = (
            (self.proposer.from_mentions(words, batch), None) if given_mentions else self.proposer(words, batch)
        )
        return Ranking(words, spans, self.linker(spans, batch), band)

    def enable_gradient_checkpointing(self) -> None:
        enable_checkpointing(self.encoder.transformer)
        self.proposer.recompute = self.linker.recompute = True
