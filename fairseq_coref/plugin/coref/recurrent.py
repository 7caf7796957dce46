"""`--arch coref_e2e` and `--arch coref_c2f`: the models that read files of word vectors."""

import logging
from dataclasses import dataclass, field
from typing import Any

import torch

from fairseq_coref.coref import transformer
from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.recurrent.cache import layer_shape
from fairseq_coref.coref.recurrent.lexicon import Lexicon, WordTable, read_vectors
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref.model import CorefModel, EncoderFlags, ModelFlags, register_architecture

log = logging.getLogger(__name__)


@dataclass
class VectorFlags(ModelFlags):
    word_vectors: str = field(default="", metadata={"help": "GloVe, word2vec or fastText text files, joined by commas"})
    head_vectors: str = field(default="", metadata={"help": "other such files for the attended head to sum"})
    max_vectors: int = field(default=500_000, metadata={"help": "words kept of each file (default: 500000)"})


@dataclass
class LayerFlags(VectorFlags, EncoderFlags):
    pass


@register_architecture("coref_e2e", VectorFlags)
class E2eModel(CorefModel):
    @classmethod
    def start_anew(cls, cfg: Any, config: NetworkConfig) -> tuple[SpanRanker, ModelSpec]:
        for_lstm, for_head = (
            [path for path in paths.split(",") if path] for paths in (cfg.word_vectors, cfg.head_vectors)
        )
        encoder, cached_shape = cls.contextual_layers(cfg)
        if not (for_lstm or encoder or cached_shape):
            raise InputError("name one or more files of word vectors with --word-vectors, such as glove.840B.300d.txt")
        if cfg.max_vectors < 1:
            raise InputError(f"--max-vectors must be 1 or more, not {cfg.max_vectors}")
        files = {path: read_vectors(path, cfg.max_vectors) for path in dict.fromkeys(for_lstm + for_head)}
        tables = [
            WordTable("\n".join(words), matrix.shape[1], path in for_lstm, path in (for_head or for_lstm))
            for path, (words, matrix) in files.items()
        ]
        encoder_files = transformer.fetch_encoder_files(encoder) if encoder else None
        spec = ModelSpec(cls.arch, config, encoder_files, lexicon=Lexicon(tables, *cached_shape))
        network: Any = spec.build_network(weights_from=encoder)
        for fixed, (path, (_, matrix)) in zip(network.encoder.vectors, files.items(), strict=True):
            log.info("%s: %d vectors of size %d", path, *matrix.shape)
            fixed.matrix[1:] = torch.from_numpy(matrix)
        return network, spec

    @classmethod
    def contextual_layers(cls, cfg: Any) -> tuple[str | None, tuple[int, ...]]:
        """The name of the frozen encoder, or the size and number of the cached layers."""
        return None, ()


@register_architecture("coref_c2f", LayerFlags)
class C2fModel(E2eModel):
    @classmethod
    def contextual_layers(cls, cfg: Any) -> tuple[str | None, tuple[int, ...]]:
        if bool(cfg.pretrained_encoder) == bool(cfg.layer_cache):
            raise InputError("--arch coref_c2f needs either --pretrained-encoder or --layer-cache")
        return (None, layer_shape(cfg.layer_cache)) if cfg.layer_cache else (cfg.pretrained_encoder, ())

    def prepare_transformer(self, cfg: Any) -> None:
        self.network.encoder.transformer.requires_grad_(False)
