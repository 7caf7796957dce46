"""Translate raw documents, and score candidate translations in their context."""

from fairseq_coref._importing import root_logger_kept
from fairseq_coref.augment import Passage

with root_logger_kept():
    from fairseq_coref.api.translator.translator import Report, Translator

__all__ = ["Passage", "Report", "Translator"]
