"""`--task coref`: training on a folder of corpus files as they are published."""

import argparse
import hashlib
import json
import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Optional

import torch
from fairseq.data import FairseqDataset
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING, DictConfig

from fairseq_coref.coref.cpu.kernels import HAS_ONEDNN
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import ADAPTING_KEY, DATA_KEY, STATE_KEY, Checkpoint
from fairseq_coref.coref.training.averaging import WeightMean
from fairseq_coref.coref.training.corpus import Corpus, add_genres, read_subset, read_target_text, steps_taught
from fairseq_coref.coref.training.dataset import CorefDataset
from fairseq_coref.coref.training.initialization import fit_standardizer, quantize_frozen
from fairseq_coref.coref.training.roles import check_roles, with_roles
from fairseq_coref.coref.training.sampling import Sampling, TrainingDataset
from fairseq_coref.coref.training.teacher import Teacher
from fairseq_coref.documents.builder import ANNOTATOR_HELP, LINKED_BY_HELP
from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_ranges, flag
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.coref.criterion import SpanRankingCriterion
from fairseq_coref.plugin.coref.model import CorefModel
from fairseq_coref.plugin.coref.optimizer import COREFERENCE
from fairseq_coref.plugin.coref.plan import Plan, plan_run, set_defaults
from fairseq_coref.plugin.coref.schedule import fit_schedule
from fairseq_coref.plugin.coref.turns import TurnIterator

# ruff: noqa: UP045  (fairseq cannot parse `int | None`)

_TEMPERATURES = {"proportional": 1.0, "uniform": math.inf}
_SamplingChoice: Any = ChoiceEnum([*_TEMPERATURES, "temperature"])
_WeightsChoice: Any = ChoiceEnum(["auto", "mean", "latest"])


@dataclass
class CorefTaskConfig(FairseqDataclass):
    data: str = flag(MISSING, "a folder of corpus files")
    max_train_segments: Optional[int] = flag(
        None,
        "crop longer training documents to a random run of this many segments (default: 11), "
        "or sentences if there is no Hugging Face encoder (default: 50)",
        least=1,
    )
    corpus_sampling: _SamplingChoice = flag(
        "proportional", "how an epoch draws documents from several training corpora"
    )
    corpus_temperature: float = flag(2.0, "temperature sampling draws by size to the power of 1 / this (default: 2)")
    corpus_shares: str = flag("", "multiply the documents that an epoch draws from a corpus, as in big=0.1,small=2")
    partly_marked: str = flag("", "corpora that mark only some mentions; only links among those are learned")
    some_entities: str = flag("", "corpora that mark only some entities, but every mention of those")
    teacher: str = flag("", "a resolver to imitate, in place of the training corpora's annotation")
    hold_out: float = flag(0.0, "validate on this share of each training corpus")
    target_text: str = flag("", "for adversarial training, a file or folder for each language, joined by commas")
    adversary_segments: Optional[int] = flag(
        None, "the adversary reads a random run of this many segments of a document (default: all)", least=1
    )
    skip_faulty_brackets: bool = flag(
        False, "leave out mention brackets that lack a partner, and count them in a warning"
    )
    annotator: str = flag("", ANNOTATOR_HELP)
    linked_by: str = flag("", LINKED_BY_HELP)
    saved_weights: _WeightsChoice = flag(
        "auto", "validate and save the latest weights or their mean (default: the mean, to adapt on few documents)"
    )
    bf16_autocast: bool = flag(False, "compute in bf16 with fp32 weights, on GPU or CPU")
    int8_frozen: bool = flag(False, "multiply by the encoder's frozen matrices in int8, on a CPU with AVX2")
    # fairseq reads these two. Loader workers that outlive an epoch would never see its new crops.
    reuse_dataloader: bool = flag(False, argparse.SUPPRESS)
    persistent_workers: bool = flag(False, argparse.SUPPRESS)


@register_task("coref", dataclass=CorefTaskConfig)
class CorefTask(FairseqTask):
    source_dictionary = target_dictionary = None  # the official fairseq asks every task for them

    def __init__(self, cfg: CorefTaskConfig) -> None:
        super().__init__(cfg)
        self.spec: ModelSpec | None = None  # known once the model is built, or a checkpoint's state is loaded
        self.starting_checkpoint: Checkpoint | None = None
        self.is_fine_tuning = self._is_adapting = False
        self.word_dim = self.content_dim = self.teacher_dim = 0
        self.entity_types: list[str] = []  # of the training corpora
        self.validation_corpora: list[str] = []
        self._turns, self._turns_per_batch, self._update_freq = {COREFERENCE}, 1, [1]
        self._data_summary: dict[str, Any] = {}  # for the card of an exported model

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        set_defaults(parser)

    @classmethod
    def setup_task(cls, cfg: CorefTaskConfig, **_: Any) -> "CorefTask":
        check_ranges(cfg, CorefTaskConfig)
        if not 0 <= cfg.hold_out < 1:
            raise InputError(f"--hold-out must be a share below 1, such as 0.1, not {cfg.hold_out}")
        if not cfg.corpus_temperature > 0:
            raise InputError(f"--corpus-temperature must be above 0, not {cfg.corpus_temperature}")
        repairs.adjust_config(cfg)
        return cls(cfg)

    @cached_property
    def featurizer(self) -> Featurizer:
        assert self.spec is not None, "the model is built first"
        return self.spec.build_featurizer()

    def build_model(self, cfg: FairseqDataclass, from_checkpoint: bool = False) -> CorefModel:
        if self.spec is not None:
            return self._build_model(cfg, from_checkpoint)
        plan = plan_run(self.cfg)  # fairseq gives a training no earlier step of its own
        self.starting_checkpoint, self.is_fine_tuning = plan.checkpoint, plan.is_fine_tuning
        self._is_adapting = plan.progress.is_adapting
        if plan.checkpoint is None or plan.is_fine_tuning:
            for setting, value in steps_taught(plan.training).items():
                if getattr(cfg, setting, "") is None:  # the architecture has the flag, and it was not given
                    setattr(cfg, setting, value)
        model = self._build_model(cfg, from_checkpoint)
        self.starting_checkpoint = None
        self._prepare_training(model, plan)
        return model

    def build_criterion(self, cfg: DictConfig, *args: Any, **kwargs: Any) -> SpanRankingCriterion:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, SpanRankingCriterion):
            raise InputError("--task coref needs --criterion span_ranking or adversarial_span_ranking")
        return criterion

    def load_dataset(self, split: str, *_: Any, **__: Any) -> None:
        if split not in self.datasets:
            self._add_validation_set(split, read_subset(self.cfg, split))

    def digest(self, subset: str) -> str:
        """What tells the subset from any other, wherever it lies. Checkpoints keep it, so it must not change."""
        digest = hashlib.sha256()
        for corpus in self.dataset(subset).corpora:
            for document in corpus.documents:
                entities = sorted(sorted(each.word_ranges for each in entity.mentions) for entity in document.entities)
                digest.update(json.dumps([document.words, document.sentence_starts, entities]).encode())
        return digest.hexdigest()

    def has_sharded_data(self, split: str) -> bool:
        return False

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        batches = super().get_batch_iterator(dataset, *args, **kwargs)
        takes_turns = self._turns_per_batch > 1 and isinstance(dataset, TrainingDataset)
        return TurnIterator(batches, self._turns_per_batch, self._update_freq) if takes_turns else batches

    def train_step(
        self, sample: Any, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Any:
        self._turns = criterion.turns(update_num)
        sample = sample | {"turns": self._turns}
        criterion = repairs.with_bf16_autocast(criterion, self.cfg.bf16_autocast)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        optimizer.step(**({} if self._turns == {COREFERENCE} else {"groups": self._turns}))
        if model.mean:
            model.mean.add(update_num)

    def valid_step(self, sample: Any, model: Any, criterion: Any) -> Any:
        return super().valid_step(sample, model, repairs.with_bf16_autocast(criterion, self.cfg.bf16_autocast))

    def state_dict(self) -> dict[str, Any]:
        if self.spec is None:
            return {}
        return {STATE_KEY: self.spec.to_state(), DATA_KEY: self._data_summary, ADAPTING_KEY: self._is_adapting}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.spec = ModelSpec.from_state(state_dict[STATE_KEY])

    def _build_model(self, cfg: FairseqDataclass, from_checkpoint: bool) -> CorefModel:
        if not issubclass(ARCH_MODEL_REGISTRY[cfg._name], CorefModel):
            raise InputError("--task coref needs a coreference model, such as --arch coref_bert")
        model = super().build_model(cfg, from_checkpoint)
        if self.cfg.target_text and model.network.encoder.tuned_transformer is None:
            raise InputError(f"adversarial training needs an encoder that is trained, which {model.arch} has not")
        self.word_dim, self.content_dim = model.network.encoder.dim, model.network.encoder.content_dim
        return model

    def _prepare_training(self, model: CorefModel, plan: Plan) -> None:
        """Featurize the corpora, and fit to them the model's genres, its standardizer and the schedule's length."""
        run, config, is_new = plan.run, model.spec.config, plan.checkpoint is None
        if self.cfg.bf16_autocast and _is_on_cpu(run):
            model.network.use_plain_attention()
        check_roles(plan.training, model, self.cfg, run.criterion, is_new)
        if self.cfg.teacher:
            plan = self._with_lessons(plan)
        corpora = with_roles(plan.training, config, self.cfg)
        marks_singletons = any(corpus.marks_singletons and not corpus.guidelines for corpus in corpora)
        singletons = marks_singletons and run.criterion.get("mention_loss_weight") != 0
        genres = add_genres(model.spec.genres, corpora)
        model.spec = self.spec = replace(model.spec, genres=genres, singletons=singletons)

        temperature = _TEMPERATURES.get(str(self.cfg.corpus_sampling), self.cfg.corpus_temperature)
        max_segments = self.cfg.max_train_segments or (11 if self.spec.encoder else 50)
        sampling = Sampling(run.common.seed, max_segments, temperature, self.cfg.adversary_segments)
        languages = filter(None, self.cfg.target_text.split(","))
        texts = [read_target_text(self.cfg.data, name, self.featurizer) for name in languages]
        dataset = _TrainingSet(corpora, self.featurizer, config.max_span_words, sampling, texts)
        self.datasets[run.dataset.train_subset], self.entity_types = dataset, dataset.entity_types
        if is_new and config.standardize:
            fit_standardizer(model.network, dataset.sample_batch())
        if self.cfg.int8_frozen:
            _check_int8(run, self.cfg)
            quantize_frozen(model.network, dataset.sample_batch())
        if plan.saves_mean:
            model.mean = WeightMean(model.network)
        fit_schedule(run, dataset, plan.progress, plan.turns)
        self._turns_per_batch, self._update_freq = plan.turns, list(run.optimization.update_freq)
        if plan.validation:
            self._add_validation_set(run.dataset.valid_subset, plan.validation)
        splits = {"train": plan.training, "valid": plan.validation}
        self._data_summary = {name: [corpus.summary() for corpus in split] for name, split in splits.items()}

    def _with_lessons(self, plan: Plan) -> Plan:
        device, folder = torch.device("cpu" if _is_on_cpu(plan.run) else "cuda"), Path(plan.run.checkpoint.save_dir)
        teacher = Teacher(self.cfg.teacher, folder / "lessons", device)
        self.teacher_dim = teacher.dim
        validation = [replace(teacher.teach(c), word_inputs=()) if c.is_held_out else c for c in plan.validation]
        return plan._replace(training=list(map(teacher.teach, plan.training)), validation=validation)

    def _add_validation_set(self, split: str, corpora: list[Corpus]) -> None:
        assert self.spec is not None, "the model is built first"
        corpora = with_roles(corpora, self.spec.config, self.cfg)
        self.datasets[split] = _ValidationSet(corpora, self.featurizer, self.spec.config.max_span_words)
        self.validation_corpora = [corpus.name for corpus in corpora]


def _is_on_cpu(run: DictConfig) -> bool:
    return run.common.cpu or not torch.cuda.is_available()


def _check_int8(run: DictConfig, task: CorefTaskConfig) -> None:
    if run.common.fp16 or task.bf16_autocast or not (_is_on_cpu(run) and HAS_ONEDNN):
        raise InputError("--int8-frozen is for fp32 on an x86 CPU with AVX2; elsewhere, try --bf16-autocast")


class _ValidationSet(CorefDataset, FairseqDataset):
    pass


class _TrainingSet(TrainingDataset, FairseqDataset):
    pass
