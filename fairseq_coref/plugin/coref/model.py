"""The coreference architectures as fairseq models, each with a flag for every setting of its network."""

from dataclasses import dataclass, fields, make_dataclass
from typing import Any, ClassVar, Optional, get_args, get_type_hints

from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model

from fairseq_coref.coref.architectures import ARCHITECTURES, LISTENERS, Architecture, C2f, E2e
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.cpu.kernels import use_fast_layers
from fairseq_coref.coref.network import Ranking, SpanRanker
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import LATEST_PREFIX, WEIGHTS_PREFIX
from fairseq_coref.coref.training import initialization
from fairseq_coref.coref.training.averaging import WeightMean
from fairseq_coref.coref.training.muon import mark_maps
from fairseq_coref.coref.transformer import freeze, token_types
from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_ranges, flag
from fairseq_coref.plugin.coref.optimizer import ENCODER


@dataclass
class ModelFlags(FairseqDataclass):
    gradient_checkpointing: bool = flag(False, "recompute activations to save memory")


@dataclass
class EncoderFlags(ModelFlags):
    pretrained_encoder: str = flag("", "a Hugging Face encoder, by name or folder")


@dataclass
class FineTuningFlags(EncoderFlags):
    freeze_embeddings: bool = flag(False, "do not train the encoder's word embeddings")
    encoder_layers: int = flag(0, "keep only this many of the encoder's lowest layers; 0 for all", 0)
    freeze_layers: int = flag(0, "do not train the embeddings and this many lowest layers")


@dataclass
class VectorFlags(ModelFlags):
    word_vectors: str = flag("", "GloVe, word2vec or fastText text files, joined by commas")
    head_vectors: str = flag("", "other such files for the attended head to sum")
    max_vectors: int = flag(500_000, "words kept of each file (default: 500000)", 1)


@dataclass
class LayerFlags(VectorFlags, EncoderFlags):
    pass


class CorefModel(BaseFairseqModel):
    """The span-ranking network. `_register` makes a subclass for each architecture."""

    arch: ClassVar[str]
    flags: ClassVar[type[ModelFlags]]
    start_anew: ClassVar[Any]

    def __init__(self, network: SpanRanker, spec: ModelSpec) -> None:
        super().__init__()
        self.network, self.spec = network, spec
        self.has_starting_weights = False
        self.mean: WeightMean | None = None  # if that is what is validated and saved

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "CorefModel":
        if not hasattr(task, "starting_checkpoint"):
            raise InputError(f"--arch {cls.arch} needs --task coref")
        if task.spec is not None:  # fairseq is loading a checkpoint, and will fill in the weights
            return cls(task.spec.build_network(), task.spec)
        check_ranges(cfg, cls.flags)
        if start := task.starting_checkpoint:
            model = cls(*initialization.from_checkpoint(cls.arch, cfg, start, task.is_fine_tuning))
        else:
            model = cls(*cls.start_anew(cls.arch, cfg))
        model.has_starting_weights = task.is_fine_tuning
        if (transformer := model.network.encoder.tuned_transformer) is not None:
            freeze(transformer, cfg.freeze_embeddings, cfg.freeze_layers)
            if model.spec.config.mark_capitals:  # what a capital means has to be learned, whatever else is frozen
                token_types(transformer).requires_grad_()
            for weight in transformer.parameters():
                weight.param_group = ENCODER
            if not model.spec.config.lora_rank:
                mark_maps(model.network)
        if cfg.gradient_checkpointing:
            model.network.enable_gradient_checkpointing()
        use_fast_layers(model.network)
        return model

    def train(self, mode: bool = True) -> "CorefModel":
        if self.mean and mode:
            self.mean.show_latest()
        elif self.mean:
            self.mean.show_mean()
        return super().train(mode)

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        state = super().state_dict(*args, **kwargs)
        if self.mean:
            state.update({WEIGHTS_PREFIX + name: weight for name, weight in self.mean.means.items()})
            state.update({LATEST_PREFIX + name: weight for name, weight in self.mean.latest.items()})
        return state

    def load_state_dict(self, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
        """fairseq loads a file to fine-tune once more, but it may lack a step that the model has gained."""
        weights = dict(self.state_dict() if self.has_starting_weights else state_dict)
        self.has_starting_weights = False
        names = [name for name in weights if name.startswith(LATEST_PREFIX)]
        latest = {name.removeprefix(LATEST_PREFIX): weights.pop(name) for name in names}
        outcome = super().load_state_dict(weights, *args, **kwargs)
        if self.mean:
            self.mean.resume(latest)
        return outcome

    def forward(self, batch: Batch) -> Ranking:
        return self.network(batch)


_STARTS: dict[type, tuple[type[ModelFlags], Any]] = {  # the flags of a new model, and what makes it of them
    Architecture: (FineTuningFlags, initialization.from_encoder),
    E2e: (VectorFlags, initialization.from_word_vectors),
    C2f: (LayerFlags, initialization.from_word_vectors),
}


def _register(arch: str) -> None:
    """Make an architecture an --arch, with its model's flags and one more for each of its settings.

    Those default to None, for "not given": the checkpoint that training starts from decides, or else the setting.
    """
    architecture = ARCHITECTURES[arch]
    types = get_type_hints(architecture.config)
    settings = [
        (
            setting.name,
            Optional[(get_args(types[setting.name]) or [types[setting.name]])[0]],  # noqa: UP045 (fairseq reads no `|`)
            flag(None, f"{setting.metadata['help']} (default: {setting.default!r})"),
        )
        for setting in fields(architecture.config)
        if setting.metadata["is_flag"]
    ]
    flags, start_anew = next(_STARTS[kind] for kind in type(architecture).__mro__ if kind in _STARTS)
    model = type("CorefModel", (CorefModel,), {"arch": arch, "flags": flags, "start_anew": staticmethod(start_anew)})
    register_model(arch, dataclass=make_dataclass("CorefModelConfig", settings, bases=(flags,)))(model)


for _arch in ARCHITECTURES:
    _register(_arch)
LISTENERS.append(_register)
