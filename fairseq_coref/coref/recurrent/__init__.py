"""`coref_e2e` and `coref_c2f` (thesis 4.1.1 and 4.1.2): word vectors and a BiLSTM in place of a fine-tuned encoder."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.recurrent.config import C2fConfig, E2eConfig
from fairseq_coref.coref.recurrent.encoder import RecurrentEncoder
from fairseq_coref.coref.recurrent.featurizer import WordFeaturizer
from fairseq_coref.coref.subwords import SubwordTokenizer

if TYPE_CHECKING:
    from fairseq_coref.coref.spec import ModelSpec

__all__ = ["C2fConfig", "E2eConfig", "build_featurizer", "build_network"]


def build_network(spec: ModelSpec, transformer: Any) -> SpanRanker:
    assert spec.lexicon is not None
    assert isinstance(spec.config, E2eConfig)
    return SpanRanker.with_span_vectors(RecurrentEncoder(spec.lexicon, transformer, spec.config), spec.config)


def build_featurizer(spec: ModelSpec, tokenizer: SubwordTokenizer | None) -> Featurizer:
    assert spec.lexicon is not None
    return WordFeaturizer(tokenizer, spec.config, spec.genres, spec.lexicon)
