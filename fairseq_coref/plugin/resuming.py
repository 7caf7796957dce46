"""Which checkpoint a training starts from. fairseq loads it only after the model is built, which is too late for us."""

import logging
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig

from fairseq_coref.errors import InputError
from fairseq_coref.hub import find_model

log = logging.getLogger(__name__)


class Start(NamedTuple):
    path: Path  # in fine-tuning it may be a folder, whose weights the task must load: fairseq reads only files
    is_fine_tuning: bool  # only the weights are taken


def find_start(cfg: DictConfig) -> Start | None:
    """By fairseq's own order of preference."""
    options = cfg.checkpoint
    if options.restore_file != "checkpoint_last.pt":
        if Path(options.restore_file).is_dir():
            raise InputError(f"--restore-file {options.restore_file}: a folder is for --finetune-from-model")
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
    if not options.finetune_from_model:
        return None
    log.info("starting from the weights of %s", options.finetune_from_model)
    return Start(find_model(options.finetune_from_model), True)
