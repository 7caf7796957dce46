"""A block's sentences as a model should read them: unwrapped, without tags, and with a stand-in for each atom."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import regex

from fairseq_coref.documents.layouts.blocks import Block, Kind, Piece, Syntax
from fairseq_coref.documents.text import segment
from fairseq_coref.languages import language
from fairseq_coref.languages.word_lists import is_word

_INNER_STOP = regex.compile(r"[\p{Sentence_Terminal}…།;\u037e]\W*+\w")
_BROKEN_START = regex.compile(r"(?r)(\p{L}+)[-‐\xad]\Z")
_INDENT = regex.compile(r"(?r)\n[^\S\n]*")
_BROKEN_END = regex.compile(r"[^\S\r\n]*+[\r\n]\s*+(\p{L}+)")
_AFTER_HANGING_HYPHEN = {"and", "or", "to", "und", "oder", "bis", "et", "ou", "en", "of"}  # as in pre- and post-war
_WRITTEN = (Kind.ATOM, Kind.CODED)
_MARKUP = (Kind.OPEN, Kind.CLOSE, Kind.POINT, Kind.WRAP, Kind.CUT)


class Mark(NamedTuple):
    at: int  # the characters of the sentence that come before it
    piece: Piece


@dataclass(frozen=True, slots=True)
class Sentence:
    """`start_char` and `end_char` are offsets into the source. Markup around the whole sentence lies outside them."""

    text: str
    start_char: int
    end_char: int
    marks: list[Mark]
    spellings: dict[str, str]  # the source of each stand-in, and of each character that is only written in code
    syntax: Syntax
    starts_line: bool
    is_in_capitals: bool  # in the source; `text` has the usual case, since models cannot read the other


class SentenceReader:
    """For one source. An atom has the same stand-in wherever it recurs."""

    def __init__(self, source: str, view: str, language: str, may_respell: bool, splits: bool) -> None:
        self._source, self._view, self._language = source, view, language
        self._may_respell, self._splits = may_respell, splits
        self._stand_ins: dict[str, str] = {}
        self._compounds: set[str] | None = None

    def __call__(self, block: Block) -> Iterator[Sentence]:
        parts = list(self._parts(block.pieces))
        starts, length = [], 0
        for _, text in parts:
            starts.append(length)
            length += len(text)
        whole = "".join(text for _, text in parts)
        for start, end in self._spans(whole):
            first, last = bisect_right(starts, start) - 1, bisect_left(starts, end) - 1
            inside = {piece for piece, _ in parts[first : last + 1]}
            if starts[first] == start:
                first = _with_partners(parts, first, -1, inside)
            if starts[last] + len(parts[last][1]) == end:
                last = _with_partners(parts, last, 1, inside)
            text, own = whole[start:end], range(first, last + 1)
            marks = [Mark(starts[each] - start, parts[each][0]) for each in own if parts[each][0].kind in _MARKUP]
            written = [(piece, part) for piece, part in parts[first : last + 1] if piece.kind in _WRITTEN]
            counts = Counter(part for _, part in written)
            spellings = {
                part: self._source[piece.start_char : piece.end_char]
                for piece, part in written
                if piece.kind is Kind.ATOM or counts[part] == text.count(part)
            }
            head, tail = parts[first][0], parts[last][0]
            start_char = head.start_char + (start - starts[first] if head.kind is Kind.TEXT else 0)
            end_char = tail.start_char + end - starts[last] if tail.kind is Kind.TEXT else tail.end_char
            starts_line = not start or bool(_INDENT.match(self._view, 0, start_char))
            usual = language(self._language).in_usual_case(text) if self._may_respell and text.isupper() else text
            yield Sentence(usual, start_char, end_char, marks, spellings, block.syntax, starts_line, usual != text)

    def _parts(self, pieces: list[Piece]) -> Iterator[tuple[Piece, str]]:
        """Each piece with what the model reads for it."""
        view, last, joined = self._view, " ", None
        worded = [
            each.start_char
            for each in pieces
            if each.kind is Kind.TEXT and view[each.start_char : each.end_char].strip()
        ]
        for piece, following in zip(pieces, [*pieces[1:], None], strict=True):
            if piece.kind is Kind.PICTURE:
                is_word = worded and worded[0] < piece.start_char < worded[-1]
                piece.kind = Kind.ATOM if is_word else Kind.POINT
            text = ""
            if piece.kind is Kind.TEXT:
                if last == " " and view[piece.start_char] == " ":
                    piece = replace(piece, start_char=piece.start_char + 1)
                text = view[piece.start_char : piece.end_char]
                if following and following.kind is Kind.WRAP and (rejoined := self._rejoined(text, following)):
                    text, joined = rejoined, following
            elif piece.kind is Kind.CODED:
                text = piece.text
            elif piece.kind is Kind.ATOM:
                source = self._source[piece.start_char : piece.end_char]
                text = self._stand_ins.setdefault(source, f"{{X{len(self._stand_ins) + 1}}}")
            elif piece.kind in (Kind.WRAP, Kind.CUT) and last != " " and piece is not joined:
                text = " "
            last = text[-1:] or last
            yield piece, text

    def _rejoined(self, text: str, wrap: Piece) -> str | None:
        """If a word goes on after `wrap`, the text before it, with its hyphen only if the word has one of its own."""
        before, after = _BROKEN_START.match(text), _BROKEN_END.match(self._view, wrap.start_char)
        if not (self._may_respell and before and after) or after[1] in _AFTER_HANGING_HYPHEN:
            return None
        head, tail = before[1].lower(), after[1].lower()
        if self._compounds is None:
            self._compounds = set(regex.findall(r"\b\p{L}++-\p{L}++", self._view.lower(), overlapped=True))
        if text[-1] == "\xad":
            return text[:-1]
        compound = f"{head}-{tail}"
        if (
            compound in self._compounds
            or is_word(compound, self._language)
            or (after[1][0].isupper() and not before[1].isupper())
        ):
            return text
        is_whole = is_word(head + tail, self._language)
        return text[:-1] if is_whole or not all(is_word(half, self._language) for half in (head, tail)) else text

    def _spans(self, text: str) -> list[tuple[int, int]]:
        if not (self._splits and _INNER_STOP.search(text)):
            return [(len(text) - len(text.lstrip()), len(text.rstrip()))] if text.strip() else []
        words, firsts = segment(text, self._language)
        stops = [*firsts[1:], len(words)]
        return [(words[first][0], words[stop - 1][1]) for first, stop in zip(firsts, stops, strict=True)]


def _with_partners(parts: list[tuple[Piece, str]], edge: int, step: int, inside: set[Piece]) -> int:
    """Move a sentence's edge past the tags whose partners lie inside it, so that both can move."""
    index = edge + step
    while 0 <= index < len(parts) and not parts[index][1]:
        if parts[index][0].partner in inside:
            edge = index
        index += step
    return edge
