"""`--task coref_translation`, with the architectures `transformer_coref`, `pretrained_seq2seq` and `cadec`."""

from fairseq_coref.plugin.translation import task, transformer
from fairseq_coref.plugin.translation.cadec import model as cadec_model
from fairseq_coref.plugin.translation.pretrained import model as pretrained_model

__all__ = ["cadec_model", "pretrained_model", "task", "transformer"]
