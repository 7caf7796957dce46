"""A text with names in place of its pronouns. Rules only: no model, and no torch.

`reading` gives the words of the prose, `choice` finds the names that may stand for each pronoun,
and `replacement` has the language put one there.
"""

from fairseq_coref.api.rewriting.choice import Certainty
from fairseq_coref.api.rewriting.edits import Edit, Rewriting
from fairseq_coref.api.rewriting.replacement import DEFAULT_MIN_SCORE, rewrite

__all__ = ["DEFAULT_MIN_SCORE", "Certainty", "Edit", "Rewriting", "rewrite"]
