"""The models: each is a config, and a choice of parts for the one network."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from fairseq_coref.coref import recurrent, start_end
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.encoder import TransformerEncoder
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.subwords import SubwordTokenizer

if TYPE_CHECKING:
    from fairseq_coref.coref.spec import ModelSpec


def _build_bert(spec: ModelSpec, transformer: Any) -> SpanRanker:
    return SpanRanker.with_span_vectors(TransformerEncoder(transformer, spec.config), spec.config)


def _build_featurizer(spec: ModelSpec, tokenizer: SubwordTokenizer | None) -> Featurizer:
    return Featurizer(tokenizer, spec.config, spec.genres)


class Architecture(NamedTuple):
    """The builders get the model's Hugging Face encoder and its tokenizer, or None if it has none."""

    config: type[NetworkConfig]
    build_network: Callable[[ModelSpec, Any], SpanRanker]
    build_featurizer: Callable[[ModelSpec, SubwordTokenizer | None], Featurizer] = _build_featurizer


ARCHITECTURES = {
    "coref_bert": Architecture(NetworkConfig, _build_bert),
    "coref_c2f": Architecture(recurrent.C2fConfig, recurrent.build_network, recurrent.build_featurizer),
    "coref_e2e": Architecture(recurrent.E2eConfig, recurrent.build_network, recurrent.build_featurizer),
    "coref_s2e": Architecture(start_end.S2eConfig, start_end.build_network, start_end.build_featurizer),
}
