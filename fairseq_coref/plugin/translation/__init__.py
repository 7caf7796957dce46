"""Registers `--task coref_translation`. Its architectures register themselves in `fairseq_coref.translation`."""

from fairseq_coref.plugin.translation import task

__all__ = ["task"]
