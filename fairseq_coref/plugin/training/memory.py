"""The memory that a device has, that a process has used, and that a batch will take."""

import itertools
import os
import re
import resource
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import utils
from fairseq.data import data_utils
from fairseq.trainer import Trainer
from torch.multiprocessing.reductions import StorageWeakRef
from tqdm import tqdm

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_BATCHES_COMPARED = 500

size_text = partial(tqdm.format_sizeof, suffix="B")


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


def peak_bytes(device: torch.device) -> float:
    if device.type == "cuda":  # fairseq resets the peak after each update, but torch keeps what it has reserved
        return torch.cuda.memory_reserved(device)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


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
