"""What fairseq needs in order to run on today's torch, and without a GPU.

`install` patches fairseq when the plugin is imported; each patch leaves the cases that already work as they are.
`adjust_config` is for a task's `setup_task`.
"""

import argparse
import importlib.util
import logging
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fairseq
import torch
from fairseq import utils
from fairseq.distributed import utils as distributed
from fairseq.models import distributed_fairseq_model
from omegaconf import DictConfig

from fairseq_coref.devices import bf16_autocast
from fairseq_coref.errors import InputError
from fairseq_coref.plugin.patching import Original, is_command, replaced, wrap


def install() -> None:
    torch.serialization.add_safe_globals([argparse.Namespace])  # checkpoints load with `weights_only`
    if is_command():  # twenty lines at every start, about how fairseq calls hydra
        warnings.filterwarnings("ignore", category=UserWarning, module=r"hydra\.")
        warnings.filterwarnings("ignore", r"\s*'config' is validated against ConfigStore")
    wrap(utils, "import_user_module", _accept_imported_user_dir)
    wrap(distributed, "distributed_init", _use_gloo_on_cpu)
    wrap(distributed, "all_gather_list", _gather_on_cpu)
    wrap(distributed, "_infer_torch_distributed_launch_init", _accept_torchrun_on_cpu)
    wrap(distributed, "_infer_single_node_init", _refuse_to_spawn_without_gpus)
    wrap(distributed_fairseq_model, "DistributedDataParallel", _drop_device_ids_on_cpu)


def training_config(task_cfg: Any) -> DictConfig | None:
    """The live config of the whole run, or None if the task stands alone, as when it is built from Python."""
    root = task_cfg._get_root() if isinstance(task_cfg, DictConfig) else None
    return root if isinstance(root, DictConfig) and "checkpoint" in root else None


def adjust_config(task_cfg: Any) -> None:
    """Switch on the settings without which the run would fail, or keep its worst checkpoint."""
    cfg = training_config(task_cfg)
    if cfg is None:
        return
    os.environ.setdefault("HYDRA_FULL_ERROR", "1")  # or hydra prints a traceback before our hook sees the error
    for name in ("httpx", "httpx2"):  # a line for each request to the model hub
        logging.getLogger(name).setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", ".*(pin_memory|torch.cuda.amp.autocast)")  # about fairseq's code, not the user's
    if cfg.common.bf16 and importlib.util.find_spec("torch_xla") is None:
        raise InputError("fairseq's --bf16 is for TPUs; use --bf16-autocast")
    if cfg.common.fp16 and task_cfg.bf16_autocast:
        raise InputError("choose one of --fp16 and --bf16-autocast")
    cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True  # the broadcast of a checkpoint fails under `weights_only`
    cfg.checkpoint.write_checkpoints_asynchronously = False  # it writes in place, and only a checkpoint's first name
    if cfg.common.cpu or not torch.cuda.is_available():
        cfg.common.fp16_no_flatten_grads = True  # flattening asks for the CUDA device
    if cfg.checkpoint.best_checkpoint_metric.endswith(("_f1", "_recall", "_precision", "bleu", "contrapro")):
        cfg.checkpoint.maximize_best_checkpoint_metric = True


def with_bf16_autocast(criterion: Callable[..., Any], enabled: bool) -> Callable[..., Any]:
    """The criterion for a task's `train_step`, which must leave the backward pass outside that context."""

    def forward(model: torch.nn.Module, sample: Any) -> Any:
        with bf16_autocast(model, enabled):
            return criterion(model, sample)

    return forward


def _accept_imported_user_dir(original: Original, args: Any) -> None:
    """fairseq compares unnormalised paths, so it takes the package that is already imported for a second copy."""
    given = getattr(args, "user_dir", None)
    package = Path(__file__).resolve().parents[1]
    if given is None or Path(given).name != package.name:
        original(args)
        return
    places = [Path(given), Path(fairseq.__file__).parents[1] / given]
    found = next((place.resolve() for place in places if place.exists()), package)
    if found != package:
        raise InputError(f"--user-dir names {found}, but another copy is already imported from {package}; use only one")


def _use_gloo_on_cpu(original: Original, cfg: Any) -> Any:
    if isinstance(cfg, DictConfig) and (cfg.common.cpu or not torch.cuda.is_available()) and not cfg.common.tpu:
        cfg.distributed_training.distributed_backend = "gloo"
    return original(cfg)


def _gather_on_cpu(original: Original, data: Any, group: Any = None, max_size: int = 16384) -> list[Any]:
    """fairseq's version allocates CUDA and pinned buffers."""
    if not torch.distributed.is_initialized() or torch.distributed.get_backend(group) != "gloo":
        return original(data, group=group, max_size=max_size)
    gathered = [None] * torch.distributed.get_world_size(group)
    torch.distributed.all_gather_object(gathered, utils.move_to_cpu(data), group=group)
    return gathered


def _accept_torchrun_on_cpu(original: Original, cfg: DictConfig) -> None:
    """fairseq takes the rank modulo the number of GPUs."""
    gpus = torch.cuda.device_count()
    with replaced(torch.cuda, "device_count", lambda: gpus or 1):
        original(cfg)


def _refuse_to_spawn_without_gpus(original: Original, cfg: DictConfig) -> None:
    workers, gpus = cfg.distributed_world_size, torch.cuda.device_count()
    if workers > gpus:
        raise InputError(f"{workers} workers, but {gpus} GPUs; for CPUs or several nodes, start them with torchrun")
    original(cfg)


def _drop_device_ids_on_cpu(original: Original, module: torch.nn.Module, **options: Any) -> torch.nn.Module:
    if next(module.parameters()).device.type == "cpu":
        options.update(device_ids=None, output_device=None)
    return original(module, **options)
