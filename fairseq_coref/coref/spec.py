"""A model without its weights, as plain data."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

from fairseq_coref.coref.adapters import add_adapters
from fairseq_coref.coref.architectures import ARCHITECTURES
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.recurrent.lexicon import Lexicon
from fairseq_coref.coref.subwords import SubwordTokenizer
from fairseq_coref.coref.transformer import EncoderFiles, build_transformer

FORMAT_VERSION = 2


@dataclass(frozen=True)
class ModelSpec:
    arch: str
    config: NetworkConfig
    encoder: EncoderFiles | None
    genres: list[str] = field(default_factory=list)
    singletons: bool = False  # whether it was taught to find them
    lexicon: Lexicon | None = None  # of the models that read word vectors
    calibration: dict[str, list[float]] = field(default_factory=dict)  # by kind of probability, its regression

    def build_network(self, weights_from: str | None = None) -> SpanRanker:
        """`weights_from` is the name or folder of a pretrained encoder. Without it, a checkpoint fills the weights."""
        transformer = build_transformer(self.encoder, self.config, weights_from) if self.encoder else None
        if self.config.lora_rank:
            add_adapters(transformer, self.config.lora_rank, self.config.lora_layers)
        return ARCHITECTURES[self.arch].build_network(self, transformer)

    def build_featurizer(self) -> Featurizer:
        tokenizer = SubwordTokenizer(self.encoder.tokenizer_json, self.encoder.unknown_piece) if self.encoder else None
        return ARCHITECTURES[self.arch].build_featurizer(self, tokenizer)

    def to_state(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> ModelSpec:
        config = ARCHITECTURES[state["arch"]].config(**state["config"])
        encoder = EncoderFiles(**state["encoder"]) if state["encoder"] else None
        lexicon = Lexicon.from_state(state["lexicon"]) if state.get("lexicon") else None
        if not isinstance(state["singletons"], bool):
            raise TypeError(f"singletons cannot be {state['singletons']!r}")
        calibration = {kind: list(map(float, weights)) for kind, weights in state.get("calibration", {}).items()}
        return cls(state["arch"], config, encoder, list(state["genres"]), state["singletons"], lexicon, calibration)
