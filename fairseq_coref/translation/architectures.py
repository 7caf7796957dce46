"""The kinds of translator. Each says how a model of its kind starts, what it can read, and how it is fed and run."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.models.transformer import TransformerModelBase
from omegaconf import DictConfig, open_dict

from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag_of
from fairseq_coref.translation.batches import Collater
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.compatibility import require_same_resolver, spec_in_use
from fairseq_coref.translation.dataset import TrainingDataset
from fairseq_coref.translation.decoding import Decoding
from fairseq_coref.translation.folders import read_model, read_untouched
from fairseq_coref.translation.models.building import build_model
from fairseq_coref.translation.models.cadec.batches import CadecCollater, CadecDataset
from fairseq_coref.translation.models.cadec.decoding import CadecDecoding
from fairseq_coref.translation.models.cadec.model import Cadec
from fairseq_coref.translation.models.huggingface.model import PretrainedSeq2Seq
from fairseq_coref.translation.models.transformer import STRUCTURE, CorefTransformer
from fairseq_coref.translation.options import Given, InputOptions
from fairseq_coref.translation.spec import TranslatorSpec

log = logging.getLogger(__name__)

_FROM_THE_BASE = ("input_labels", "annotation", "vector_dim")  # options of a CADec that its base decides


class Request(NamedTuple):
    """What a training is asked to start from."""

    config: Any  # the model's flags
    spec: TranslatorSpec  # of the task's flags and the data
    given: Given
    start: Checkpoint | None = None  # to resume or fine-tune
    is_fine_tuning: bool = False
    keeps_optimizer: bool = True


class Architecture:
    """Any encoder-decoder of fairseq. It can read concatenated and annotated sources."""

    collater: ClassVar[type[Collater]] = Collater
    training_dataset: ClassVar[type[TrainingDataset]] = TrainingDataset
    decoding: ClassVar[type[Decoding]] = Decoding
    may_be_base: ClassVar[bool] = False  # of a CADec
    has_alignments: ClassVar[bool] = True
    may_convert: ClassVar[bool] = False  # to CTranslate2
    # The options that it would ignore, and what each needs.
    unread: ClassVar[dict[str, str]] = {
        "output_labels": "--output-labels is for --arch cadec; other models take --input-labels",
        "input_labels": "--input-labels needs --arch transformer_coref, one of its variants, or cadec",
        "vector_dim": "--mention-vectors needs --arch pretrained_seq2seq",
    }
    trained_parts: ClassVar[tuple[str, ...]] = ()  # the flags that decide which weights the optimizer has a state for

    def start(self, request: Request) -> tuple[Any, TranslatorSpec]:
        """A model to train, with its spec. fairseq would load whatever fits in size, and fail on the rest."""
        for name, advice in self.unread.items():
            if getattr(request.spec.inputs, name):
                raise InputError(advice)
        model, spec = self._new_model(request)
        if start := request.start:
            start.require_vocabulary_of(spec)
            if start.spec and request.keeps_optimizer and not request.is_fine_tuning:
                self._require_same_flags(start, start.spec.inputs, spec.inputs, request.config)
            model.is_fine_tuning = request.is_fine_tuning  # see `FineTunable`
            start.load_into(model, request.config)
        return model, spec

    def _new_model(self, request: Request) -> tuple[Any, TranslatorSpec]:
        request.spec.vocabulary.require_new_embeddings()
        return build_model(request.config, request.spec), request.spec

    def _require_same_flags(self, start: Checkpoint, trained: InputOptions, asked: InputOptions, config: Any) -> None:
        changed = ["--arch"] * (trained.second_pass != asked.second_pass)
        changed += [flag.spelled for flag in trained.contrary(asked.as_flags())]
        changed += [flag_of(key) for key in self.trained_parts if start.model_config.get(key) != getattr(config, key)]
        if changed:
            advice = "repeat its flags, or use another --save-dir"
            raise InputError(f"{start.path} was trained with another {' and another '.join(changed)}; {advice}")


class _StockTransformer(Architecture):
    may_be_base = True


class _CorefTransformer(_StockTransformer):
    unread: ClassVar = {name: Architecture.unread[name] for name in ("output_labels", "vector_dim")}

    def _new_model(self, request: Request) -> tuple[Any, TranslatorSpec]:
        """A run that fine-tunes a checkpoint takes its sizes and layout, and keeps them when it is resumed."""
        start, config = request.start, request.config
        if start and (request.is_fine_tuning or start.model_config.get("inherits_structure")):
            log.info("the sizes and the layout are those of %s", start.path)
            inherited = {name: start.model_config[name] for name in STRUCTURE if name in start.model_config}
            with open_dict(config) if isinstance(config, DictConfig) else nullcontext():
                for name, value in {"inherits_structure": True, **inherited}.items():
                    setattr(config, name, value)  # fairseq saves this very config with the model
        return super()._new_model(request)


class _Pretrained(Architecture):
    may_be_base = True
    has_alignments = False
    may_convert = True
    unread: ClassVar = {"output_labels": Architecture.unread["output_labels"]}
    trained_parts = ("freeze_embeddings", "lora_rank", "lora_alpha", "lora_targets")

    def _new_model(self, request: Request) -> tuple[Any, TranslatorSpec]:
        source_tokenizer, _ = request.spec.vocabulary.pretrained_tokenizers
        first = request.start or read_untouched(request.config.pretrained_model or source_tokenizer.name, request.spec)
        if first.spec is None or first.spec.pretrained is None:
            raise InputError(f"{first.path}: holds no pretrained model, but {first.arch}")
        spec = request.spec.resting_on(first.spec.pretrained)
        model = build_model(request.config, spec)
        if not request.start:
            model.load_state_dict(model.completed_weights(first.weights))
        return model, spec


class _Cadec(Architecture):
    collater, training_dataset, decoding = CadecCollater, CadecDataset, CadecDecoding
    unread: ClassVar = {}

    def _new_model(self, request: Request) -> tuple[Any, TranslatorSpec]:
        start, path = request.start, request.config.base_checkpoint
        if start and start.spec and start.spec.base_config and not (path and Path(path).exists()):
            spec = spec_in_use(start.spec, request.spec, request.given)
            return build_model(request.config, spec), spec
        if path is None:
            raise InputError("--arch cadec needs --base-checkpoint")
        base = read_model(path, request.spec)
        spec = _second_pass_spec(base, request.spec, request.given)
        model = build_model(request.config, spec)
        base.load_into(model.base.model)
        model.start_as_base()
        if start:
            _require_same_base(start, model)
        return model, spec


def _require_same_base(start: Checkpoint, model: Cadec) -> None:
    """Loading a CADec's checkpoint would replace the base that the flags name."""
    for name, weight in model.base.named_parameters(prefix="encoder.base"):
        saved = start.weights.get(name)
        if saved is None or not saved.equal(weight.to(saved.dtype)):
            raise InputError(f"{start.path} holds another base than --base-checkpoint; drop that flag to go on")


def _second_pass_spec(base: Checkpoint, asked: TranslatorSpec, given: Given) -> TranslatorSpec:
    """What was asked for, with the labels, annotation and mention vectors that the base reads."""
    path, wanted = base.path, asked.inputs
    if not architecture_named(base.arch).may_be_base:
        raise InputError(f"{path}: the base must be a transformer or a pretrained_seq2seq, not {base.arch}")
    if wanted.concatenate != "none":
        raise InputError("cadec reads its context from memories, so it takes no --concatenate")
    if not wanted.context:
        raise InputError("cadec needs context: prepare the data with some, and keep --context-size above 0")
    limits = (base.model_config.get(f"max_{side}_positions") or 1024 for side in ("source", "target"))
    has = base.spec.inputs if base.spec else InputOptions().limited(*limits)
    if has.concatenate != "none":
        raise InputError(f"{path}: the base must translate single sentences, but was trained with --concatenate")
    inherited = {name: getattr(has, name) for name in (*_FROM_THE_BASE, *["label_dim"] * has.input_labels)}
    inputs = replace(wanted, second_pass=True, **inherited).limited(has.max_source_positions, has.max_target_positions)
    for flag in inputs.contrary(given):
        value = inputs.as_flags()[flag]
        if value == flag.unset:
            raise InputError(f"{path}: {flag.spelled} needs a base that was trained with {flag.spelled}")
        raise InputError(f"{path}: the base has {flag.spelled} {value}, not {given[flag]}")
    base.require_vocabulary_of(asked)
    if base.spec:
        require_same_resolver(base.spec, asked.resolver_signature, "the data")
    pretrained = base.spec.pretrained if base.spec else None
    return replace(asked, inputs=inputs, base_config=base.model_config, pretrained=pretrained)


_BY_MODEL: Sequence[tuple[type, Architecture]] = (
    (Cadec, _Cadec()),
    (PretrainedSeq2Seq, _Pretrained()),
    (CorefTransformer, _CorefTransformer()),
    (TransformerModelBase, _StockTransformer()),
)


def architecture_of(model_class: type) -> Architecture:
    return next((each for kind, each in _BY_MODEL if issubclass(model_class, kind)), Architecture())


def architecture_named(config: str | Namespace | DictConfig) -> Architecture:
    """That of an `--arch`, or of a model's config."""
    name = config if isinstance(config, str) else getattr(config, "_name", None) or getattr(config, "arch", None)
    return architecture_of(ARCH_MODEL_REGISTRY.get(name, object))
