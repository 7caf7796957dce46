"""The settings of a training run that belong to fairseq: our defaults for them, and what follows from them."""

import argparse
import logging
import math
from pathlib import Path

from fairseq.dataclass.utils import gen_parser_from_dataclass
from omegaconf import DictConfig

from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref.adversarial import TURNS
from fairseq_coref.plugin.coref.criterion import SpanRankingConfig
from fairseq_coref.plugin.coref.optimizer import CorefAdamConfig
from fairseq_coref.plugin.coref.sampling import TrainingDataset
from fairseq_coref.plugin.coref.schedule import LinearDecayConfig
from fairseq_coref.plugin.coref.validation import SCORE_NAMES

log = logging.getLogger(__name__)

_DEFAULT_EPOCHS = 20
_DEFAULTS = {
    "criterion": "span_ranking",
    "optimizer": "coref_adam",
    "lr_scheduler": "coref_linear",
    "lr": [3e-4],
    "clip_norm": 1.0,
    "max_tokens": 1024,
    "num_workers": 0,
    "best_checkpoint_metric": "conll_f1",
}


def set_defaults(parser: argparse.ArgumentParser) -> None:
    """Make our criterion, optimizer and schedule the defaults. fairseq adds flags only for those that were named."""
    parser.set_defaults(**_DEFAULTS)
    group = parser.add_argument_group("Coreference training", argument_default=argparse.SUPPRESS)
    for config in (SpanRankingConfig(), CorefAdamConfig(), LinearDecayConfig()):
        gen_parser_from_dataclass(group, config, delete_default=True)


def complete(cfg: DictConfig) -> None:
    if cfg.common.memory_efficient_fp16:
        raise InputError("--memory-efficient-fp16 loses the encoder's small updates; use --fp16")
    metric = cfg.checkpoint.best_checkpoint_metric
    if not metric.endswith((*SCORE_NAMES, "loss", "pruning_recall")):
        raise InputError(
            f"--best-checkpoint-metric {metric} is not logged; use loss or one of {', '.join(SCORE_NAMES)}"
        )
    cfg.common.fp16_no_flatten_grads = True  # flattening would merge the two learning rates
    cfg.dataset.ignore_unused_valid_subsets = True  # that check looks for fairseq's own binary files
    if not cfg.optimization.max_update and not cfg.optimization.max_epoch:
        cfg.optimization.max_epoch = _DEFAULT_EPOCHS
    if cfg.optimizer is not None and cfg.optimizer._name != "coref_adam":
        log.warning("--optimizer %s trains all weights at --lr; --encoder-lr has no effect", cfg.optimizer._name)


def prepare_adversary(cfg: DictConfig) -> int:
    """Check the settings of adversarial training, and return how many updates it takes for one of coreference."""
    is_adversarial = "gradient_reversal" in cfg.criterion
    if is_adversarial != bool(cfg.task.target_text):
        raise InputError("--target-text and --criterion adversarial_span_ranking need each other")
    if not is_adversarial:
        return 1
    if cfg.optimizer._name != "coref_adam" or cfg.common.amp:
        raise InputError("adversarial training needs --optimizer coref_adam, and --fp16 in place of --amp")
    cfg.distributed_training.ddp_backend = "legacy_ddp"  # torch's own wants the same weights used in every update
    return 1 if cfg.criterion.gradient_reversal else len(TURNS)


def end_schedule_with_training(cfg: DictConfig, dataset: TrainingDataset) -> None:
    if cfg.lr_scheduler._name != "coref_linear" or cfg.lr_scheduler.total_num_update:
        return
    limits, workers = cfg.optimization, cfg.distributed_training.distributed_world_size
    updates = 0
    for epoch in range(1, limits.max_epoch + 1):
        batches = dataset.count_batches(epoch, cfg.dataset.max_tokens, cfg.dataset.batch_size)
        updates += math.ceil(batches / workers / limits.update_freq[min(epoch, len(limits.update_freq)) - 1])
        if 0 < limits.max_update <= updates:
            break
    cfg.lr_scheduler.total_num_update = min(limit for limit in (updates, limits.max_update) if limit)
    log.info("the learning rate decays until update %d", cfg.lr_scheduler.total_num_update)


def starting_checkpoint(cfg: DictConfig) -> Path | None:
    """The file that fairseq is going to resume or fine-tune from, by its own order of preference."""
    options = cfg.checkpoint
    if options.restore_file != "checkpoint_last.pt":
        named = options.restore_file.replace(".pt", f"{options.checkpoint_suffix}.pt")
        if Path(named).is_file():
            return Path(named)
        log.warning("--restore-file %s does not exist; starting anew", named)
        return None
    last = Path(options.save_dir, f"checkpoint_last{options.checkpoint_suffix}.pt")
    if last.is_file():
        return last
    named = options.get("continue_once") or options.finetune_from_model
    return Path(named) if named else None
