"""A `--save-dir` belongs to one run. fairseq would resume whatever it finds there, and write over the rest."""

import copy
import errno
import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.trainer import Trainer
from omegaconf import DictConfig

from fairseq_coref.errors import InputError
from fairseq_coref.plugin.console import causes
from fairseq_coref.plugin.patching import Original, is_ours, replaced
from fairseq_coref.plugin.training.record import Record, changed_flags

_locks: list[int] = []  # descriptors of folders
SCRATCH_SUFFIX = ".tmp"


class SaveDir:
    def __init__(self, options: DictConfig) -> None:
        self._options, self.path = options, Path(options.save_dir)
        self.changed_flags: list[str] = []  # of a run that is admitted, against the folder's own
        self.last, self.best = (self.path / f"checkpoint_{n}{options.checkpoint_suffix}.pt" for n in ("last", "best"))

    def checkpoints(self, ending: str = "") -> list[Path]:
        suffix = re.escape(f"{self._options.checkpoint_suffix}.pt{ending}")
        pattern = re.compile(rf"checkpoint(_last|_best|\d+|_\d+_\d+|\.best_.+){suffix}")
        return sorted(path for path in self.path.glob("checkpoint*") if pattern.fullmatch(path.name))

    @property
    def is_resumed(self) -> bool:
        """Whether the run starts from one of the folder's own checkpoints."""
        if self._options.restore_file == "checkpoint_last.pt":
            return self.last.is_file()
        return Path(self._options.restore_file).parent.resolve() == self.path.resolve()

    def lock(self) -> None:
        """Keep other trainings out while this process lives, and clear away what a killed one was writing."""
        _unlock()
        if not self._options.checkpoint_suffix:  # with suffixes, runs may share a folder
            with suppress(OSError):  # some network file systems lock no folders
                _locks.append(os.open(self.path, os.O_RDONLY))
                try:
                    fcntl.flock(_locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(
                        f"{self.path}: another training is writing here; name another --save-dir"
                    ) from None
        for scratch in self.checkpoints(SCRATCH_SUFFIX):
            scratch.unlink()

    def admit(self, run: Record) -> Record:
        """Refuse a run that is not the folder's own. Returns its record, with where it first started."""
        present = self.checkpoints()
        if not present:
            return run
        newest = self.last if self.last in present else max(present, key=lambda path: path.stat().st_mtime)
        if not self.is_resumed:
            how = "drop --restore-file" if newest == self.last else f"pass --restore-file {newest}"
            raise InputError(
                f"{newest} is from an earlier run, which this one would replace; "
                f"name another --save-dir, or {how} to go on with that run"
            )
        earlier = Record.read(newest)
        if earlier.train.differs_from(run.train):
            other = (
                f"{earlier.train}, which has changed since" if str(earlier.train) == str(run.train) else earlier.train
            )
            raise InputError(
                f"{newest} was trained on other data ({other}); name another --save-dir, "
                f"with --finetune-from-model {self.best if self.best in present else newest} to start from that model"
            )
        if run.started_from and not _is_same_model(earlier.started_from, run.started_from):
            raise InputError(
                f"{newest} is from a run that did not start from {run.started_from}; "
                "name another --save-dir, or drop --finetune-from-model to go on with that run"
            )
        self.changed_flags = changed_flags(earlier.settings, run.settings)
        return replace(run, started_from=earlier.started_from)

    def score_to_beat(self, run: Record) -> float | None:
        """That of the best checkpoint itself: the one that is resumed may be older, and `--reset-meters` forgets it."""
        if not self.best.exists():
            return None
        best = Record.read(self.best)
        is_alike = (best.metric, best.maximizes) == (run.metric, run.maximizes) and best.score is not None
        if not is_alike or best.valid.differs_from(run.valid):
            raise InputError(
                f"{self.best} was chosen by another metric or other validation data ({best.metric} on {best.valid}), "
                "so no new score compares with it; move it away, or name another --save-dir"
            )
        return best.score


def _is_same_model(earlier: str | None, given: str) -> bool:
    if earlier is None:
        return False
    before, now = Path(earlier), Path(given)
    return before.resolve() == now.resolve() or (not before.exists() and before.name == now.name)  # it has moved


def _unlock() -> None:
    while _locks:
        os.close(_locks.pop())


os.register_at_fork(after_in_child=_unlock)  # a loader's worker may outlive a killed training


def keeps_intervals(cfg: DictConfig) -> bool:
    """Whether a save by `--save-interval-updates` gets a file of its own, beside best and last."""
    is_asked = cfg.keep_interval_updates > 0 or cfg.no_last_checkpoints
    return cfg.save_interval_updates > 0 and is_asked


def save_whole(original: Original, cfg: DictConfig, trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
    """In place of fairseq's `save_checkpoint`, whose copies under further names can be left half written."""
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
