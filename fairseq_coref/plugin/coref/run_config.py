"""The settings of a training run that belong to fairseq: our defaults for them, and our checks of them."""

import argparse
import logging
from collections.abc import Sequence

from fairseq.dataclass.configs import OptimizationConfig
from fairseq.dataclass.utils import gen_parser_from_dataclass
from omegaconf import DictConfig

from fairseq_coref.errors import InputError
from fairseq_coref.plugin.coref.adversarial import TURNS
from fairseq_coref.plugin.coref.criterion import LOGGED_NAMES, SpanRankingConfig
from fairseq_coref.plugin.coref.optimizer import CorefAdamConfig
from fairseq_coref.plugin.coref.schedule import LinearDecayConfig
from fairseq_coref.plugin.coref.validation import score_names

log = logging.getLogger(__name__)

_DEFAULT_EPOCHS = 20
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


def set_defaults(parser: argparse.ArgumentParser) -> None:
    """Make our criterion, optimizer and schedule the defaults. fairseq adds flags only for those that were named."""
    parser.set_defaults(**DEFAULTS)
    group = parser.add_argument_group("Coreference training", argument_default=argparse.SUPPRESS)
    for config in (SpanRankingConfig(), CorefAdamConfig(), LinearDecayConfig()):
        gen_parser_from_dataclass(group, config, delete_default=True)


def complete(cfg: DictConfig) -> None:
    if cfg.common.memory_efficient_fp16:
        raise InputError("--memory-efficient-fp16 loses the encoder's small updates; use --fp16")
    if cfg.optimizer is None or list(cfg.optimization.lr) == OptimizationConfig().lr:
        raise InputError(
            "hydra has no optimizer and rate that suit --task coref; start from the recipe coref_bert.yaml"
        )
    cfg.common.fp16_no_flatten_grads = True  # flattening would merge the two learning rates
    cfg.dataset.ignore_unused_valid_subsets = True  # that check looks for fairseq's own binary files
    if not cfg.optimization.max_update and not cfg.optimization.max_epoch:
        cfg.optimization.max_epoch = _DEFAULT_EPOCHS
    if cfg.optimizer._name != "coref_adam":
        log.warning("--optimizer %s trains all weights at --lr; --encoder-lr has no effect", cfg.optimizer._name)


def check_metric(cfg: DictConfig, corpus_names: Sequence[str]) -> None:
    """Refuse now what fairseq would fail on after the first epoch."""
    metric, logged = cfg.checkpoint.best_checkpoint_metric, [*score_names(corpus_names), *LOGGED_NAMES]
    if metric not in logged:
        raise InputError(f"--best-checkpoint-metric {metric} is not logged; use one of {', '.join(logged)}")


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
