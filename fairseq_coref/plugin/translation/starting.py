"""Checking the checkpoint that a training resumes or fine-tunes."""

from typing import Any

from fairseq_coref.plugin.translation import compatibility
from fairseq_coref.plugin.translation.checkpoints import Checkpoint, TaskState
from fairseq_coref.plugin.translation.continuing import Continuable
from fairseq_coref.plugin.translation.run import Run


def check_start(checkpoint: Checkpoint, run: Run, asked: TaskState, model: Any, cfg: Any, names_base: bool) -> None:
    """fairseq would load whatever fits in size, and give a traceback for the rest.

    `names_base` says that a CADec's base comes from the flags, and so may differ from the checkpoint's.
    """
    is_fine_tuning = run.start is not None and run.start.is_fine_tuning
    if checkpoint.state is None:
        compatibility.check_stock_vocabulary(checkpoint, asked)
    else:
        compatibility.require_same_vocabulary(checkpoint.state, asked, checkpoint.path)
        if not (is_fine_tuning or run.resets_optimizer):
            compatibility.require_resumable(checkpoint.state.inputs, asked.inputs, checkpoint.path)
            compatibility.require_same_trainable(checkpoint, model, cfg)
    if asked.inputs.second_pass and names_base:
        compatibility.require_same_base(checkpoint, model)
    if isinstance(model, Continuable):
        model.is_continued = is_fine_tuning
    checkpoint.load_into(model, cfg)
