"""A source as its reader sees it: no markup, and one character for each piece of code and each address."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

from fairseq_coref.documents.builder import check_layout
from fairseq_coref.documents.layouts import read_layout
from fairseq_coref.documents.layouts.blocks import Block, Kind, Piece, Syntax
from fairseq_coref.documents.layouts.html import HTML_SYNTAX
from fairseq_coref.documents.text import CharSpan, align_words, segment
from fairseq_coref.languages import LANGUAGES

ATOM = "\ufffc"
_TAG = re.compile(r"</?\w+(?:\s[^<>]*)?>")
_SHORT_CODE = re.compile(r"`[^`|\s]{1,40}`|<code(?: class=\"[\w -]{0,80}\")?>[^<>|\s]{1,40}</code>")
STAND_IN = re.compile(rf"X{ATOM}(\d+){ATOM}")
_TELLING_TAG = re.compile(r"(?i)<(sup|sub|del|s)\b|~")  # without it, its text would mean something else
_SMALL_DIGITS = {
    name: str.maketrans("0123456789", digits) for name, digits in {"sup": "⁰¹²³⁴⁵⁶⁷⁸⁹", "sub": "₀₁₂₃₄₅₆₇₈₉"}.items()
}
_ATOM_CHARS = 40  # of code or an address, that a word or a name shows


class _Part(NamedTuple):
    text: str
    start_char: int  # in the source
    end_char: int
    is_literal: bool  # it has a character for each of the source
    syntax: Syntax | None  # None if it must not change
    needs_markup: bool = False  # it is raised, lowered or struck out


class Prose:
    """Offsets named `place` count in `text`, and those named `char` in `source`."""

    def __init__(self, source: str, layout: str | None) -> None:
        check_layout(layout)
        self.source, self.block_places = source, list[int]()
        self._parts: list[_Part] = []
        self._places = [0]  # of each part, and of the end
        for block in read_layout(source, layout or "text").blocks:
            self.block_places.append(self._places[-1])
            for part in _parts(block, source):
                self._parts.append(part)
                self._places.append(self._places[-1] + len(part.text))
        self._chars = [part.start_char for part in self._parts]
        self.text = "".join(part.text for part in self._parts)

    @cached_property
    def readable(self) -> str:
        """`text` as a model reads it: each piece of code and each address is one word."""
        return self._spelled(0, len(self.text), _as_word)

    def cut(self, language: str | None, cut_chars: Collection[int] = ()) -> tuple[list[str], list[int], list[CharSpan]]:
        """The words, each sentence's first word, and the words' spans in the source. None runs over a cut."""
        text, cuts = self.text.replace(ATOM, "X"), {self.places(char, char)[0] for char in cut_chars}
        spans, starts = segment(text, language, cuts, has_own_lines=False)
        return [self._spelled(*span, _as_word) for span in spans], starts, [self.chars(*span) for span in spans]

    def align(self, words: list[str]) -> list[CharSpan] | None:
        """Each word's span in the source, or None unless the words spell out the prose."""
        if not all(words) or (spans := align_words(self.readable, words)) is None:
            return None
        chars = enumerate(self.text)
        ends = list(accumulate(len(self._spelled(at, at + 1, _as_word)) if char == ATOM else 1 for at, char in chars))
        places = [(bisect_right(ends, start), bisect_left(ends, end) + 1) for start, end in spans]
        is_apart = all(one[1] <= other[0] for one, other in pairwise(places))
        return [self.chars(*span) for span in places] if is_apart else None

    def quoted(self, start_char: int, end_char: int) -> str:
        """The prose within a stretch of the source, with code and addresses in backticks."""
        return self._spelled(*self.places(start_char, end_char), "`{}`".format)

    def word_at(self, start: int, end: int) -> str:
        """For a short piece of code, a stand-in that looks like a name. `written` turns that into the code again."""
        word = self.text[start:end]
        is_code = word == ATOM and _SHORT_CODE.fullmatch(self.source, *self.chars(start, end))
        return f"X{ATOM}{start}{ATOM}" if is_code else word

    def _spelled(self, start: int, end: int, shown: Callable[[str], str]) -> str:
        def spelled(atom: re.Match[str]) -> str:
            code = self.source[slice(*self.chars(start + atom.start(), start + atom.end()))]
            code = code.strip("`") if code.startswith("`") else html.unescape(_TAG.sub("", code))
            return shown(" ".join(code.split())[:_ATOM_CHARS])

        text = self.text[start:end]
        return re.sub(ATOM, spelled, text) if ATOM in text else text

    def places(self, start_char: int, end_char: int) -> CharSpan:
        """The prose within a stretch of the source. It is empty for markup."""
        start = self._place(start_char, bisect_right(self._chars, start_char) - 1)
        return start, max(start, self._place(end_char, bisect_left(self._chars, end_char) - 1))

    def chars(self, start: int, end: int) -> CharSpan:
        first, last = bisect_right(self._places, start) - 1, bisect_left(self._places, end) - 1
        head, tail = self._parts[first], self._parts[last]
        return (
            head.start_char + (start - self._places[first] if head.is_literal else 0),
            tail.start_char + end - self._places[last] if tail.is_literal else tail.end_char,
        )

    def written(self, new: str, start: int, end: int) -> str | None:
        """`new` as the source must spell it in the place of a word. None if the word is code, or has markup in it."""
        parts, (start_char, end_char) = self._parts_of(start, end), self.chars(start, end)
        if not (syntax := parts[0].syntax) or not _are_unbroken(parts) or not all(part.syntax for part in parts):
            return None
        padded = f"{self.source[start_char - 1 : start_char] or chr(10)}{new}{self.source[end_char : end_char + 1]}"
        unsafe = {found.start() for found in syntax.unsafe.finditer(padded, 1)}
        escaped = "".join(syntax.escape(char) if place in unsafe else char for place, char in enumerate(new, 1))
        written = STAND_IN.sub(lambda code: self.source[slice(*self.chars(int(code[1]), int(code[1]) + 1))], escaped)
        return None if syntax is HTML_SYNTAX and written.count("`") > escaped.count("`") else written

    def is_plain(self, start: int, end: int) -> bool:
        """Whether a word means the same without its markup."""
        parts = self._parts_of(start, end)
        return _are_unbroken(parts) and not any(part.needs_markup for part in parts)

    def _parts_of(self, start: int, end: int) -> list[_Part]:
        return self._parts[bisect_right(self._places, start) - 1 : bisect_left(self._places, end)]

    def _place(self, char: int, number: int) -> int:
        if number < 0:
            return 0
        part, place = self._parts[number], self._places[number]
        if part.is_literal:
            return place + min(char - part.start_char, len(part.text))
        return (
            place
            if char == part.start_char < part.end_char
            else place + len(part.text) * (part.end_char > part.start_char)
        )


def _as_word(code: str) -> str:
    """Code such as `it` keeps its backticks, or it would be read as a pronoun."""
    is_unlike_a_name = not any(map(str.isalnum, code)) or any(each.is_pro_form(code) for each in LANGUAGES.values())
    return (f"`{code}`" if is_unlike_a_name else code).replace(" ", "_")


def _are_unbroken(parts: list[_Part]) -> bool:
    return all(one.end_char == other.start_char for one, other in pairwise(parts))


def _parts(block: Block, source: str) -> Iterator[_Part]:
    labels = 0  # the open links whose text is their address too, as in Markdown's [text]
    telling: dict[Piece | None, str] = {}  # the names of those open tags, by the piece that closes each
    for piece in block.pieces:
        start, end, syntax = piece.start_char, piece.end_char, None if labels else block.syntax
        telling.pop(piece, None)
        if piece.kind is Kind.OPEN and (tag := _TELLING_TAG.match(source, start)):
            telling[piece.partner] = (tag[1] or "del").lower()
        elif piece.kind is Kind.TEXT:
            text = source[start:end].replace(ATOM, "\ufffd")
            for name in telling.values() if text.isdigit() else ():  # so that "Ortiz¹" is a name and its footnote
                text = text.translate(_SMALL_DIGITS.get(name, {}))
            yield _Part(text, start, end, True, syntax, bool(telling))
        elif piece.kind is Kind.CODED:
            yield _Part(piece.text, start, end, False, syntax, bool(telling))
        elif piece.kind is Kind.ATOM:
            yield _Part(ATOM, start, end, False, None)
        elif piece.kind in (Kind.WRAP, Kind.CUT):
            yield _Part("\n" if "\n" in source[start:end] else " ", start, end, False, None)
        elif piece.kind is Kind.OPEN and piece.partner and piece.partner.text:
            labels += 1
        elif piece.kind is Kind.CLOSE and piece.text:
            labels -= 1
    yield _Part("\n\n", end, end, False, None)
