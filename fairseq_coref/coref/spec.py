"""A model without its weights, as plain data."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from fairseq_coref.coref.adapters import add_adapters
from fairseq_coref.coref.architectures import ARCHITECTURES, find_architecture
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.cpu.bert import Bert, is_bert
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.recurrent.lexicon import Lexicon
from fairseq_coref.coref.transformer import EncoderFiles, build_transformer, check_segment_length, token_types

FORMAT_VERSION = 2


@dataclass(frozen=True)
class ModelSpec:
    arch: str
    config: NetworkConfig
    encoder: EncoderFiles | None
    genres: list[str] = field(default_factory=list)
    singletons: bool = False  # whether it was trained on entities of one mention
    lexicon: Lexicon | None = None  # of the models that read word vectors
    calibration: dict[str, list[float]] = field(default_factory=dict)  # regression weights, by kind of probability
    regroups: bool = False  # whether names and genders mend its entities, unless the caller says otherwise

    def build_network(self, weights_from: str | None = None, for_cpu_inference: bool = False) -> SpanRanker:
        """With the weights of the encoder `weights_from`; without it, they are left for a checkpoint to fill."""
        architecture, cfg = ARCHITECTURES[self.arch], self.config
        transformer: Any = None
        if self.encoder:
            config = json.loads(self.encoder.config_json)
            if for_cpu_inference and architecture.reads_last_layer and is_bert(config):
                transformer = Bert(config)
            else:
                transformer = build_transformer(self.encoder, cfg, weights_from)
            check_segment_length(transformer, cfg.segment_pieces)
        if cfg.mark_capitals:
            token_types(transformer)
        if cfg.lora_rank:
            add_adapters(transformer, cfg.lora_rank, cfg.lora_layers)
        encoder = architecture.build_encoder(cfg, transformer, self.lexicon)
        return SpanRanker(encoder, *architecture.build_head(cfg, encoder), cfg)

    def build_featurizer(self) -> Featurizer:
        return ARCHITECTURES[self.arch].build_featurizer(self.config, self.encoder, self.genres, self.lexicon)

    def to_state(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> ModelSpec:
        config = find_architecture(state["arch"]).config(**state["config"])
        encoder = EncoderFiles(**state["encoder"]) if state["encoder"] else None
        lexicon = Lexicon.from_state(state["lexicon"]) if state.get("lexicon") else None
        singletons, regroups = state["singletons"], state.get("regroups", False)
        for name, value in {"singletons": singletons, "regroups": regroups}.items():
            if not isinstance(value, bool):
                raise TypeError(f"{name} cannot be {value!r}")
        calibration = {kind: list(map(float, weights)) for kind, weights in state.get("calibration", {}).items()}
        return cls(state["arch"], config, encoder, list(state["genres"]), singletons, lexicon, calibration, regroups)
