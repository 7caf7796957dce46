"""The disk and memory that a training needs, said before its first update. What cannot fit is refused."""

import itertools
import logging
import math
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import utils
from fairseq.data import data_utils
from fairseq.trainer import Trainer
from omegaconf import DictConfig
from torch.multiprocessing.reductions import StorageWeakRef

from fairseq_coref.errors import InputError
from fairseq_coref.plugin.console import NO_MEMORY_ADVICE
from fairseq_coref.plugin.training.forecast import Remainder, size_text
from fairseq_coref.plugin.training.save_dir import SaveDir, keeps_intervals

log = logging.getLogger(__name__)

_FP32 = 4  # bytes. fairseq saves in fp32, whatever it trains in.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_BATCHES_COMPARED = 500


def check_disk(trainer: Trainer, folder: SaveDir, remainder: Remainder) -> None:
    cfg = trainer.cfg
    size = _FP32 * _count(trainer.get_model().state_dict(keep_vars=True).values())
    size += 0 if cfg.checkpoint.no_save_optimizer_state else _moment_bytes(trainer)
    kept, at_once = _checkpoint_counts(cfg, remainder)
    free, present = shutil.disk_usage(folder.path).free, sum(path.stat().st_size for path in folder.checkpoints())
    if size * (at_once if not present else 1) > free:
        raise InputError(
            f"{folder.path}: saving takes {at_once} checkpoints of {size_text(size)}, and only {size_text(free)} "
            "are free; make room, or name another --save-dir"
        )
    peak = size * (kept + at_once)
    if math.isfinite(kept):
        need = f"{size_text(size * kept)} for {kept} checkpoints, and up to {size_text(peak)} while saving"
    else:
        need = f"{size_text(size)} for each checkpoint, and no flag limits their number"
    level = logging.WARNING if peak > free + present else logging.INFO
    log.log(level, "disk: about %s; %s has %s free", need, folder.path, size_text(free))


def check_memory(trainer: Trainer, epoch_itr: Any) -> None:
    weights = list(trainer.get_model().parameters())
    trained = [weight for weight in weights if weight.requires_grad]
    fixed = sum(each.nbytes for each in (*weights, *trainer.get_model().buffers(), *trained)) + _moment_bytes(trainer)
    if hasattr(trainer.optimizer, "fp32_optimizer"):  # master weights and their gradients
        fixed += 2 * _FP32 * _count(trained)
    limit, place = device_bytes(trainer.device), "each GPU" if trainer.cuda else "this machine"
    if fixed > limit:
        raise InputError(
            f"out of memory: weights, gradients and the optimizer take {size_text(fixed)}, and {place} has "
            f"{size_text(limit)}; train fewer weights, as with --freeze-embeddings, or a smaller model"
        )
    batch = activation_bytes(trainer, epoch_itr)
    is_tight = fixed + batch > limit
    log.log(
        logging.WARNING if is_tight else logging.INFO,
        "memory: about %s beside the program and its data (%s for weights, gradients and the optimizer, "
        "%s for a large batch); %s has %s%s",
        *(size_text(fixed + batch), size_text(fixed), size_text(batch), place, size_text(limit)),
        f", so {NO_MEMORY_ADVICE}" if is_tight else "",
    )


def _count(tensors: Iterable[Any]) -> int:
    """Their numbers. Tied weights count once."""
    return sum({each.data_ptr(): each.numel() for each in tensors if isinstance(each, torch.Tensor)}.values())


def _moment_bytes(trainer: Trainer) -> int:
    """Adam keeps two numbers for a weight, in each group that has it. Other optimizers are taken to keep none."""
    optimizer = getattr(trainer.optimizer, "fp32_optimizer", trainer.optimizer)
    if "adam" not in type(optimizer).__name__.lower():
        return 0
    return 2 * _FP32 * sum(_count(group["params"]) for group in optimizer.param_groups)


def _checkpoint_counts(cfg: DictConfig, remainder: Remainder) -> tuple[float, int]:
    """How many stay in the end, and how many one save writes before it replaces or removes any."""
    options = cfg.checkpoint

    def kept(written: float, limit: int) -> float:
        written = math.ceil(written) if math.isfinite(written) else written
        return min(written, limit) if limit > 0 else written

    kinds: list[float] = [not options.no_last_checkpoints]
    if not cfg.dataset.disable_validation:
        kinds += [1, max(0, options.keep_best_checkpoints)]
    epochs = 0 if options.no_epoch_checkpoints else remainder.epochs / options.save_interval
    intervals = remainder.updates / options.save_interval_updates if keeps_intervals(options) else 0
    kinds.append(kept(epochs, options.keep_last_epochs) + kept(intervals, options.keep_interval_updates))
    return sum(kinds), sum(map(bool, kinds))


def device_bytes(device: torch.device) -> float:
    """For the CPU, with swap."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    size = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or "max"
            size = min(size, int(Path(path).read_text()))
    with suppress(OSError):
        size += 1024 * sum(map(int, re.findall(r"SwapTotal:\s*(\d+)", Path("/proc/meminfo").read_text())))
    return size


def activation_bytes(trainer: Trainer, epoch_itr: Any) -> int:
    """What a forward pass over a large batch keeps for the backward pass. Here it is counted, and not kept."""
    dataset, batches, model = epoch_itr.dataset, epoch_itr.frozen_batches, trainer.get_model()
    if not len(batches) or trainer.is_fsdp:  # one worker cannot run a sharded model alone
        return 0
    some = batches[:: -(-len(batches) // _BATCHES_COMPARED)]
    largest = max(some, key=lambda batch: sum(map(dataset.num_tokens, batch)))
    # A weak reference keeps a freed storage's identity from passing to a new one.
    sizes = {StorageWeakRef(each.untyped_storage()): 0 for each in itertools.chain(model.parameters(), model.buffers())}

    def count(tensor: torch.Tensor) -> None:
        sizes.setdefault(StorageWeakRef(tensor.untyped_storage()), tensor.untyped_storage().nbytes())

    no_backward = SimpleNamespace(backward=lambda loss: None)
    with utils.set_torch_seed(0), data_utils.numpy_seed(0):  # both put the random state back
        sample, _ = trainer._prepare_sample(epoch_itr.collate_fn([dataset[index] for index in largest]))
        with torch.autograd.graph.saved_tensors_hooks(count, lambda nothing: nothing):
            trainer.task.train_step(sample, model, trainer.get_criterion(), no_backward, 0)
    return sum(sizes.values())
