"""From character offsets to subwords."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fairseq_coref.augment.passage import Passage, TextMention
from fairseq_coref.augment.subwords.models import Subwords
from fairseq_coref.augment.window import SubwordMention, Vector, Window, ordered_clusters

_HEAD_WORD = re.compile(r"(?<!\w)(?<!\w['’])\w+")  # not the s of "Kim's"


class AlignedMention(NamedTuple):
    """A mention in both units. These fields, in this order, are also the columns of a prepared split's mentions."""

    cluster: int
    distance: int  # sentences back from the window's last
    start_char: int
    end_char: int
    head_start_char: int
    head_end_char: int
    start_subword: int
    stop_subword: int
    head_start_subword: int
    head_stop_subword: int


def align(window: Passage, subwords: Sequence[Subwords]) -> list[AlignedMention]:
    """The mentions of every cluster that has two. A mention takes each subword that shares a character with it.

    One that has no subword, such as a zero-width space, is left out, as is one with the same subwords as another of its
    cluster.
    """
    aligned: list[AlignedMention] = []
    for cluster in window.clusters or ():
        number = aligned[-1].cluster + 1 if aligned else 0
        rows: dict[tuple[int, int, int], AlignedMention] = {}
        for mention in cluster:
            text, spans = window.sentences[mention.sentence], subwords[mention.sentence].char_spans
            chars, head_chars = (mention.start_char, mention.end_char), _head_chars(mention, text)
            start, stop = _covering(spans, *chars)
            head_start, head_stop = _covering(spans, *head_chars)
            if not start <= head_start < head_stop <= stop:
                head_start, head_stop = start, stop
            distance = len(window.sentences) - 1 - mention.sentence
            if start < stop:
                row = AlignedMention(number, distance, *chars, *head_chars, start, stop, head_start, head_stop)
                rows.setdefault((distance, start, stop), row)
        if len(rows) > 1:
            aligned += rows.values()
    return aligned


def aligned_vectors(window: Passage, mentions: Sequence[AlignedMention]) -> list[Vector]:
    """The resolver's vector for each mention, if the window has vectors."""
    last = len(window.sentences) - 1
    places = ((last - mention.distance, mention.start_char, mention.end_char) for mention in mentions)
    return [window.vectors[place] for place in places] if window.vectors else []


def build_window(
    ids: Sequence[Sequence[int] | np.ndarray],
    texts: Sequence[str],
    mentions: Sequence[Sequence[int]],
    vectors: Iterable[Vector] = (),
) -> Window:
    """Join sentences and their `AlignedMention` rows. Training and translation both get their windows from here."""
    clusters: dict[int, list[SubwordMention]] = {}
    places = []
    for cluster, distance, start_char, end_char, _, _, start, stop, head_start, head_stop in mentions:
        sentence = len(ids) - 1 - distance
        mention = SubwordMention(sentence, start, stop, head_start, head_stop, texts[sentence][start_char:end_char])
        clusters.setdefault(cluster, []).append(mention)
        places.append((sentence, start, stop))
    sentences = tuple(np.asarray(each, dtype=np.int64) for each in ids)
    return Window(sentences, ordered_clusters(clusters.values()), dict(zip(places, vectors, strict=False)))


def _head_chars(mention: TextMention, text: str) -> tuple[int, int]:
    if mention.head_chars is not None:
        return mention.head_chars
    words = [word.span() for word in _HEAD_WORD.finditer(text, mention.start_char, mention.end_char)]
    return words[-1] if words else (mention.start_char, mention.end_char)


def _covering(char_spans: Sequence[tuple[int, int]], start_char: int, end_char: int) -> tuple[int, int]:
    start = bisect_right(char_spans, start_char, key=itemgetter(1))
    # sentencepiece gives all bytes of a character but the last an empty span, and so the bare space that opens a line.
    while start > 0 and char_spans[start - 1][0] == char_spans[start - 1][1] == start_char:
        start -= 1
    return start, bisect_left(char_spans, end_char, key=itemgetter(0))
