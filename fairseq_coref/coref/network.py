"""The span-ranking network, put together from its stages."""

from typing import Any, NamedTuple

from torch import Tensor, nn

from fairseq_coref.coref.antecedents import Links
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import GuidelineShift, WordEncoder, Words
from fairseq_coref.coref.parts import PartJoiner
from fairseq_coref.coref.spans import Spans
from fairseq_coref.coref.transformer import enable_checkpointing
from fairseq_coref.coref.zeros import ZeroFinder


class Ranking(NamedTuple):
    words: Words
    spans: Spans
    links: Links
    mention_logits: Tensor | None  # (first words, widths) of all candidate spans; None if the mentions were given
    gap_logits: Tensor | None = None  # (words before a gap, widths) if parts were joined


class SpanRanker(nn.Module):
    def __init__(self, encoder: WordEncoder, proposer: Any, linker: Any, cfg: NetworkConfig) -> None:
        super().__init__()
        self.encoder, self.proposer, self.linker, self.cfg = encoder, proposer, linker, cfg
        self.guidelines = GuidelineShift(len(cfg.guideline_names), encoder.dim) if cfg.guideline_names else None
        self.zeros = ZeroFinder(encoder.dim, proposer.dim, cfg) if cfg.predicts_zeros else None
        self.discontinuous = PartJoiner(encoder.dim, proposer.dim, cfg) if cfg.joins_parts else None

    def forward(self, batch: Batch, given_mentions: bool = False, least_share: float = 0) -> Ranking:
        words = self.encode(batch)
        spans, logits, gap_logits = self.propose(words, batch, given_mentions, least_share)
        return Ranking(words, spans, self.linker(spans), logits, gap_logits)

    def encode(self, batch: Batch) -> Words:
        words = self.encoder(batch)
        return words if self.guidelines is None else self.guidelines(words, batch)

    def propose(
        self, words: Words, batch: Batch, given: bool, least_share: float
    ) -> tuple[Spans, Tensor | None, Tensor | None]:
        """The `given` mentions, or else the best spans: `spans_per_word` of them, or `least_share` if that is more."""
        if given:
            spans, logits = self.proposer.from_mentions(words, batch), None
        else:
            counts = [self.cfg.kept_spans(size, least_share) for size in batch.document_words]
            has_floor = self.cfg.least_mention_score is not None and not (self.training or least_share)
            spans, logits = self.proposer(words, batch, counts, *[self.cfg.least_mention_score] * has_floor)
        gap_logits = None
        if self.discontinuous is not None and batch.joins_parts:
            spans, gap_logits = self.discontinuous.add_to(spans, self.proposer, words, batch, given)
        if self.zeros is not None:
            spans = self.zeros.add_to(spans, self.proposer, words, batch)
        return spans, logits, gap_logits

    def enable_gradient_checkpointing(self) -> None:
        if self.encoder.tuned_transformer is not None:
            enable_checkpointing(self.encoder.transformer)
        self.proposer.recompute = self.linker.recompute = True
        for stage in self.discontinuous.children() if self.discontinuous else ():
            stage.recompute = True  # type: ignore[assignment]

    def use_plain_attention(self) -> None:
        """For bf16 on a CPU, where the fused kernel takes twice as long."""
        if self.encoder.tuned_transformer is not None:
            self.encoder.transformer.set_attn_implementation("eager")
