"""What a training settles before it builds its model: fairseq's own settings, the corpora, and where to start."""

import argparse
import logging
from typing import Any, NamedTuple

from fairseq.dataclass.configs import OptimizationConfig
from fairseq.dataclass.utils import gen_parser_from_dataclass
from omegaconf import DictConfig

from fairseq_coref.coref.storage.checkpoint import Checkpoint, Progress
from fairseq_coref.coref.training.corpus import Corpus, read_corpora
from fairseq_coref.coref.training.validation import score_names
from fairseq_coref.errors import InputError
from fairseq_coref.plugin import repairs
from fairseq_coref.plugin.coref.adversarial import TURNS
from fairseq_coref.plugin.coref.criterion import LOGGED_NAMES, SpanRankingConfig
from fairseq_coref.plugin.coref.optimizer import CorefAdamConfig
from fairseq_coref.plugin.coref.schedule import LinearDecayConfig
from fairseq_coref.plugin.resuming import find_start

log = logging.getLogger(__name__)

_DEFAULT_EPOCHS, _ENCODER_LR = 20, 2e-5
_ADAPTING_EPOCHS, _ADAPTING_LR = 8, 1e-4
_FEW_DOCUMENTS, _MENTION_LOSS_ON_FEW = 200, 0.3
DEFAULTS = {  # recipes/coref/coref_bert.yaml has them for hydra
    "criterion": "span_ranking",
    "optimizer": "coref_adam",
    "lr_scheduler": "coref_linear",
    "lr": [3e-4],
    "clip_norm": 1.0,
    "max_tokens": 1024,
    "num_workers": 0,
    "best_checkpoint_metric": "conll_f1",
}


class Plan(NamedTuple):
    run: DictConfig  # the whole config of fairseq-train
    training: list[Corpus]
    validation: list[Corpus]
    turns: int  # updates on each batch: several in adversarial training
    checkpoint: Checkpoint | None  # to resume or to fine-tune
    progress: Progress  # of the run that is resumed
    is_fine_tuning: bool = False

    @property
    def adapts_on_few(self) -> bool:
        return self.progress.is_adapting and sum(len(corpus.documents) for corpus in self.training) <= _FEW_DOCUMENTS

    @property
    def saves_mean(self) -> bool:
        choice = str(self.run.task.saved_weights)
        return self.adapts_on_few if choice == "auto" else choice == "mean"


def set_defaults(parser: argparse.ArgumentParser) -> None:
    """Make our criterion, optimizer and schedule the defaults. fairseq adds flags only for those that were named."""
    parser.set_defaults(**DEFAULTS)
    group = parser.add_argument_group("Coreference training", argument_default=argparse.SUPPRESS)
    for config in (SpanRankingConfig(), CorefAdamConfig(), LinearDecayConfig()):
        gen_parser_from_dataclass(group, config, delete_default=True)


def plan_run(task: Any) -> Plan:
    """`task` holds the flags of `--task coref`."""
    run = repairs.training_config(task)
    if run is None:
        raise InputError("a new coreference model needs the whole config of fairseq-train, not the task's alone")
    _complete(run)
    turns, subsets = _prepare_adversary(run), run.dataset
    is_named = not subsets.disable_validation and not (task.hold_out and subsets.valid_subset == "valid")
    training, validation = read_corpora(task, subsets.train_subset, subsets.valid_subset if is_named else None)
    if len(validation) > 1 or subsets.valid_subset == subsets.train_subset:  # only one subset picks the checkpoint
        subsets.valid_subset = "valid" if subsets.train_subset != "valid" else "validation"
    metric, logged = run.checkpoint.best_checkpoint_metric, [*score_names([c.name for c in validation]), *LOGGED_NAMES]
    if metric not in logged:  # fairseq would fail only after the first epoch
        raise InputError(f"--best-checkpoint-metric {metric} is not logged; use one of {', '.join(logged)}")
    plan = Plan(run, training, validation, turns, None, Progress())
    if start := find_start(run):
        trained = Checkpoint.read(start.path)
        progress = Progress(is_adapting=trained.spec.config.lora_rank > 0) if start.is_fine_tuning else trained.progress
        plan = plan._replace(checkpoint=trained, progress=progress, is_fine_tuning=start.is_fine_tuning)
    _fill_defaults(plan)
    return plan


def _complete(cfg: DictConfig) -> None:
    if cfg.common.memory_efficient_fp16:
        raise InputError("--memory-efficient-fp16 loses the encoder's small updates; use --fp16")
    if cfg.optimizer is None or list(cfg.optimization.lr) == OptimizationConfig().lr:
        raise InputError(
            "hydra has no optimizer and rate that suit --task coref; start from the recipe coref_bert.yaml"
        )
    cfg.common.fp16_no_flatten_grads = True  # flattening would merge the two learning rates
    cfg.dataset.ignore_unused_valid_subsets = True  # that check looks for fairseq's own binary files
    if cfg.optimizer._name != "coref_adam":
        log.warning("--optimizer %s trains all weights at --lr; --encoder-lr has no effect", cfg.optimizer._name)


def _fill_defaults(plan: Plan) -> None:
    """Fine-tuning a model's adapters has defaults of its own: with the others, a small corpus hardly moves them."""
    cfg, is_adapting = plan.run, plan.progress.is_adapting
    if not cfg.optimization.max_update and not cfg.optimization.max_epoch:
        cfg.optimization.max_epoch = _ADAPTING_EPOCHS if is_adapting else _DEFAULT_EPOCHS
    if cfg.optimizer._name == "coref_adam":
        cfg.optimizer.muon = cfg.optimizer.muon or is_adapting
        if cfg.optimizer.encoder_lr is None:
            cfg.optimizer.encoder_lr = _ADAPTING_LR if is_adapting else _ENCODER_LR
    if plan.adapts_on_few and "mention_loss_weight" in cfg.criterion and cfg.criterion.mention_loss_weight is None:
        cfg.criterion.mention_loss_weight = _MENTION_LOSS_ON_FEW
    if plan.adapts_on_few and cfg.dataset.batch_size is None and cfg.dataset.max_tokens == DEFAULTS["max_tokens"]:
        cfg.dataset.batch_size = 1


def _prepare_adversary(cfg: DictConfig) -> int:
    """Check the settings of adversarial training, and return how many updates it takes for one of coreference."""
    is_adversarial = "gradient_reversal" in cfg.criterion
    if is_adversarial != bool(cfg.task.target_text):
        raise InputError("--target-text and --criterion adversarial_span_ranking need each other")
    if not is_adversarial:
        if cfg.task.adversary_segments:
            raise InputError("--adversary-segments needs --criterion adversarial_span_ranking")
        return 1
    if cfg.optimizer._name != "coref_adam" or cfg.common.amp:
        raise InputError("adversarial training needs --optimizer coref_adam, and --fp16 in place of --amp")
    cfg.distributed_training.ddp_backend = "legacy_ddp"  # torch's own wants the same weights used in every update
    return 1 if cfg.criterion.gradient_reversal else len(TURNS)
