"""Documents from raw text with zeros, as a resolver gives them."""

import re
from collections import defaultdict

from fairseq_coref.documents import Document, Entity, Mention

LESSON = "[La profesora]1 entró. [∅]1Saludó y se [∅]1sentó."


def with_zeros(marked):
    """From a text with ∅ for each empty node, and [words]N for each mention. A full stop ends a sentence."""
    document = Document("doc", [], [], text="", char_spans=[])
    mentions, opened = defaultdict(list), []
    for token in re.findall(r"\]\d|\w+|.", marked, re.DOTALL):
        start, word = len(document.text), len(document.words)
        if token == "[":
            opened.append(word)
        elif token[0] == "]":
            mentions[token].append(Mention.span(opened.pop(), word - 1))
        else:
            document.text += token.strip("∅")
            if token.isspace():
                continue
            if not word or document.words[-1] == ".":
                document.sentence_starts.append(word)
            if token == "∅":
                document.empty_words |= {word}
            document.words.append(token.replace("∅", "_"))
            document.char_spans.append((start, len(document.text)))
    return document.with_entities([Entity(sorted(mentions[label])) for label in sorted(mentions)])
