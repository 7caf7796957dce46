"""Checkpoints that appear whole or not at all. fairseq copies one to its further names in place."""

import copy
import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.trainer import Trainer
from omegaconf import DictConfig

from fairseq_coref.plugin.console import causes
from fairseq_coref.plugin.patching import Original, is_ours, replaced

SCRATCH_SUFFIX = ".tmp"


def keeps_intervals(cfg: DictConfig) -> bool:
    """Whether a save by `--save-interval-updates` gets a file of its own, beside best and last."""
    is_asked = cfg.keep_interval_updates > 0 or cfg.no_last_checkpoints
    return cfg.save_interval_updates > 0 and is_asked


def save_whole(original: Original, cfg: DictConfig, trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
    """In place of fairseq's `save_checkpoint`."""
    if not is_ours(type(trainer.task)):
        return original(cfg, trainer, *args, **kwargs)
    if not keeps_intervals(cfg):  # fairseq has no flag to save every so many updates without keeping each
        cfg = copy.deepcopy(cfg)
        cfg.save_interval_updates = 0
    if PathManager.path_requires_pathmanager(cfg.save_dir):  # not a local folder
        return original(cfg, trainer, *args, **kwargs)
    files = _Files(None if cfg.no_last_checkpoints else f"checkpoint_last{trainer.checkpoint_suffix}.pt")
    with replaced(checkpoint_utils, "torch_persistent_save", files.write), replaced(PathManager, "copy", files.copy):
        try:
            return original(cfg, trainer, *args, **kwargs)
        finally:
            files.discard()


class _Files:
    """The files of one save. They take their names together, so that no best is left without a last to resume."""

    def __init__(self, final_name: str | None) -> None:
        self._final_name = final_name  # without one, each file takes its name at once
        self._scratch: dict[Path, Path] = {}

    def write(self, content: Any, filename: str, async_write: bool = False) -> None:
        with self._open(Path(filename)) as file:
            torch.save(content, file)

    def copy(self, source: str, filename: str, overwrite: bool = False) -> bool:
        with self._scratch.get(Path(source), Path(source)).open("rb") as saved, self._open(Path(filename)) as file:
            shutil.copyfileobj(saved, file, 2**20)
        return True

    def discard(self) -> None:
        for scratch in self._scratch.values():
            scratch.unlink(missing_ok=True)

    @contextmanager
    def _open(self, path: Path) -> Iterator[BinaryIO]:
        self._scratch[path] = scratch = path.with_name(path.name + SCRATCH_SUFFIX)
        try:
            with scratch.open("wb") as file:
                with suppress(OSError):  # there is no older file, or the file system has no modes
                    shutil.copymode(path, scratch)
                yield file
                file.flush()
                os.fsync(file.fileno())
        except (OSError, RuntimeError) as error:  # torch hides the cause under an error of its own
            cause = next((each for each in causes(error) if isinstance(each, OSError)), None)
            if cause is None:
                raise
            reason = f"{cause.strerror or cause}; the checkpoints that were saved before are unchanged"
            raise OSError(cause.errno or errno.EIO, reason, str(path)) from error
        if self._final_name in (None, path.name):
            for name, written in self._scratch.items():
                written.replace(name)
            self._scratch.clear()
