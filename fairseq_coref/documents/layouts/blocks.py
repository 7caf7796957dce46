"""A reader's findings: runs of prose, each as pieces that know their place in the source."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import regex

from fairseq_coref.documents.layouts.patterns import ADDRESS, PLACEHOLDER

MAX_NESTING = 200
_SPACE = r"(?:\s|&nbsp;|&\#160;)"
_SMALL_LETTER = regex.compile(r"\s*+\p{Ll}")
_BETWEEN_LINKS = regex.compile(r"[\s|/·•»›–—-]*")

_BETWEEN_LABELS = regex.compile(r"(?:[^\S\n]*+\n\s*+)?")
_NEW_LABEL = regex.compile(r"(?:\n\s*+|<[^<>]*+>){0,40}+\p{Lu}\p{L}")


class Kind(Enum):
    TEXT = auto()
    CODED = auto()  # an entity or an escape
    ATOM = auto()  # code or a placeholder: it stands for a word, and moves like one
    PICTURE = auto()  # an atom between words, and a point elsewhere
    OPEN = auto()
    CLOSE = auto()
    POINT = auto()  # markup that has no width, and keeps its order
    WRAP = auto()  # white space other than one space; a short translation may do without it
    CUT = auto()  # white space that is never lost, such as all that lies between two cues


@dataclass(slots=True, eq=False)
class Piece:
    kind: Kind
    start_char: int
    end_char: int
    text: str = ""  # what a coded piece means, or what to write for markup in place of its source
    partner: "Piece | None" = None


class Syntax(NamedTuple):
    """How text is written. `unsafe` finds what would become markup; it sees a character to each side."""

    tokens: regex.Pattern[str]
    unsafe: regex.Pattern[str]
    escape: Callable[[str], str]

    @classmethod
    def of(cls, coded: str = "(?!)", unsafe: str = "(?!)", escape: Callable[[str], str] = str) -> "Syntax":
        space = _SPACE if regex.match(coded, "&nbsp;") else r"\s"
        tokens = rf"(?P<WRAP>(?! (?!{space})){space}++)|(?P<CODED>{coded})|(?P<ATOM>{PLACEHOLDER}|{ADDRESS})"
        return cls(regex.compile(tokens), regex.compile(unsafe), escape)


class Block(NamedTuple):
    """A paragraph, a heading, a cell or a run of cues. No sentence runs from one block into the next."""

    pieces: list[Piece]
    syntax: Syntax


class Blocks:
    """Readers call these methods in the order of the source. `view` is the source with what they hide blanked out."""

    def __init__(self, view: str, syntax: Syntax) -> None:
        self.view, self.syntax = view, syntax
        self.done: list[Block] = []
        self.pieces: list[Piece] = []
        self._open: list[tuple[str, Piece]] = []
        self._closed: tuple[str, int] | None = None  # the name and the end of the last tag, if that closes
        self._last_opener: Piece | None = None  # of the element that closed last
        self._first_text: Piece | None = None  # of the block
        self._last_text: Piece | None = None

    def text(self, start: int, end: int) -> None:
        for token in self.syntax.tokens.finditer(self.view, start, end):
            self.add(Kind.TEXT, start, token.start())
            kind, text, start = Kind[token.lastgroup], token[0], token.end()
            meaning = "" if kind is not Kind.CODED else text[1] if text[0] == "\\" else html.unescape(text)
            is_odd = kind is Kind.CODED and (len(meaning) != 1 or meaning in "{}")  # such as an unknown entity
            self.add(Kind.ATOM if is_odd else kind, token.start(), token.end(), meaning)
        self.add(Kind.TEXT, start, end)

    def add(self, kind: Kind, start: int, end: int, text: str = "") -> None:
        last = self.pieces[-1] if self.pieces else None
        if last and kind is last.kind is Kind.ATOM and last.end_char == start and not last.partner:
            last.end_char = end
        elif start < end:
            self.pieces.append(piece := Piece(kind, start, end, text))
            if kind is Kind.TEXT:
                self._first_text, self._last_text = self._first_text or piece, piece

    def open(self, name: str, start: int, end: int, alone: Kind = Kind.POINT) -> None:
        """It is of the kind `alone` unless it is closed."""
        if self._closed and self._is_next_item(*self._closed, name, start, end):
            while self.pieces[-1].start_char >= self._closed[1]:
                self.pieces.pop()
            self.end()
        self._closed = None
        self.pieces.append(piece := Piece(alone, start, end))
        if len(self._open) < MAX_NESTING:
            piece.partner = piece  # nothing is joined to it
            self._open.append((name, piece))

    def close(self, name: str, start: int, end: int, text: str = "") -> None:
        self.pieces.append(piece := Piece(Kind.POINT, start, end, text))
        self._closed = name, end
        for depth in reversed(range(len(self._open))):
            if self._open[depth][0] == name:
                opener = self._last_opener = self._open[depth][1]
                opener.kind, opener.partner, piece.kind, piece.partner = Kind.OPEN, piece, Kind.CLOSE, opener
                del self._open[depth:]
                break

    def _is_next_item(self, closed: str, gap_start: int, name: str, start: int, end: int) -> bool:
        """A menu is no sentence, and nor are the labels in "<span>Name</span><span>Price</span>"."""
        opener, first, last = self._last_opener, self._first_text, self._last_text
        is_all = opener and first and opener.start_char < first.start_char  # the closed element holds the block's text
        if closed == name == "a":
            is_in_prose = (
                not is_all and self.view[gap_start:start] in ("/", "-") and _SMALL_LETTER.match(self.view, end)
            )
            return not is_in_prose and bool(_BETWEEN_LINKS.fullmatch(self.view, gap_start, start))
        if not (is_all and last) or self.view[last.end_char - 1] == " ":
            return False
        gap = _BETWEEN_LABELS.fullmatch(self.view, gap_start, start)
        return bool(gap and (not gap[0] or closed == name == "span") and _NEW_LABEL.match(self.view, end))

    def line_break(self, start: int, end: int) -> None:
        """One that the writer wanted. The sentence goes on only if a small letter follows."""
        if _SMALL_LETTER.match(self.view, end):
            self.add(Kind.CUT, start, end)
        else:
            self.end()

    def forget_tags(self) -> None:
        self._open, self._closed = [], None

    def end(self) -> None:
        if any(piece.kind in (Kind.TEXT, Kind.CODED) for piece in self.pieces):
            self.done.append(Block(self.pieces, self.syntax))
        self.pieces, self._first_text = [], None
        self.forget_tags()
