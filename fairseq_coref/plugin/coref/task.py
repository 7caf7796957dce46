"""`--task coref`: training on a folder of corpus files as they are published."""

import argparse
import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask, register_task
from omegaconf import MISSING, DictConfig

from fairseq_coref.coref.checkpoint import STATE_KEY, Checkpoint, ModelSpec
from fairseq_coref.coref.examples import GENRE_SLOTS
from fairseq_coref.documents import ReadOptions
from fairseq_coref.errors import InputError
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.coref import run_config
from fairseq_coref.plugin.coref.corpus import Corpus
from fairseq_coref.plugin.coref.criterion import SpanRankingCriterion
from fairseq_coref.plugin.coref.dataset import CorefDataset, Sampling, TrainingDataset
from fairseq_coref.plugin.coref.model import CorefModel

log = logging.getLogger(__name__)


@dataclass
class CorefTaskConfig(FairseqDataclass):
    data: str = field(default=MISSING, metadata={"help": "a folder of corpus files"})
    max_train_segments: int = field(
        default=11, metadata={"help": "crop longer training documents to a random run of this many segments"}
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
    def __init__(self, cfg: CorefTaskConfig) -> None:
        super().__init__(cfg)
        self.spec: ModelSpec | None = None  # known once the model is built, or a checkpoint's state is loaded
        self.starting_checkpoint: Checkpoint | None = None
        self.validation_corpora: list[str] = []

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        run_config.set_defaults(parser)

    @classmethod
    def setup_task(cls, cfg: CorefTaskConfig, **_: Any) -> "CorefTask":
        if cfg.max_train_segments < 1:
            raise InputError(f"--max-train-segments must be 1 or more, not {cfg.max_train_segments}")
        repairs.adjust_config(cfg)
        return cls(cfg)

    def build_model(self, cfg: FairseqDataclass, from_checkpoint: bool = False) -> CorefModel:
        if self.spec is not None:
            return super().build_model(cfg, from_checkpoint)
        run = self._run
        run_config.complete(run)
        corpora = self._read(run.dataset.train_subset)
        if path := run_config.starting_checkpoint(run):
            self.starting_checkpoint = Checkpoint.read(path)
        model = super().build_model(cfg, from_checkpoint)
        self.starting_checkpoint = None
        if not isinstance(model, CorefModel):
            raise InputError("--task coref needs a coreference model, such as --arch coref_bert")
        singletons = any(c.marks_singletons for c in corpora) and run.criterion.get("mention_loss_weight", 0) > 0
        model.spec = self.spec = replace(
            model.spec, genres=_add_genres(model.spec.genres, corpora), singletons=singletons
        )
        sampling = Sampling(run.common.seed, self.cfg.max_train_segments)
        dataset = TrainingDataset(corpora, self.spec.build_featurizer(), self.spec.config.max_span_words, sampling)
        self.datasets[run.dataset.train_subset] = dataset
        run_config.end_schedule_with_training(run, dataset)
        return model

    def build_criterion(self, cfg: DictConfig, *args: Any, **kwargs: Any) -> SpanRankingCriterion:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        if not isinstance(criterion, SpanRankingCriterion):
            raise InputError("--task coref needs --criterion span_ranking, or one derived from it")
        return criterion

    def load_dataset(self, split: str, *_: Any, **__: Any) -> None:
        """Load a validation subset. The training set came with the model, whose genres and schedule depend on it."""
        assert self.spec is not None, "the model is built first"
        if split not in self.datasets:
            corpora = self._read(split)
            self.datasets[split] = CorefDataset(corpora, self.spec.build_featurizer(), self.spec.config.max_span_words)
            self.validation_corpora += [corpus.name for corpus in corpora]

    def has_sharded_data(self, split: str) -> bool:
        return False

    def train_step(self, sample: Any, model: Any, criterion: Any, *args: Any, **kwargs: Any) -> Any:
        return super().train_step(sample, model, self._in_precision(criterion), *args, **kwargs)

    def valid_step(self, sample: Any, model: Any, criterion: Any) -> Any:
        return super().valid_step(sample, model, self._in_precision(criterion))

    def state_dict(self) -> dict[str, Any]:
        return {} if self.spec is None else {STATE_KEY: self.spec.to_state()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.spec = ModelSpec.from_state(state_dict[STATE_KEY])

    @cached_property
    def _run(self) -> DictConfig:
        run = repairs.training_config(self.cfg)
        if run is None:
            raise InputError("a new coreference model needs the whole config of fairseq-train, not the task's alone")
        return run

    def _read(self, subset: str) -> list[Corpus]:
        options = ReadOptions(skip_faulty_brackets=self.cfg.skip_faulty_brackets)
        return [Corpus.read(self.cfg.data, name, options) for name in subset.split(",")]

    def _in_precision(self, criterion: Any) -> Any:
        def forward(model: Any, sample: Any) -> Any:
            with repairs.bf16_autocast(model, self.cfg.bf16_autocast):
                return criterion(model, sample)

        return forward


def _add_genres(known: list[str], corpora: list[Corpus]) -> list[str]:
    """Known genres keep their slots, and the most frequent new ones take the free slots."""
    found = Counter(document.genre for corpus in corpora for document in corpus.documents)
    genres = [*known, *(genre for genre, _ in found.most_common() if genre is not None and genre not in known)]
    if len(genres) >= GENRE_SLOTS:
        log.warning("the %d rarest genres are treated as unknown", len(genres) - GENRE_SLOTS + 1)
    return genres[: GENRE_SLOTS - 1]
