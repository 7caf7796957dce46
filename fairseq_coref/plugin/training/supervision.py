"""Our part in fairseq's training loop, which offers a task no hooks for most of it."""

import logging
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.trainer import Trainer
from omegaconf import DictConfig

from fairseq_coref.errors import InputError
from fairseq_coref.plugin.console import lacks_memory
from fairseq_coref.plugin.patching import Original, is_ours, replaced, wrap
from fairseq_coref.plugin.training import needs
from fairseq_coref.plugin.training.forecast import Forecast, Remainder
from fairseq_coref.plugin.training.record import Record
from fairseq_coref.plugin.training.save_dir import SaveDir, save_whole

log = logging.getLogger(__name__)


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _start)
    wrap(checkpoint_utils, "save_checkpoint", save_whole)


class _SupervisedTrainer(Trainer):
    """fairseq builds its trainer itself, so `_start` turns the trainer of one of our tasks into this."""

    record: Record
    forecast: Forecast
    patience: int

    def begin_epoch(self, epoch: int) -> None:
        """fairseq would lose the epochs after the last multiple of `--save-interval`."""
        if epoch == self.cfg.optimization.max_epoch:
            self.cfg.checkpoint.save_interval = self.cfg.dataset.validate_interval = 1
        super().begin_epoch(epoch)

    def train_step(self, samples: Any, raise_oom: bool = False) -> Any:
        may_overflow_on_cpu = self.cfg.common.fp16 and not self.cuda  # fairseq then moves a placeholder to the GPU
        with replaced(torch.Tensor, "cuda", lambda tensor: tensor) if may_overflow_on_cpu else nullcontext():
            output = super().train_step(samples, raise_oom=True)  # or it leaves out every batch that does not fit
        self.forecast.note_update()
        if self.patience > 0:  # scores may well stand still while the rate warms up
            self.cfg.checkpoint.patience = self.patience if self.get_num_updates() >= self._warmup_updates() else -1
        return output

    def save_checkpoint(self, filename: str, extra_state: dict[str, Any]) -> Any:
        error = sys.exc_info()[1]
        if Path(filename).name == "crash.pt" and (isinstance(error, InputError | OSError) or lacks_memory(error)):
            return None  # the weights tell nothing of these
        return super().save_checkpoint(filename, extra_state | self.record.to_state())

    def _log_oom(self, error: Exception) -> None:
        """fairseq would print a table for each GPU before our one line."""

    def _warmup_updates(self) -> int:
        """Each schedule has its own place for the number."""
        places, names = (self.lr_scheduler, self.cfg.lr_scheduler), ("warmup_updates", "warmup_steps")
        return max(getattr(place, name, None) or 0 for place in places for name in names)


def _start(original: Original, cfg: DictConfig, trainer: Trainer, **options: Any) -> Any:
    if not is_ours(type(trainer.task)):
        return original(cfg, trainer, **options)
    if cfg.keep_last_epochs <= 0 and not cfg.no_last_checkpoints:  # by default, only best and last are kept
        cfg.no_epoch_checkpoints = True
    folder, record, best = SaveDir(cfg), Record.of_run(trainer), None
    writes = not cfg.no_save and trainer.is_data_parallel_master and folder.path.is_dir()
    if writes:
        folder.lock()
    if not cfg.no_save:
        record = folder.admit(record)
        best = None if trainer.cfg.dataset.disable_validation else folder.score_to_beat(record)
    extra_state, epoch_itr = _load(original, cfg, trainer, **options)
    vars(checkpoint_utils.save_checkpoint).pop("best", None)
    if best is not None:
        checkpoint_utils.save_checkpoint.best = best
    remainder = Remainder.of(trainer, epoch_itr)
    trainer.__class__ = _SupervisedTrainer
    trainer.record, trainer.forecast, trainer.patience = record, Forecast(trainer, remainder), cfg.patience
    if extra_state is not None and not remainder.updates:
        _skip_training(trainer, folder)
    elif trainer.is_data_parallel_master:
        if writes:
            needs.check_disk(trainer, folder, remainder)
        needs.check_memory(trainer, epoch_itr)
    return extra_state, epoch_itr


def _load(original: Original, cfg: DictConfig, trainer: Trainer, **options: Any) -> Any:
    """fairseq gets a `--finetune-from-model` only if it is a file. Our tasks have loaded a folder or a hub name."""
    start = cfg.finetune_from_model
    try:
        with replaced(cfg, "finetune_from_model", start if start and Path(start).is_file() else None):
            return original(cfg, trainer, **options)
    except RuntimeError as error:
        if "dataloader mismatch" not in str(error):
            raise
        raise InputError(
            "the checkpoint had read more batches of its epoch than an epoch has now; "
            "use the same data and batch sizes, or --reset-dataloader"
        ) from error


def _skip_training(trainer: Trainer, folder: SaveDir) -> None:
    """fairseq would make one update more than `--max-update` in each further run."""
    done = f"has made {trainer.get_num_updates()} updates, and reached --max-epoch or --max-update"
    if not folder.is_resumed:
        raise InputError(f"the checkpoint to go on from {done}; raise the limit, or use --finetune-from-model")
    if folder.changed_flags:
        raise InputError(
            f"the run in {folder.path} {done}, so a change of {', '.join(folder.changed_flags)} would have no effect; "
            "raise the limit, or name another --save-dir"
        )
    log.warning("nothing to train: the run in %s %s; raise the limit, or name another --save-dir", folder.path, done)
    trainer.cfg.optimization.max_epoch = -1
