"""`--task coref_translation`, with the architectures `transformer_coref` and `cadec`."""

from fairseq_coref.plugin.translation import task, transformer
from fairseq_coref.plugin.translation.cadec import model as cadec_model

__all__ = ["cadec_model", "task", "transformer"]
