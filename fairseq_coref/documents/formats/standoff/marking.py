"""From a document to a text with spans, as far as a tool can hold it."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise
from typing import NamedTuple

from fairseq_coref.documents.document import Document, Mention
from fairseq_coref.documents.formats.standoff.offsets import Parts
from fairseq_coref.documents.names import genre_from_name
from fairseq_coref.documents.reduction import (
    as_cells,
    as_spans,
    carry_over,
    count_before,
    count_heads,
    head_part,
    ranges_among,
)
from fairseq_coref.documents.text import CharSpan


class Marked(NamedTuple):
    text: str
    char_spans: list[CharSpan]  # of the words that it has
    sentence_starts: list[int]
    entities: list[list[Parts]]  # no part starts or ends with white space; a zero has one part without width


def as_marked(document: Document, losses: Counter[str], *, keeps_zeros: bool, keeps_gaps: bool) -> Marked:
    bare = as_spans(document.with_entities([]), Counter())
    text, char_spans = _text_of(bare, losses)
    empty, zeros = document.empty_words, set()
    words_before = count_before(document, empty)

    def place_zero(word: int) -> Parts:
        """At the end of the word before it, unless it opens its sentence."""
        opening = document.sentence_starts[bisect_right(document.sentence_starts, word) - 1]
        following = words_before[word]
        is_first = following == words_before[opening] and following < len(char_spans)
        char = char_spans[following][0] if is_first else char_spans[following - 1][1]
        zeros.add(word)
        return ((char, char),)

    def place(mention: Mention) -> Parts:
        losses["mention heads dropped"] += count_heads([mention])
        ranges = ranges_among(mention, words_before)
        if not ranges and keeps_zeros and char_spans:
            return place_zero(mention.first_word)
        has_empty_edge = bool(ranges) and not empty.isdisjoint([mention.first_word, mention.last_word])
        losses["mentions that lose an empty node at their edge"] += has_empty_edge
        if len(ranges) > 1 and not keeps_gaps:
            losses["discontinuous mentions cut to the part with the head"] += 1
            ranges = (head_part(document, mention, words_before),)
        parts = (trimmed(text, char_spans[first][0], char_spans[last][1]) for first, last in ranges)
        if not (kept := tuple((start, end) for start, end in parts if start < end)):
            losses["mentions of white space dropped" if ranges else "zero mentions dropped"] += 1
        return kept

    entities = [list(filter(None, map(place, sorted(entity.mentions)))) for entity in document.entities]
    losses["empty nodes dropped"] += len(empty - zeros)
    losses["dependencies of zeros dropped"] += sum(
        bool(document.empty_nodes[word].dependencies) for word in zeros & document.empty_nodes.keys()
    )
    losses["documents whose speakers are dropped"] += document.speakers is not None and document.text is None
    return Marked(text, char_spans, bare.sentence_starts, list(filter(None, entities)))


def drop_all_but_text(document: Document, losses: Counter[str]) -> None:
    """For a format with no place for anything about the document as a whole."""
    carry_over(document, [], losses)
    losses["genres dropped"] += document.genre not in (None, genre_from_name(document.name))
    losses["language codes dropped"] += document.language is not None


def trimmed(text: str, start: int, end: int) -> CharSpan:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def _text_of(document: Document, losses: Counter[str]) -> tuple[str, list[CharSpan]]:
    """Its own, or else its words with a line for each sentence. Of Markdown and HTML, an annotator gets the prose."""
    text, char_spans = document.text, document.char_spans
    if text is not None and char_spans is not None and not document.layout:
        losses["NUL characters written as spaces"] += text.count("\0")
        return text.replace("\0", " "), char_spans
    words = as_cells(document.words, losses)
    gaps = [" "] * len(words)  # after each word
    if text is not None and char_spans is not None:
        losses["texts whose markup is dropped"] += 1
        for word, ((_, end), (start, _)) in enumerate(pairwise(char_spans)):
            is_between_letters = end < start and (words[word][-1] + words[word + 1][0]).isalnum()
            gaps[word] = " " * (is_between_letters or any(map(str.isspace, text[end:start])))
    for _, stop in document.sentence_ranges:
        gaps[stop - 1] = "\n\n" if document.layout else "\n"  # a heading has no stop to end it
    spaced = [word + gap for word, gap in zip(words, gaps, strict=True)]
    starts = accumulate(map(len, spaced), initial=0)
    return "".join(spaced), [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
