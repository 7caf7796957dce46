"""Cuts a picture into rows, and its mentions into pieces that nest.

A mention has several pieces if it has a gap, crosses another, or runs on into the next row.
"""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from fairseq_coref.api.view.lettering import Lettering, visible
from fairseq_coref.api.view.picture import Layer, Mark, Picture
from fairseq_coref.documents import Document
from fairseq_coref.documents.document import NO_SPEAKER
from fairseq_coref.errors import InputError

MAX_DEPTH = 100  # mentions that cover one word
MAX_CUTS = 1_000_000  # of mentions into pieces, in one document
_PARAGRAPH_WORDS = 150  # a longer paragraph of raw text ends with its sentence
_ROW_WORDS = 1000  # a longer sentence takes several rows


@dataclass(slots=True)
class Piece:
    """An unbroken part of a mention."""

    mark: Mark
    is_first: bool
    is_last: bool = False
    content: Content = field(default_factory=list)


Content = list[str | Piece]  # the strings hold no control characters, but may hold markup


class Row(NamedTuple):
    first_word: int
    sentence: int | None  # counted from 1, if the row starts with it
    speaker: str | None  # where it changes
    direction: str
    cells: tuple[Content, ...]  # one for each layer


class _Range(NamedTuple):
    last_word: int
    mark: Mark


def rows_of(picture: Picture) -> Iterator[Row]:
    document = picture.document
    starts = _row_starts(picture.layers[0].lettering, by_sentence=document.text is None or len(picture.layers) > 1)
    columns = [_cells(picture.layers[0], starts)]
    for layer in picture.layers[1:]:
        columns.append(_cells(layer, _same_starts(starts, picture.layers[0].lettering, layer.lettering)))
    sentences = {word: number for number, word in enumerate(document.sentence_starts, 1)}
    speaker, flow = NO_SPEAKER, "ltr"
    for (start, stop), *cells in zip(pairwise([*starts, len(document.words)]), *columns, strict=True):
        earlier, speaker = speaker, document.speakers[start] if document.speakers else NO_SPEAKER
        flow = direction("".join(document.words[start:stop]), flow)
        yield Row(start, sentences.get(start), None if speaker == earlier else visible(speaker), flow, tuple(cells))


def _row_starts(lettering: Lettering, by_sentence: bool) -> list[int]:
    """A row is a sentence, or a paragraph of raw text. It has one speaker."""
    document = lettering.document
    starts = [0] if document.words else []
    sentence_starts, speakers = set(document.sentence_starts), document.speakers
    for word in range(1, len(document.words)):
        length = word - starts[-1]
        ends = word in sentence_starts and (by_sentence or length >= _PARAGRAPH_WORDS or lettering.starts_line(word))
        if ends or length >= _ROW_WORDS or (speakers and speakers[word] != speakers[word - 1]):
            starts.append(word)
    return starts


def _same_starts(starts: list[int], ours: Lettering, theirs: Lettering) -> list[int]:
    """The same places in a document that has the same real words, but may have other empty nodes.

    Where its sentences do not tell which row an empty node is in, the earlier row ends with as many as ours does.
    """
    sentence_starts = set(theirs.document.sentence_starts)
    real_words = [-1, *theirs.real_words, len(theirs.words)]
    moved = []
    for start in starts:
        before = bisect_left(ours.real_words, start)
        trailing = start - (ours.real_words[before - 1] + 1 if before else 0)
        places = range(real_words[before] + 1, real_words[before + 1] + 1)
        moved.append(next((word for word in places if word in sentence_starts), places[: trailing + 1][-1]))
    return moved


def _cells(layer: Layer, starts: list[int]) -> Iterator[Content]:
    document = layer.document
    gaps, words = layer.lettering.gaps, layer.lettering.words
    opening: dict[int, list[_Range]] = defaultdict(list)
    for mark in layer.marks:
        for first_word, last_word in mark.mention.word_ranges:
            opening[first_word].append(_Range(last_word, mark))
    cuts = 0
    for start, stop in pairwise([*starts, len(words)]):
        ranges: list[_Range] = []  # those that are open, outermost first
        pieces: list[Piece] = []
        content = cell = Content()
        first_shown = next((word for word in range(start, stop) if words[word]), stop)
        for word in range(start, stop):
            if word > first_shown:
                content.append(gaps[word])
            for each in sorted(opening.pop(word, ()), key=lambda each: -each.last_word):
                ranges.append(each)
                pieces.append(Piece(each.mark, is_first=word == each.mark.mention.first_word))
                content.append(pieces[-1])
                content = pieces[-1].content
            content.append(words[word])
            _check_size(document, word, len(ranges), cuts)
            kept = 0 if word == stop - 1 else next((i for i, r in enumerate(ranges) if r.last_word == word), None)
            if kept is None:
                continue
            for each, piece in zip(ranges[kept:], pieces[kept:], strict=True):
                piece.is_last = word == each.mark.mention.last_word
                if each.last_word > word:
                    opening[word + 1].append(each)
                    cuts += 1
            del ranges[kept:], pieces[kept:]
            content = pieces[-1].content if pieces else cell
        yield cell


def _check_size(document: Document, word: int, depth: int, cuts: int) -> None:
    if depth > MAX_DEPTH or cuts > MAX_CUTS:
        cause = f"more than {MAX_DEPTH} mentions cover word {word + 1}"
        if cuts > MAX_CUTS:
            cause = f"its mentions cross each other or a sentence's end more than {MAX_CUTS:,} times"
        raise InputError(f"{document.source or 'document'} {document.name!r}: {cause}, which is too many to show")


def direction(text: str, default: str = "ltr") -> str:
    """That of most letters. A browser asks only the first, which in a Hebrew sentence may start a Latin name."""
    if text.isascii():
        return "ltr" if any(map(str.isalpha, text)) else default
    classes = list(map(unicodedata.bidirectional, text))
    lead = classes.count("R") + classes.count("AL") - classes.count("L")
    return default if not lead else "rtl" if lead > 0 else "ltr"
