"""The words under a tool's spans. A word is cut where a span ends inside it, and a span without width is a zero."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Hashable, Mapping
from itertools import pairwise
from typing import NamedTuple

from fairseq_coref.documents.text import CharSpan, segment_input

_STOP_APART = re.compile(r"(?<= )[.,。，।](?!\S)")
_STOP_ATTACHED = re.compile(r"(?<=\w)(?:[.,](?!\S)|[。，।])")
_WORD = re.compile(r"\S+")


class Words(NamedTuple):
    char_spans: list[CharSpan]
    sentence_starts: list[int]
    speakers: list[str] | None = None


def find_words(text: str, language: str | None, is_transcript: bool) -> Words:
    """A text whose stops and commas stand apart is tokenised already, and has a sentence on each line."""
    if is_transcript or len(_STOP_APART.findall(text)) <= len(_STOP_ATTACHED.findall(text)):
        return Words(*segment_input(text, language, is_transcript))
    char_spans = [word.span() for word in _WORD.finditer(text)]
    line_starts = [word for word, (a, b) in enumerate(pairwise(char_spans), 1) if "\n" in text[a[1] : b[0]]]
    if line_starts:
        return Words(char_spans, [0, *line_starts])
    from fairseq_coref.documents.cutting.sentences import find_sentences  # slow to import

    return Words(char_spans, find_sentences(text, char_spans, language))


def cut_words(words: Words, edges: Collection[int]) -> Words:
    """None of these words runs over one of `edges`."""
    ordered = sorted(edges)
    char_spans: list[CharSpan] = []
    owners, first_pieces = list[int](), []
    for word, (start, end) in enumerate(words.char_spans):
        first_pieces.append(len(char_spans))
        char_spans += pairwise([start, *ordered[bisect_right(ordered, start) : bisect_left(ordered, end)], end])
        owners += [word] * (len(char_spans) - len(owners))
    speakers = words.speakers and [words.speakers[word] for word in owners]
    return Words(char_spans, [first_pieces[word] for word in words.sentence_starts], speakers)


def with_zeros(words: Words, chars: Mapping[Hashable, int]) -> tuple[Words, dict[Hashable, int]]:
    """The words with an empty one at each of `chars`, and the index of each.

    Between two sentences, a zero ends the first only if it touches that one alone.
    """
    spans = words.char_spans
    rows: list[tuple[CharSpan, int, Hashable]] = [(span, word, None) for word, span in enumerate(spans)]
    for key, char in chars.items() if spans else ():
        after = bisect_left(spans, (char, char))
        leans_back = after == len(spans) or (after > 0 and spans[after - 1][1] == char < spans[after][0])
        rows.append(((char, char), after - leans_back, key))
    rows.sort(key=lambda row: row[0])
    sentences = [bisect_right(words.sentence_starts, neighbour) for _, neighbour, _ in rows]
    starts = [word for word, (before, own) in enumerate(pairwise([0, *sentences])) if own != before]
    speakers = words.speakers and [words.speakers[neighbour] for _, neighbour, _ in rows]
    zeros: dict[Hashable, int] = {key: word for word, (_, _, key) in enumerate(rows) if key is not None}
    return Words([span for span, _, _ in rows], starts, speakers), zeros
