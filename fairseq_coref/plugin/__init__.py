"""What fairseq registers. Importing this package makes our tasks, models and criterions known to it."""

from fairseq_coref.plugin import console, repairs
from fairseq_coref.plugin.coref.task import CorefTask
from fairseq_coref.plugin.training import supervision
from fairseq_coref.plugin.translation.task import CorefTranslationTask

__all__ = ["CorefTask", "CorefTranslationTask"]

repairs.install()
console.install()
supervision.install()
