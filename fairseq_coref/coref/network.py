"""The span-ranking network, put together from its stages."""

from __future__ import annotations

from typing import Any, NamedTuple

from torch import Tensor, nn

from fairseq_coref.coref.antecedents import AntecedentScorer, Links
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import TransformerEncoder, WordEncoder, Words
from fairseq_coref.coref.guidelines import GuidelineShift
from fairseq_coref.coref.spans import SpanProposer, Spans
from fairseq_coref.coref.transformer import enable_checkpointing


class Ranking(NamedTuple):
    words: Words
    spans: Spans
    links: Links
    band: Tensor | None  # (words, widths) every candidate's mention score; None where the mentions were given


class SpanRanker(nn.Module):
    """Any proposer that works like `SpanProposer` serves, and any linker that works like `AntecedentScorer`."""

    def __init__(self, encoder: WordEncoder, proposer: Any, linker: Any, cfg: NetworkConfig) -> None:
        super().__init__()
        self.encoder, self.proposer, self.linker, self.cfg = encoder, proposer, linker, cfg
        self.guidelines = GuidelineShift(len(cfg.guideline_names), encoder.dim) if cfg.guideline_names else None

    @classmethod
    def with_span_vectors(cls, encoder: WordEncoder, cfg: NetworkConfig) -> SpanRanker:
        """The head that the thesis's three models share."""
        proposer = SpanProposer(encoder.dim, encoder.content_dim, cfg)
        return cls(encoder, proposer, AntecedentScorer(proposer.dim, cfg), cfg)

    def forward(self, batch: Batch, given_mentions: bool = False) -> Ranking:
        words = self.encode(batch)
        spans, band = self.propose(words, batch, given_mentions)
        return Ranking(words, spans, self.linker(spans), band)

    def encode(self, batch: Batch) -> Words:
        words = self.encoder(batch)
        return words if self.guidelines is None else self.guidelines(words, batch)

    def propose(self, words: Words, batch: Batch, given_mentions: bool) -> tuple[Spans, Tensor | None]:
        return (self.proposer.from_mentions(words, batch), None) if given_mentions else self.proposer(words, batch)

    def enable_gradient_checkpointing(self) -> None:
        if isinstance(self.encoder, TransformerEncoder):
            enable_checkpointing(self.encoder.transformer)
        self.proposer.recompute = self.linker.recompute = True

    def use_plain_attention(self) -> None:
        """For bf16 on a CPU, where the fused kernel takes twice as long."""
        if isinstance(self.encoder, TransformerEncoder):
            self.encoder.transformer.set_attn_implementation("eager")
