"""The default schedule of `--task coref`: a linear warm-up, then a linear decay."""

from dataclasses import dataclass, field

from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from fairseq_coref.errors import InputError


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
