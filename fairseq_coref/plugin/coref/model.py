"""The coreference architectures as fairseq models, each with a flag for every setting of its network."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, make_dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Optional, get_args

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model

from fairseq_coref.coref.architectures import ARCHITECTURES
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import NetworkConfig, flag_of
from fairseq_coref.coref.cpu.kernels import use_fast_layers
from fairseq_coref.coref.encoder import TransformerEncoder
from fairseq_coref.coref.network import Ranking, SpanRanker
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.transformer import check_segment_length, fetch_encoder_files, freeze
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref.optimizer import ENCODER


@dataclass
class ModelFlags(FairseqDataclass):
    gradient_checkpointing: bool = field(default=False, metadata={"help": "recompute activations to save memory"})


@dataclass
class EncoderFlags(ModelFlags):
    pretrained_encoder: str = field(default="", metadata={"help": "a Hugging Face encoder, by name or folder"})


@dataclass
class FineTuningFlags(EncoderFlags):
    freeze_embeddings: bool = field(default=False, metadata={"help": "do not train the encoder's word embeddings"})
    freeze_layers: int = field(default=0, metadata={"help": "do not train the embeddings and this many lowest layers"})


class CorefModel(BaseFairseqModel):
    """The span-ranking network on a Hugging Face encoder that is trained with it."""

    arch: ClassVar[str]

    def __init__(self, network: SpanRanker, spec: ModelSpec) -> None:
        super().__init__()
        self.network = network
        self.spec = spec

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "CorefModel":
        if not hasattr(task, "starting_checkpoint"):
            raise InputError(f"--arch {cls.arch} needs --task coref")
        if task.spec is not None:  # fairseq is loading a checkpoint, and will fill in the weights
            return cls(task.spec.build_network(), task.spec)
        if task.starting_checkpoint is not None:
            model = cls(*cls._from_checkpoint(cfg, task.starting_checkpoint))
        else:
            model = cls(*cls.start_anew(cfg, ARCHITECTURES[cls.arch].config(**cls._given_settings(cfg))))
            if model.network.encoder.transformer is not None:
                check_segment_length(model.network.encoder.transformer, model.spec.config.segment_pieces)
        if model.network.encoder.transformer is not None:
            model.prepare_transformer(cfg)
        if cfg.gradient_checkpointing:
            model.network.enable_gradient_checkpointing()
        use_fast_layers(model.network)
        return model

    @classmethod
    def start_anew(cls, cfg: Any, config: NetworkConfig) -> tuple[SpanRanker, ModelSpec]:
        if not cfg.pretrained_encoder:
            raise InputError(
                "name the encoder with --pretrained-encoder, such as bert-base-multilingual-cased or a folder"
            )
        spec = ModelSpec(cls.arch, config, fetch_encoder_files(cfg.pretrained_encoder))
        return spec.build_network(weights_from=cfg.pretrained_encoder), spec

    def prepare_transformer(self, cfg: Any) -> None:
        transformer = self.network.encoder.transformer
        freeze(transformer, cfg.freeze_embeddings, cfg.freeze_layers)
        for weight in transformer.parameters():
            weight.param_group = ENCODER

    @torch.no_grad()
    def fit_standardizer(self, batch: Batch) -> None:
        encoder = self.network.encoder
        assert isinstance(encoder, TransformerEncoder) and encoder.standardizer is not None
        encoder.standardizer.fit(encoder.eval().encode_pieces(batch))
        encoder.train()

    def forward(self, batch: Batch) -> Ranking:
        return self.network(batch)

    @classmethod
    def _from_checkpoint(cls, cfg: Any, checkpoint: Checkpoint) -> tuple[SpanRanker, ModelSpec]:
        trained, encoder = checkpoint.spec.config, checkpoint.spec.encoder.name if checkpoint.spec.encoder else "none"
        if checkpoint.spec.arch != cls.arch:
            raise InputError(f"{checkpoint.path} needs --arch {checkpoint.spec.arch}, not {cls.arch}")
        if getattr(cfg, "pretrained_encoder", "") and Path(cfg.pretrained_encoder).resolve() != Path(encoder).resolve():
            raise _cannot_change(checkpoint, "pretrained_encoder", encoder)
        config = replace(trained, **cls._given_settings(cfg))
        for setting in fields(config):
            if setting.metadata["shapes"] and getattr(config, setting.name) != getattr(trained, setting.name):
                raise _cannot_change(checkpoint, setting.name, getattr(trained, setting.name))
        spec = replace(checkpoint.spec, config=config, calibration={})  # more training would make it wrong
        return checkpoint.restore(spec)[0], spec

    @classmethod
    def _given_settings(cls, cfg: Any) -> dict[str, Any]:
        names = (setting.name for setting in fields(ARCHITECTURES[cls.arch].config))
        return {name: value for name in names if (value := getattr(cfg, name, None)) is not None}


def register_architecture(arch: str, flags: type[ModelFlags]) -> Callable[[type[CorefModel]], type[CorefModel]]:
    """Make an entry of `ARCHITECTURES` an --arch, with `flags` and one more flag for each of its settings.

    Those default to None, for "not given": the checkpoint that training starts from decides, or else the setting.
    """
    settings = [
        (
            setting.name,
            Optional[(get_args(setting.type) or [setting.type])[0]],  # noqa: UP045 (fairseq reads no `|`)
            field(default=None, metadata={"help": f"{setting.metadata['help']} (default: {setting.default!r})"}),
        )
        for setting in fields(ARCHITECTURES[arch].config)
        if setting.metadata["is_flag"]
    ]

    def register(model: type[CorefModel]) -> type[CorefModel]:
        model.arch = arch
        config = make_dataclass(f"{model.__name__}Config", settings, bases=(flags,))
        return register_model(arch, dataclass=config)(model)

    return register


@register_architecture("coref_bert", FineTuningFlags)
class BertModel(CorefModel):
    pass


def _cannot_change(checkpoint: Checkpoint, setting: str, value: object) -> InputError:
    return InputError(
        f"{checkpoint.path} was trained with {flag_of(setting)} {value}, which cannot change; "
        "drop the flag, or start anew in another --save-dir"
    )
