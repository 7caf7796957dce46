"""Which checkpoint a training starts from. fairseq loads it only after the model is built, which is too late for us."""

import logging
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig

log = logging.getLogger(__name__)


class Start(NamedTuple):
    path: Path
    is_fine_tuning: bool  # only the weights are taken


def find_start(cfg: DictConfig) -> Start | None:
    """By fairseq's own order of preference."""
    options = cfg.checkpoint
    if options.restore_file != "checkpoint_last.pt":
        named = Path(options.restore_file.replace(".pt", f"{options.checkpoint_suffix}.pt"))
        if named.is_file():
            return Start(named, False)
        log.warning("--restore-file %s does not exist; starting anew", named)
        return None
    last = Path(options.save_dir, f"checkpoint_last{options.checkpoint_suffix}.pt")
    if last.is_file():
        return Start(last, False)
    if options.get("continue_once"):
        return Start(Path(options.continue_once), False)
    return Start(Path(options.finetune_from_model), True) if options.finetune_from_model else None
