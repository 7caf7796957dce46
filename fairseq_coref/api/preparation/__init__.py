"""Raw parallel text to a folder for `--task coref_translation`."""

from fairseq_coref.api.preparation.pipeline import prepare
from fairseq_coref.api.preparation.vocabulary import SubwordOptions
from fairseq_coref.augment import Resolving
from fairseq_coref.augment.corpus.selection import Selection

__all__ = ["Resolving", "Selection", "SubwordOptions", "prepare"]
