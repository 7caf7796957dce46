"""Each entity's main mention, and the text with that in place of its pronouns. Rules only: no model, and no torch."""

from fairseq_coref.api.pronouns.languages import main_mentions
from fairseq_coref.api.pronouns.replacement import replace_pronouns

__all__ = ["main_mentions", "replace_pronouns"]
