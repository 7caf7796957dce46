"""A text with names in place of its pronouns. Rules only: no model, and no torch."""

from fairseq_coref.api.rewriting.edits import Edit, Rewriting
from fairseq_coref.api.rewriting.replacement import rewrite

__all__ = ["Edit", "Rewriting", "rewrite"]
