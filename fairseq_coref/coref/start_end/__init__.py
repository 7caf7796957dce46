"""`coref_s2e`: the start-to-end head of Kirstain et al. 2021, which scores spans and links by bilinear products."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fairseq_coref.coref.encoder import TransformerEncoder
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.start_end.config import S2eConfig
from fairseq_coref.coref.start_end.featurizer import SubwordFeaturizer
from fairseq_coref.coref.start_end.head import StartEndLinker, StartEndProposer
from fairseq_coref.coref.subwords import SubwordTokenizer

if TYPE_CHECKING:
    from fairseq_coref.coref.spec import ModelSpec

__all__ = ["S2eConfig", "build_featurizer", "build_network"]


def build_network(spec: ModelSpec, transformer: Any) -> SpanRanker:
    cfg = spec.config
    assert isinstance(cfg, S2eConfig)
    encoder = TransformerEncoder(transformer, cfg)
    return SpanRanker(encoder, StartEndProposer(encoder.dim, cfg), StartEndLinker(encoder.dim, cfg), cfg)


def build_featurizer(spec: ModelSpec, tokenizer: SubwordTokenizer | None) -> Featurizer:
    assert isinstance(spec.config, S2eConfig) and spec.encoder is not None
    if spec.config.counts_subwords:
        return SubwordFeaturizer(spec.encoder, spec.config)
    return Featurizer(tokenizer, spec.config, spec.genres)
