"""What a checkpoint says of the run that wrote it."""

from __future__ import annotations

import zipfile
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq.trainer import Trainer
from omegaconf import DictConfig, OmegaConf

from fairseq_coref.coref.storage.checkpoint import DATA_KEY
from fairseq_coref.errors import FormatError, check_version
from fairseq_coref.flags import flag_of

RECORD_KEY = "coref_run"  # in the checkpoint's `extra_state`
RECORD_VERSION = 1
_DECIDING_SECTIONS = ("task", "model", "criterion", "optimizer")
_DECIDING = {
    "common": ["seed"],
    "optimization": ["lr", "update_freq", "clip_norm"],
    "dataset": ["max_tokens", "batch_size"],
}
_OF_THE_MACHINE = {"bf16_autocast", "gradient_checkpointing"}


@dataclass(frozen=True)
class Subset:
    folder: str
    name: str
    digest: str | None  # a checkpoint of stock fairseq or of an earlier release has none
    sizes: list[tuple[int, int]] | None = None  # documents and words of a resolver's corpora

    def differs_from(self, now: Subset) -> bool:
        """Without a digest, a folder that is gone is taken to have moved."""
        if self.digest is not None:
            return self.digest != now.digest
        if self.sizes and self.sizes != now.sizes:
            return True
        folder = Path(self.folder)
        return self.name != now.name or (folder.exists() and folder.resolve() != Path(now.folder).resolve())

    def __str__(self) -> str:
        return f"{self.name} in {self.folder}"


@dataclass(frozen=True)
class Record:
    train: Subset
    valid: Subset  # the one that chooses the best checkpoint
    metric: str
    maximizes: bool
    started_from: str | None  # its --finetune-from-model
    settings: dict[str, Any]
    score: float | None = None

    @classmethod
    def of_run(cls, trainer: Trainer) -> Record:
        cfg, subsets = trainer.cfg, trainer.cfg.dataset
        train, valid = subsets.train_subset, subsets.valid_subset.split(",")[0]
        return cls(
            Subset(cfg.task.data, train, trainer.task.digest(train), _sizes(trainer.task.state_dict())),
            Subset(cfg.task.data, valid, None if subsets.disable_validation else trainer.task.digest(valid)),
            cfg.checkpoint.best_checkpoint_metric,
            cfg.checkpoint.maximize_best_checkpoint_metric,
            cfg.checkpoint.finetune_from_model,
            deciding_settings(cfg),
        )

    @classmethod
    def read(cls, path: Path) -> Record:
        try:
            content = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
            state, settings = content["extra_state"], _settings(content)
            kept = state.get(RECORD_KEY, {})
            record = cls(
                Subset(
                    settings["data"], settings["train_subset"], kept.get("train"), _sizes(content.get("task_state"))
                ),
                Subset(settings["data"], settings["valid_subset"].split(",")[0], kept.get("valid")),
                settings["best_checkpoint_metric"],
                settings["maximize_best_checkpoint_metric"],
                kept.get("started_from", settings.get("finetune_from_model")),
                deciding_settings(content["cfg"]) if content.get("cfg") else {},
                state.get("val_loss"),
            )
        except (PermissionError, MemoryError):
            raise
        except Exception as error:  # a damaged file fails in many ways
            raise FormatError(path, None, "damaged, or not a checkpoint of a training; move it away") from error
        check_version(path, kept.get("version", 0), RECORD_VERSION)
        return record

    def to_state(self) -> dict[str, Any]:
        """fairseq's own entries hold the rest."""
        digests = {"train": self.train.digest, "valid": self.valid.digest}
        return {RECORD_KEY: {"version": RECORD_VERSION, **digests, "started_from": self.started_from}}


def _sizes(task_state: dict[str, Any] | None) -> list[tuple[int, int]]:
    return [(each["documents"], each["words"]) for each in (task_state or {}).get(DATA_KEY, {}).get("train", ())]


def _settings(content: dict[str, Any]) -> dict[str, Any]:
    if not content.get("cfg"):  # from before fairseq took to hydra
        return vars(content["args"])
    parts = [content["cfg"][name] for name in ("task", "dataset", "checkpoint")]
    return {key: value for part in parts for key, value in getattr(part, "__dict__", part).items()}


def deciding_settings(cfg: Mapping[str, Any]) -> dict[str, Any]:
    """Those that decide what a run learns, from a live config or a checkpoint's.

    Text is left out, as most of it names files, which may move.
    """
    sections = {name: _entries(section) for name, section in cfg.items()}
    # A section that is a `Namespace` repeats every flag of the command.
    general = {key for name, entries in sections.items() if name not in _DECIDING_SECTIONS for key in entries}
    settings = {
        key: value
        for name in _DECIDING_SECTIONS
        for key, value in sections.get(name, {}).items()
        if key not in general | _OF_THE_MACHINE and isinstance(value, int | float | None)
    }
    return settings | {key: sections.get(name, {}).get(key) for name, keys in _DECIDING.items() for key in keys}


def changed_flags(earlier: Mapping[str, Any], now: Mapping[str, Any]) -> list[str]:
    """A setting that is not given now is the checkpoint's, and one that an earlier release lacked is no change."""
    changed = [key for key, value in now.items() if value is not None and earlier.get(key, value) != value]
    return list(map(flag_of, changed))


def _entries(section: Any) -> dict[str, Any]:
    if isinstance(section, DictConfig):
        section = OmegaConf.to_container(section, resolve=True)
    return vars(section) if isinstance(section, Namespace) else section if isinstance(section, dict) else {}
