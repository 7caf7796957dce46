"""The default optimizer and schedule of `--task coref`: two learning rates, a linear warm-up and a linear decay."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from fairseq_coref.errors import InputError


@dataclass
class CorefAdamConfig(FairseqDataclass):
    encoder_lr: float = field(
        default=2e-5, metadata={"help": "the encoder's peak learning rate; --lr is the head's (default: 2e-5)"}
    )
    encoder_weight_decay: float = field(default=0.01, metadata={"help": "of the encoder's matrices (default: 0.01)"})
    lr: list[float] = II("optimization.lr")


@register_optimizer("coref_adam", dataclass=CorefAdamConfig)
class CorefAdam(FairseqOptimizer):
    """AdamW. The schedule sets the head's rate, and each other group follows it in a fixed ratio."""

    def __init__(self, cfg: CorefAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        super().__init__(cfg)
        if not (cfg.lr[0] > 0 and cfg.encoder_lr >= 0):
            raise InputError("--lr must be above 0, and --encoder-lr 0 or more")
        head, matrices, vectors = [], [], []  # type: ignore[var-annotated]
        for weight in params:
            is_encoder = getattr(weight, "param_group", None) == "encoder"
            (head if not is_encoder else matrices if weight.dim() > 1 else vectors).append(weight)
        groups = [
            {"params": head, "lr": cfg.lr[0], "weight_decay": 0.0},
            {"params": matrices, "lr": cfg.encoder_lr, "weight_decay": cfg.encoder_weight_decay},
            {"params": vectors, "lr": cfg.encoder_lr, "weight_decay": 0.0},
        ]
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        self._ratios = [group["lr"] / cfg.lr[0] for group in self.param_groups]

    def set_lr(self, lr: float) -> None:
        for group, ratio in zip(self.param_groups, self._ratios, strict=True):
            group["lr"] = lr * ratio

    def load_state_dict(self, state_dict: dict[str, Any], optimizer_overrides: Any = None) -> None:
        try:
            super().load_state_dict(state_dict, optimizer_overrides)
        except ValueError as error:
            raise InputError("the checkpoint trained other weights; freeze the same, or --reset-optimizer") from error


@dataclass
class LinearDecayConfig(FairseqDataclass):
    warmup_share: float = field(default=0.1, metadata={"help": "share of the updates that warm up (default: 0.1)"})
    warmup_updates: int = field(default=-1, metadata={"help": "a number of updates, in place of --warmup-share"})
    total_num_update: int = field(
        default=0, metadata={"help": "the update at which the rate is back at 0 (default: where training ends)"}
    )
    lr: list[float] = II("optimization.lr")


@register_lr_scheduler("coref_linear", dataclass=LinearDecayConfig)
class LinearDecay(FairseqLRScheduler):
    def __init__(self, cfg: LinearDecayConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        if cfg.total_num_update <= 0 or not 0 <= cfg.warmup_share <= 1:
            raise InputError("--total-num-update must be above 0, and --warmup-share between 0 and 1")
        self.warmup = cfg.warmup_updates if cfg.warmup_updates >= 0 else round(cfg.warmup_share * cfg.total_num_update)

    def step_update(self, num_updates: int) -> float:
        """Set the rate of the update that follows `num_updates`, so that neither the first nor the last is lost."""
        if num_updates < self.warmup:
            share = (num_updates + 1) / self.warmup
        else:
            share = max(0, self.cfg.total_num_update - num_updates) / max(1, self.cfg.total_num_update - self.warmup)
        self.optimizer.set_lr(share * self.cfg.lr[0])
        return self.optimizer.get_lr()
