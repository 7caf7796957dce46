"""`--arch coref_bert`: the span-ranking network on any Hugging Face encoder."""

from dataclasses import dataclass, field, fields, make_dataclass, replace
from pathlib import Path
from typing import Any, Optional, get_args

from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model

from fairseq_coref.coref import pretrained
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.checkpoint import Checkpoint, ModelSpec
from fairseq_coref.coref.config import NetworkConfig, flag_of
from fairseq_coref.coref.network import Ranking, SpanRanker
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref.optimizer import ENCODER

# A flag for each setting of the network. None means "not given": the checkpoint that training starts from decides,
# or else the setting's default.
_NetworkFlags: Any = make_dataclass(
    "_NetworkFlags",
    [
        (
            setting.name,
            Optional[(get_args(setting.type) or [setting.type])[0]],  # noqa: UP045 (fairseq reads no `|`)
            field(default=None, metadata={"help": f"{setting.metadata['help']} (default: {setting.default})"}),
        )
        for setting in fields(NetworkConfig)
    ],
    bases=(FairseqDataclass,),
)


@dataclass
class CorefBertConfig(_NetworkFlags):
    pretrained_encoder: str = field(default="", metadata={"help": "a Hugging Face encoder, by name or folder"})
    freeze_embeddings: bool = field(default=False, metadata={"help": "do not train the encoder's word embeddings"})
    freeze_layers: int = field(default=0, metadata={"help": "do not train the embeddings and this many lowest layers"})
    gradient_checkpointing: bool = field(default=False, metadata={"help": "recompute activations to save memory"})


@register_model("coref_bert", dataclass=CorefBertConfig)
class CorefModel(BaseFairseqModel):
    def __init__(self, network: SpanRanker, spec: ModelSpec) -> None:
        super().__init__()
        self.network = network
        self.spec = spec

    @classmethod
    def build_model(cls, cfg: CorefBertConfig, task: Any) -> "CorefModel":
        if not hasattr(task, "starting_checkpoint"):
            raise InputError("--arch coref_bert needs --task coref")
        if task.spec is not None:  # fairseq is loading a checkpoint, and will fill in the weights
            network, spec = task.spec.build_network(), task.spec
        elif task.starting_checkpoint is not None:
            network, spec = _from_checkpoint(cfg, task.starting_checkpoint)
        else:
            network, spec = _from_pretrained_encoder(cfg)
        model = cls(network, spec)
        if task.spec is None:
            model._prepare_for_training(cfg)
        return model

    def forward(self, batch: Batch) -> Ranking:
        return self.network(batch)

    def _prepare_for_training(self, cfg: CorefBertConfig) -> None:
        transformer = self.network.encoder.transformer
        pretrained.check_segment_length(transformer, self.spec.config.segment_pieces)
        pretrained.freeze(transformer, cfg.freeze_embeddings, cfg.freeze_layers)
        if cfg.gradient_checkpointing:
            self.network.enable_gradient_checkpointing()
        for weight in transformer.parameters():
            weight.param_group = ENCODER


def _from_pretrained_encoder(cfg: CorefBertConfig) -> tuple[SpanRanker, ModelSpec]:
    if not cfg.pretrained_encoder:
        raise InputError("name the encoder with --pretrained-encoder, such as bert-base-multilingual-cased or a folder")
    config = NetworkConfig(**_given_settings(cfg))
    spec = ModelSpec("coref_bert", config, pretrained.fetch_encoder_files(cfg.pretrained_encoder))
    return spec.build_network(weights_from=cfg.pretrained_encoder), spec


def _from_checkpoint(cfg: CorefBertConfig, checkpoint: Checkpoint) -> tuple[SpanRanker, ModelSpec]:
    trained, encoder = checkpoint.spec.config, checkpoint.spec.encoder.name
    if cfg.pretrained_encoder and Path(cfg.pretrained_encoder).resolve() != Path(encoder).resolve():
        raise _cannot_change(checkpoint, "pretrained_encoder", encoder)
    config = replace(trained, **_given_settings(cfg))
    for setting in fields(config):
        if setting.metadata["shapes"] and getattr(config, setting.name) != getattr(trained, setting.name):
            raise _cannot_change(checkpoint, setting.name, getattr(trained, setting.name))
    spec = replace(checkpoint.spec, config=config)
    return checkpoint.restore(spec)[0], spec


def _cannot_change(checkpoint: Checkpoint, setting: str, value: object) -> InputError:
    return InputError(
        f"{checkpoint.path} was trained with {flag_of(setting)} {value}, which cannot change; "
        "drop the flag, or start anew in another --save-dir"
    )


def _given_settings(cfg: CorefBertConfig) -> dict[str, Any]:
    values = {setting.name: getattr(cfg, setting.name) for setting in fields(NetworkConfig)}
    return {name: value for name, value in values.items() if value is not None}
