"""Which checkpoint a training starts from. fairseq loads it only after the model is built, which is too late for us."""

import logging
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig

from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.names import find_model

log = logging.getLogger(__name__)


class Start(NamedTuple):
    path: Path  # in fine-tuning it may be a folder, whose weights the task must load: fairseq reads only files
    is_fine_tuning: bool  # only the weights are taken


def find_start(cfg: DictConfig) -> Start | None:
    """By fairseq's own order of preference."""
    options = cfg.checkpoint
    if options.restore_file != "checkpoint_last.pt":
        if options.finetune_from_model:
            raise InputError("choose one of --restore-file and --finetune-from-model")
        if Path(options.restore_file).is_dir():
            raise InputError(f"--restore-file {options.restore_file}: a folder is for --finetune-from-model")
        named = Path(options.restore_file.replace(".pt", f"{options.checkpoint_suffix}.pt"))
        if not named.is_file():
            inside = Path(options.save_dir, named.name)
            raise InputError(f"--restore-file {named}: no such file" + (f"; did you mean {inside}?" * inside.is_file()))
        return Start(named, False)
    resets = [name for name in ("optimizer", "lr_scheduler", "meters", "dataloader") if options[f"reset_{name}"]]
    if options.finetune_from_model and resets:
        raise InputError(
            f"--finetune-from-model resets all but the weights; drop --reset-{resets[0].replace('_', '-')}"
        )
    last = Path(options.save_dir, f"checkpoint_last{options.checkpoint_suffix}.pt")
    if last.is_file():
        return Start(last, False)
    if options.get("continue_once"):
        if not Path(options.continue_once).is_file():
            raise InputError(f"--continue-once {options.continue_once}: no such file")
        return Start(Path(options.continue_once), False)
    if not options.finetune_from_model:
        return None
    log.info("starting from the weights of %s", options.finetune_from_model)
    return Start(find_model(options.finetune_from_model), True)
