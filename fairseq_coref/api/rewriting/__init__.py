"""A text with main mentions in place of its pronouns. Rules only: no model, and no torch."""

from fairseq_coref.api.rewriting.replacement import replace_pronouns

__all__ = ["replace_pronouns"]
