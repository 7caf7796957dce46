"""Results with given clusters, from bracketed text."""

import re

from fairseq_coref import Result, make_document
from fairseq_coref.documents import Entity, Mention
from fairseq_coref.documents.text import covering_words


def annotated(marked, language=None):
    """From text such as "[[Tom]1 and [his]1 dog]2"."""
    text, opened, clusters = "", [], {}
    for part in re.split(r"(\[|\]\d+)", marked):
        if part == "[":
            opened.append(len(text))
        elif part.startswith("]"):
            clusters.setdefault(part, []).append((opened.pop(), len(text)))
        else:
            text += part
    document = make_document(text, mentions=[span for each in clusters.values() for span in each], language="en")
    document.language = language  # one tokenizer serves all, as each takes long to load
    mentions = [[Mention.span(*covering_words(document.char_spans, *s)) for s in each] for each in clusters.values()]
    return Result(document.with_entities([Entity(sorted(each)) for each in mentions]))
