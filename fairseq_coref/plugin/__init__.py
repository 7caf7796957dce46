"""What fairseq registers. Importing this package makes our tasks, models and criterions known to it."""

from fairseq_coref.plugin import coref, repairs, translation

__all__ = ["coref", "repairs", "translation"]

repairs.install()
