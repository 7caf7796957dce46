"""`--task coref`: training on a folder of corpus files as they are published."""

import argparse
import logging
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Optional

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING, DictConfig

from fairseq_coref.coref.examples import GENRE_SLOTS, Featurizer
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import DATA_KEY, STATE_KEY, Checkpoint
from fairseq_coref.documents import ReadOptions
from fairseq_coref.errors import InputError
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.coref import run_config
from fairseq_coref.plugin.coref.corpus import Corpus, read_target_text
from fairseq_coref.plugin.coref.criterion import SpanRankingCriterion
from fairseq_coref.plugin.coref.dataset import CorefDataset
from fairseq_coref.plugin.coref.model import CorefModel
from fairseq_coref.plugin.coref.optimizer import COREFERENCE
from fairseq_coref.plugin.coref.roles import check_roles, with_roles
from fairseq_coref.plugin.coref.sampling import Sampling, TrainingDataset
from fairseq_coref.plugin.coref.schedule import fit_schedule
from fairseq_coref.plugin.resuming import find_start

log = logging.getLogger(__name__)

_SamplingChoice: Any = ChoiceEnum(["proportional", "uniform", "temperature"])


@dataclass
class CorefTaskConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "a folder of corpus files"})
    max_train_segments: Optional[int] = field(  # noqa: UP045 (fairseq reads no `|`)
        default=None,
        metadata={
            "help": "crop longer training documents to a random run of this many segments (default: 11), "
            "or sentences if there is no Hugging Face encoder (default: 50)"
        },
    )
    corpus_sampling: _SamplingChoice = field(
        default="proportional", metadata={"help": "how an epoch draws documents from several training corpora"}
    )
    corpus_temperature: float = field(
        default=2.0, metadata={"help": "temperature sampling draws by size to the power of 1 / this (default: 2)"}
    )
    corpus_shares: str = field(
        default="", metadata={"help": "multiply the documents that an epoch draws from a corpus, as in big=0.1,small=2"}
    )
    partly_marked: str = field(
        default="", metadata={"help": "corpora that mark only some mentions; only links among those are learned"}
    )
    hold_out: float = field(default=0.0, metadata={"help": "validate on this share of each training corpus"})
    target_text: str = field(
        default="", metadata={"help": "for adversarial training, a file or folder for each language, joined by commas"}
    )
    skip_faulty_brackets: bool = field(
        default=False, metadata={"help": "leave out mention brackets that lack a partner, and count them in a warning"}
    )
    bf16_autocast: bool = field(default=False, metadata={"help": "compute in bf16 with fp32 weights, on GPU or CPU"})
    # fairseq reads these two. Loader workers that outlive an epoch would never see its new crops.
    reuse_dataloader: bool = field(default=False, metadata={"help": argparse.SUPPRESS})
    persistent_workers: bool = field(default=False, metadata={"help": argparse.SUPPRESS})


@register_task("coref", dataclass=CorefTaskConfig)
class CorefTask(FairseqTask):
    source_dictionary = target_dictionary = None  # the official fairseq asks every task for them

    def __init__(self, cfg: CorefTaskConfig) -> None:
        super().__init__(cfg)
        self.spec: ModelSpec | None = None  # known once the model is built, or a checkpoint's state is loaded
        self.starting_checkpoint: Checkpoint | None = None
        self.word_dim = 0
        self.entity_types: list[str] = []  # of the training corpora
        self._featurizer: Featurizer | None = None
        self.validation_corpora: list[str] = []
        self._turns = {COREFERENCE}
        self._data_summary: dict[str, Any] = {}  # for the card of an exported model

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        run_config.set_defaults(parser)

    @classmethod
    def setup_task(cls, cfg: CorefTaskConfig, **_: Any) -> "CorefTask":
        if cfg.max_train_segments is not None and cfg.max_train_segments < 1:
            raise InputError(f"--max-train-segments must be 1 or more, not {cfg.max_train_segments}")
        if not 0 <= cfg.hold_out < 1:
            raise InputError(f"--hold-out must be a share below 1, such as 0.1, not {cfg.hold_out}")
        if not cfg.corpus_temperature > 0:
            raise InputError(f"--corpus-temperature must be above 0, not {cfg.corpus_temperature}")
        repairs.adjust_config(cfg)
        return cls(cfg)

    @property
    def featurizer(self) -> Featurizer:
        assert self.spec is not None, "the model is built first"
        self._featurizer = self._featurizer or self.spec.build_featurizer()
        return self._featurizer

    def build_model(self, cfg: FairseqDataclass, from_checkpoint: bool = False) -> CorefModel:
        """In training this loads the data too: the model's genres and the schedule's length depend on it."""
        if self.spec is not None:
            return self._build_model(cfg, from_checkpoint)
        run = repairs.training_config(self.cfg)
        if run is None:
            raise InputError("a new coreference model needs the whole config of fairseq-train, not the task's alone")
        run_config.complete(run)
        passes = run_config.prepare_adversary(run)
        training, validation = self._read_corpora(run)
        run_config.check_metric(run, [corpus.name for corpus in validation])
        self._data_summary = {"train": [c.summary() for c in training], "valid": [c.summary() for c in validation]}
        resumed = None
        if start := find_start(run):
            self.starting_checkpoint = Checkpoint.read(start.path)
            resumed = None if start.is_fine_tuning else self.starting_checkpoint.progress
        model = self._build_model(cfg, from_checkpoint)
        self.starting_checkpoint = None
        if self.cfg.bf16_autocast and (run.common.cpu or not torch.cuda.is_available()):
            model.network.use_plain_attention()
        check_roles(training, model, self.cfg, run.criterion, is_new=start is None)
        training, validation = (with_roles(each, model.spec.config, self.cfg) for each in (training, validation))
        marks_singletons = any(corpus.marks_singletons and not corpus.guidelines for corpus in training)
        singletons = marks_singletons and run.criterion.get("mention_loss_weight", 0) > 0
        genres = _add_genres(model.spec.genres, training)
        model.spec = self.spec = replace(model.spec, genres=genres, singletons=singletons)
        self.datasets[run.dataset.train_subset] = dataset = self._training_set(training, run.common.seed, passes)
        self.entity_types = dataset.entity_types
        if start is None and model.spec.config.standardize:
            model.fit_standardizer(dataset.sample_batch())
        fit_schedule(run, dataset, resumed)
        if validation:
            self._add_validation_set(run.dataset.valid_subset, validation)
        return model

    def build_criterion(self, cfg: DictConfig, *args: Any, **kwargs: Any) -> SpanRankingCriterion:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, SpanRankingCriterion):
            raise InputError("--task coref needs --criterion span_ranking or adversarial_span_ranking")
        return criterion

    def load_dataset(self, split: str, *_: Any, **__: Any) -> None:
        if split not in self.datasets:
            assert self.spec is not None, "the model is built first"
            self._add_validation_set(split, with_roles(self._read(split), self.spec.config, self.cfg))

    def has_sharded_data(self, split: str) -> bool:
        return False

    def train_step(
        self, sample: Any, model: Any, criterion: Any, optimizer: Any, update_num: int, ignore_grad: bool = False
    ) -> Any:
        self._turns = criterion.turns(update_num)
        sample = sample | {"turns": self._turns}
        criterion = repairs.with_bf16_autocast(criterion, self.cfg.bf16_autocast)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        optimizer.step(**({} if self._turns == {COREFERENCE} else {"groups": self._turns}))

    def valid_step(self, sample: Any, model: Any, criterion: Any) -> Any:
        return super().valid_step(sample, model, repairs.with_bf16_autocast(criterion, self.cfg.bf16_autocast))

    def state_dict(self) -> dict[str, Any]:
        return {} if self.spec is None else {STATE_KEY: self.spec.to_state(), DATA_KEY: self._data_summary}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.spec = ModelSpec.from_state(state_dict[STATE_KEY])

    def _build_model(self, cfg: FairseqDataclass, from_checkpoint: bool) -> CorefModel:
        if not issubclass(ARCH_MODEL_REGISTRY[cfg._name], CorefModel):
            raise InputError("--task coref needs a coreference model, such as --arch coref_bert")
        model = super().build_model(cfg, from_checkpoint)
        if self.cfg.target_text and model.spec.lexicon is not None:
            raise InputError(f"adversarial training needs an encoder that is trained, which {model.arch} has not")
        self.word_dim = model.network.encoder.dim
        return model

    def _read(self, subset: str) -> list[Corpus]:
        names = subset.split(",")
        if len(set(names)) < len(names):
            raise InputError(f"{subset} names a corpus twice")
        options = ReadOptions(skip_faulty_brackets=self.cfg.skip_faulty_brackets)
        return [Corpus.read(self.cfg.data, name, options) for name in names]

    def _read_corpora(self, run: DictConfig) -> tuple[list[Corpus], list[Corpus]]:
        """The corpora to train and to validate on. The latter become one subset, as only one picks the checkpoint."""
        subsets = run.dataset
        training = self._read(subsets.train_subset)
        validation: list[Corpus] = []
        if self.cfg.hold_out:
            training, validation = map(list, zip(*(c.hold_out(self.cfg.hold_out) for c in training), strict=True))
        is_named = not subsets.disable_validation and not (validation and subsets.valid_subset == "valid")
        named = self._read(subsets.valid_subset) if is_named else []
        validation += named
        for corpora, work in ((training, "learn from"), (validation, "choose a checkpoint by")):
            if corpora and not any(document.entities for corpus in corpora for document in corpus.documents):
                names = ", ".join(corpus.name for corpus in corpora)
                raise InputError(f"{self.cfg.data}: there is no coreference annotation in {names} to {work}")
        if len(validation) > 1 or subsets.valid_subset == subsets.train_subset:
            subsets.valid_subset = "valid" if subsets.train_subset != "valid" else "validation"
        if shared := _files(training) & _files(named):
            log.warning("%s is in both the training and the validation data", min(shared))
        return training, validation

    def _training_set(self, corpora: list[Corpus], seed: int, passes: int) -> TrainingDataset:
        assert self.spec is not None
        featurizer = self.featurizer
        temperatures = {"proportional": 1.0, "uniform": math.inf, "temperature": self.cfg.corpus_temperature}
        temperature = temperatures[str(self.cfg.corpus_sampling)]
        max_segments = self.cfg.max_train_segments or (11 if self.spec.encoder else 50)
        sampling = Sampling(seed, max_segments, temperature, passes)
        texts = [read_target_text(self.cfg.data, name, featurizer) for name in self.cfg.target_text.split(",") if name]
        dataset = TrainingDataset(corpora, featurizer, self.spec.config.max_span_words, sampling, texts)
        quotas = (f"{quota} documents of {corpus.name}" for corpus, quota in zip(corpora, dataset.quotas, strict=True))
        log.info("an epoch draws %s", ", ".join(quotas))
        return dataset

    def _add_validation_set(self, split: str, corpora: list[Corpus]) -> None:
        assert self.spec is not None, "the model is built first"
        self.datasets[split] = CorefDataset(corpora, self.featurizer, self.spec.config.max_span_words)
        self.validation_corpora = [corpus.name for corpus in corpora]


def _files(corpora: list[Corpus]) -> set[str]:
    return {document.source.path for corpus in corpora for document in corpus.documents if document.source}


def _add_genres(known: list[str], corpora: list[Corpus]) -> list[str]:
    """Known genres keep their slots, and the most frequent new ones take the free slots."""
    found = Counter(document.genre for corpus in corpora for document in corpus.documents)
    genres = [*known, *(genre for genre, _ in found.most_common() if genre is not None and genre not in known)]
    if len(genres) >= GENRE_SLOTS:
        log.warning("the %d rarest genres are treated as unknown", len(genres) - GENRE_SLOTS + 1)
    return genres[: GENRE_SLOTS - 1]
