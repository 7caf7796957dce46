"""Building models from checkpoints, outside fairseq's commands."""

from collections.abc import Iterable
from typing import Any

from fairseq_coref.errors import InputError
from fairseq_coref.plugin.translation import compatibility
from fairseq_coref.plugin.translation.checkpoints import Checkpoint, TaskState, model_arguments
from fairseq_coref.plugin.translation.config import CorefTranslationConfig
from fairseq_coref.plugin.translation.task import CorefTranslationTask


def load_ensemble(
    checkpoints: Iterable[Checkpoint], prepared: TaskState | None = None
) -> tuple[CorefTranslationTask, list[Any]]:
    """`prepared` has the subwords for a stock checkpoint."""
    task, models = CorefTranslationTask(CorefTranslationConfig(), prepared), []
    for checkpoint in checkpoints:
        if checkpoint.state is None:
            compatibility.check_stock_translator(checkpoint, prepared)
        task.restore(checkpoint.state)
        models.append(task.build_model(model_arguments(checkpoint.model_config), from_checkpoint=True))
        checkpoint.load_into(models[-1])
    if not models:
        raise InputError("name at least one checkpoint")
    return task, models
