"""Pictures of coreference: an HTML page, a snippet for notebooks, and text for a terminal. Imports no torch."""

from fairseq_coref.api.view.markup import to_snippet
from fairseq_coref.api.view.page import to_html
from fairseq_coref.api.view.terminal import to_ansi

__all__ = ["to_ansi", "to_html", "to_snippet"]
