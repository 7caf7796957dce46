"""`--arch coref_bilinear`: the spans of `coref_bert`, linked by a low-rank bilinear product and a distance prior.

    fairseq-train corpus --user-dir user_dir --task coref --arch coref_bilinear --pretrained-encoder bert-base-cased
    FAIRSEQ_COREF_USER_DIR=user_dir fairseq-coref resolve checkpoints/checkpoint_best.pt story.txt

From Python, `import user_dir` before `Resolver.load`.
"""

from dataclasses import dataclass

from torch import nn

from fairseq_coref.coref import shortlist
from fairseq_coref.coref.antecedents import Links, with_dummy
from fairseq_coref.coref.architectures import Architecture, register_architecture
from fairseq_coref.coref.config import NetworkConfig, setting, unused
from fairseq_coref.coref.encoder import WordEncoder
from fairseq_coref.coref.features import DISTANCE_BINS
from fairseq_coref.coref.layers import Prior
from fairseq_coref.coref.spans import SpanProposer, Spans


@dataclass(frozen=True)
class BilinearConfig(NetworkConfig):
    """A setting becomes a flag, and is kept in checkpoints. An unused one loses its flag."""

    link_dim: int = setting(128, "size of the two projections whose product scores a link", 1, 4096, shapes=True)
    refinements: int = unused("refinements")
    word_match: bool = unused("word_match")
    max_segment_distance: int = unused("max_segment_distance")


class BilinearLinker(nn.Module):
    def __init__(self, span_dim: int, cfg: BilinearConfig) -> None:
        super().__init__()
        self.cfg = cfg
        self.query, self.key = nn.Linear(span_dim, cfg.link_dim), nn.Linear(span_dim, cfg.link_dim)
        self.distance_prior = Prior(DISTANCE_BINS, cfg)
        self.dropout = nn.Dropout(cfg.dropout)

    def forward(self, spans: Spans, known: int = 0) -> Links:
        """At most `max_antecedents` links for each span but the first `known`, which come from earlier windows."""
        vectors, cfg = self.dropout(spans.vectors), self.cfg
        queries, keys = self.query(vectors[known:]) * cfg.link_dim**-0.5, self.key(vectors)
        antecedents, is_real, scores = shortlist.best(
            spans, queries, keys, cfg.max_antecedents, known, self.distance_prior(), cfg.nearest_antecedents
        )
        return Links(antecedents, is_real, with_dummy(scores))


class Bilinear(Architecture):
    config = BilinearConfig

    def build_head(self, cfg: BilinearConfig, encoder: WordEncoder) -> tuple[SpanProposer, BilinearLinker]:
        proposer = SpanProposer(encoder.dim, encoder.content_dim, cfg)
        return proposer, BilinearLinker(proposer.dim, cfg)


register_architecture("coref_bilinear", Bilinear())
