"""`--task coref_translation`: ties the prepared data, the models and the checkpoint to fairseq's commands."""

import logging
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary, LanguagePairDataset
from fairseq.tasks import FairseqTask, register_task
from omegaconf import DictConfig, OmegaConf
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from fairseq_coref.augment import PreparedFolder
from fairseq_coref.augment.corpus.prepared import table_stem
from fairseq_coref.devices import bf16_autocast
from fairseq_coref.errors import InputError
from fairseq_coref.hashing import file_digest
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.translation import validation
from fairseq_coref.plugin.translation.command import Command
from fairseq_coref.plugin.translation.config import CorefTranslationConfig, check_flags, json_flag
from fairseq_coref.plugin.translation.generator import DocumentGenerator, SubwordText, Watch
from fairseq_coref.translation.architectures import Architecture, Request, architecture_named
from fairseq_coref.translation.batches import Batch, Collater, to_device
from fairseq_coref.translation.checkpoints import STOCK_CLASSES
from fairseq_coref.translation.compatibility import ensemble_spec, require_suitable_data, spec_in_use
from fairseq_coref.translation.dataset import DecodingDataset
from fairseq_coref.translation.decoding import Decoding
from fairseq_coref.translation.examples import ExampleMaker
from fairseq_coref.translation.folders import read_model
from fairseq_coref.translation.loading import build_decoding
from fairseq_coref.translation.models.building import build_model, rebuild_model
from fairseq_coref.translation.options import InputOptions, given_flags
from fairseq_coref.translation.spec import TranslatorSpec

log = logging.getLogger(__name__)

_GROWING_CAP = {"max_len_a": 2, "max_len_b": 200}  # fairseq's fixed 200 subwords would cut off every long sentence
_NOT_GIVEN = -1  # the default of those two flags, since fairseq's config takes no None for them


@register_task("coref_translation", dataclass=CorefTranslationConfig)
class CorefTranslationTask(FairseqTask):
    """Translation of documents, with coreference clusters or with context sentences."""

    cfg: CorefTranslationConfig

    def __init__(self, cfg: CorefTranslationConfig, asked: TranslatorSpec | None = None) -> None:
        """`asked` is what the flags and the data say. The spec of a model, new or loaded, takes its place."""
        super().__init__(cfg)
        self.command, self.architecture = Command(cfg), Architecture()
        self._asked, self._spec = asked, asked
        self._loaded: list[TranslatorSpec] = []

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        if parser.get_default("max_len_a") is not None:
            parser.set_defaults(**dict.fromkeys(_GROWING_CAP, _NOT_GIVEN))

    @classmethod
    def setup_task(cls, cfg: CorefTranslationConfig, from_checkpoint: bool = False, **_: Any) -> "CorefTranslationTask":
        if from_checkpoint:  # `load_state_dict` follows, and the data may be gone
            return cls(cfg)
        repairs.adjust_config(cfg)
        torch.serialization.add_safe_globals(STOCK_CLASSES)
        check_flags(cfg)
        if not cfg.data:
            raise InputError("name the folder that `fairseq-coref prepare` made (for hydra: task.data=FOLDER)")
        folder = PreparedFolder(utils.split_paths(cfg.data)[0])
        stock = {
            name: getattr(cfg, name) for name in ("max_source_positions", "max_target_positions", "left_pad_source")
        }
        inputs = replace(InputOptions.from_flags(given_flags(cfg), folder), **stock)
        task = cls(cfg, replace(TranslatorSpec.of_folder(folder), inputs=inputs))
        for given, language in zip((cfg.source_lang, cfg.target_lang), task.spec.languages, strict=True):
            if given not in (None, language):
                raise InputError(f"{cfg.data} was prepared for {'-'.join(task.spec.languages)}, not for {given} there")
        task.command.check_and_adjust(folder)
        return task

    @property
    def spec(self) -> TranslatorSpec:
        if self._spec is None:
            raise InputError("the checkpoint was not trained with --task coref_translation")
        return self._spec

    @property
    def source_dictionary(self) -> Dictionary:
        return self.spec.source_dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.spec.target_dictionary

    @property
    def collater(self) -> Collater:
        return self.architecture.collater(self.spec.inputs, self.spec.vocabulary)

    def max_positions(self) -> tuple[int, int]:
        return self.spec.max_positions

    def state_dict(self) -> dict[str, Any]:
        return self.spec.to_state()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """fairseq calls this before it builds each model of an ensemble."""
        given = given_flags(self.cfg) if self._asked else {}
        self._loaded.append(spec_in_use(TranslatorSpec.from_state(state_dict), self._asked, given))
        self._spec = ensemble_spec(self._loaded)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> nn.Module:
        self.architecture = architecture_named(cfg)
        if from_checkpoint:
            spec = self._loaded[-1] if self._loaded else self.spec
            return rebuild_model(vars(cfg), spec) if isinstance(cfg, Namespace) else build_model(cfg, spec, True)
        request = Request(cfg, self.spec, given_flags(self.cfg))
        if start := self.command.start:
            request = request._replace(
                start=read_model(start.path, self.spec),
                is_fine_tuning=start.is_fine_tuning,
                keeps_optimizer=not self.command.setting("checkpoint.reset_optimizer"),
            )
        model, self._spec = self.architecture.start(request)
        return model

    def load_dataset(self, split: str, epoch: int = 1, **_: Any) -> None:
        paths, is_training = utils.split_paths(self.cfg.data), self.command.trains_on(split)
        folder, inputs = PreparedFolder(paths[(epoch - 1) % len(paths) if is_training else 0]), self.spec.inputs
        require_suitable_data(self.spec, folder, split)
        data, maker = folder.split(split), ExampleMaker(inputs, self.spec.vocabulary, self.spec.languages[0])
        if is_training and data.is_contrastive:
            raise InputError(f"{folder.path}: {split!r} is a contrastive set, which is for validation only")
        if is_training:
            self.datasets[split] = self.architecture.training_dataset(data, maker, self.collater)
            return
        by_document = bool(inputs.target_context) and (self.command.is_generation or self.cfg.eval_bleu)
        self.datasets[split] = dataset = DecodingDataset(data, maker, by_document, *self.command.shard)
        if self.command.is_generation and not len(dataset.sentences):
            log.warning("this shard of %r is empty", split)
            raise SystemExit(0)  # fairseq-generate would divide by zero

    def digest(self, subset: str) -> str:
        """What tells the subset from any other, wherever it lies. Checkpoints keep it, so it must not change."""
        files, paths = [], utils.split_paths(self.cfg.data)
        tables = ["source", "target", "position", "role", "candidates", *["mentions"] * self.spec.inputs.needs_clusters]
        for folder in map(PreparedFolder, paths if self.command.trains_on(subset) else paths[:1]):
            folder.split(subset)  # it must be there
            languages = folder.source_lang, folder.target_lang
            files += [Path(f"{table_stem(folder.path, subset, table, languages)}.bin") for table in tables]
        return file_digest(*filter(Path.exists, files))

    def filter_indices_by_size(
        self, indices: Any, dataset: Any, max_positions: Any = None, ignore_invalid_inputs: bool = False
    ) -> Any:
        if not ignore_invalid_inputs and len(too_long := dataset.filter_indices_by_size(indices, max_positions)[1]):
            raise InputError(
                f"sentence {too_long[0]} has {dataset.size(too_long[0])} source and target subwords, but the model "
                f"takes {self.max_positions()}; split it, or pass --skip-invalid-size-inputs-valid-test"
            )
        return super().filter_indices_by_size(indices, dataset, max_positions, ignore_invalid_inputs)

    def train_step(self, sample: Batch, model: nn.Module, criterion: nn.Module, *args: Any, **kwargs: Any) -> Any:
        if "examples" in sample:  # a worker has run out of batches, and fairseq's filler is left from validation
            sample = to_device(self.collater(sample["examples"][:1]), sample["target"].device)
        forward = repairs.with_bf16_autocast(criterion, self.cfg.bf16_autocast)
        # On a CPU, the fused attention kernel's backward pass is slower in bf16 than the plain products.
        with sdpa_kernel(SDPBackend.MATH) if self.cfg.bf16_autocast and sample["target"].is_cpu else nullcontext():
            return super().train_step(sample, model, forward, *args, **kwargs)

    def valid_step(self, sample: Batch, model: nn.Module, criterion: nn.Module) -> Any:
        with bf16_autocast(model, self.cfg.bf16_autocast):
            if "examples" not in sample:
                return super().valid_step(sample, model, criterion)
            decoding = self.build_decoding([model], json_flag(self.cfg, "eval_bleu_args"), self.command.max_subwords)
            counts = validation.validate(sample, criterion, decoding, self.spec.speller, self.cfg)
        return counts["loss"], counts["sample_size"], dict(counts)

    def reduce_metrics(self, logging_outputs: Sequence[dict[str, Any]], criterion: nn.Module) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        validation.log_metrics(logging_outputs)

    def post_validate(self, model: nn.Module, stats: dict[str, Any], meters: Any) -> None:
        """fairseq looks up the checkpoint metric in every subset, though only the first one counts."""
        stats.setdefault(self.command.checkpoint_metric, math.nan)

    def build_generator(self, models: Sequence[nn.Module], args: Any, **options: Any) -> DocumentGenerator:
        settings: Any = OmegaConf.to_container(args) if isinstance(args, DictConfig) else vars(args)
        decoding = self.build_decoding(models, settings, self.command.max_subwords, **options)
        stock_args = Namespace(**_with_length_cap(settings))
        stock = super().build_generator(models, stock_args, **options)  # last, since it adds to `options`
        return DocumentGenerator(decoding, stock, args, self._watch, own_context=str(self.cfg.target_context) == "own")

    def build_decoding(
        self, models: Sequence[Any], settings: dict[str, Any], max_subwords: int, **options: Any
    ) -> Decoding:
        """`settings` go by the names of `fairseq-generate`'s flags."""
        build_generator = super().build_generator

        def make_generator(ensemble: Any, _: Dictionary, settings: Mapping[str, Any]) -> Any:
            args = Namespace(**{**settings, "score_reference": False, "print_alignment": None})
            return build_generator(ensemble, args, **options)

        return build_decoding(
            self.spec, models, _with_length_cap(settings), max_subwords, self.architecture, make_generator
        )

    def inference_step(self, generator: Any, models: Sequence[nn.Module], *args: Any, **kwargs: Any) -> Any:
        with bf16_autocast(models[0], self.cfg.bf16_autocast):
            return super().inference_step(generator, models, *args, **kwargs)

    @cached_property
    def _watch(self) -> Watch:
        return Watch(self.spec.masker)

    def get_interactive_tokens_and_lengths(self, lines: Sequence[str], encode_fn: Callable[[str], str]) -> Any:
        subwords, lengths = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        self._watch.read_lines(lines, subwords)
        return subwords, lengths

    def build_dataset_for_inference(self, src_tokens: Any, src_lengths: Any, constraints: Any = None) -> Any:
        if self.spec.inputs.source_context or self.spec.inputs.needs_clusters:
            raise InputError("this model reads documents, not single lines; use `fairseq-coref translate MODEL FILE`")
        dictionaries = {"src_dict": self.source_dictionary, "tgt_dict": self.target_dictionary}
        options = {"constraints": constraints, "left_pad_source": self.spec.inputs.left_pad_source}
        return LanguagePairDataset(src_tokens, src_lengths, **dictionaries, **options)

    def build_bpe(self, args: Any) -> Any:
        """The checkpoint's own subwords, unless the flags say how to remove them."""
        decodes = self.command.setting("common_eval.post_process") is None
        return super().build_bpe(args) or SubwordText(self.spec.vocabulary, self.spec.speller, decodes)


def _with_length_cap(settings: dict[str, Any]) -> dict[str, Any]:
    """Ours if neither length flag is given. Otherwise the flags mean what they do in fairseq."""
    given = {name: value for name, value in settings.items() if name not in _GROWING_CAP or value != _NOT_GIVEN}
    return given if given.keys() & _GROWING_CAP.keys() else given | _GROWING_CAP
