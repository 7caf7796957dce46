"""The header and the rows of a WebAnno TSV file, and the text that they spell."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.formats.standoff.offsets import utf16_ruler
from fairseq_coref.documents.formats.standoff.words import Words
from fairseq_coref.documents.formats.webanno.escapes import unescape
from fairseq_coref.documents.lines import MAX_LINE_CHARS
from fairseq_coref.documents.text import CharSpan

FORMAT_LINE = "#FORMAT=WebAnno TSV"
TEXT_LINE = "#Text="

_LAYER = re.compile(r"#T_(SP|CH|RL)=([^|]+)(.*)")
_ROW = re.compile(r"(\d+-\d+(\.\d+)?)\t(\d{1,9})-(\d{1,9})\t([^\t]*)(?:\t(.*))?", re.DOTALL)


class Layer(NamedTuple):
    kind: str  # "SP" for spans, "CH" for chains, "RL" for relations
    name: str
    columns: dict[int, str]  # each one's feature, by its place among a row's cells

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


class Unit(NamedTuple):
    """A token, or a part of one."""

    line: int
    id: str
    char_span: CharSpan
    cells: list[str]


@dataclass
class Table:
    line: int  # its first
    lines: list[str] = field(default_factory=list)
    layers: list[Layer] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    tokens: Words = field(default_factory=lambda: Words([], []))
    text: str = ""


def read_tables(lines: Iterable[str], file: InputFile) -> Iterator[Table]:
    """A file has one, unless several were joined."""
    table = None
    for number, line in enumerate(lines, 1):
        if line.startswith(FORMAT_LINE):
            if table:
                yield _parsed(table, file)
            if not (version := line.removeprefix(FORMAT_LINE).strip()).startswith("3"):
                raise file.error(number, f"is version {shorten(version)} of WebAnno TSV; export version 3")
            table = Table(number)
        if table:
            table.lines.append(line)
            file.check_length(table.lines, number)
        elif line.strip():
            raise file.error(number, f"expected '{FORMAT_LINE} 3.3', found {shorten(line)}")
    if table:
        yield _parsed(table, file)


def _parsed(table: Table, file: InputFile) -> Table:
    body = _Body(table, file)
    for number, line in enumerate(table.lines, table.line):
        if line.startswith(TEXT_LINE):
            body.add_text(unescape(line.removeprefix(TEXT_LINE)))
        elif found := _LAYER.match(line):
            if table.units:
                raise file.error(number, "declares a layer after the first sentence")
            features = [each for each in found[3].strip().split("|") if each] or [""]
            table.layers.append(Layer(found[1], found[2].strip(), dict(enumerate(features, body.cell_count))))
            body.cell_count += len(features)
        elif found := _ROW.fullmatch(line):
            body.add_row(found, number)
        elif line.strip() and not line.startswith("#"):
            expected = "a token's number, offsets and text, such as '1-1<tab>0-4<tab>Nora'"
            raise file.error(number, f"expected {expected}; found {shorten(line)}")
    if body.text_lines:
        raise file.error(table.line + len(table.lines) - 1, "the last sentence has no tokens; is the file cut short?")
    table.text = "".join(body.parts)
    return table


class _Body:
    """Puts the sentences together. The file has nothing of what lies between them, so that is line breaks."""

    def __init__(self, table: Table, file: InputFile) -> None:
        self.table, self.file = table, file
        self.cell_count = 0
        self.text_lines: list[str] = []  # of the sentence whose first row is to come
        self.parts: list[str] = []
        self._sentence, self._ruler = "", utf16_ruler("")
        self._first_char = self._position = 0  # of the sentence in the text, and of the next token in the sentence

    def add_text(self, line: str) -> None:
        self.text_lines.append(line)

    def add_row(self, row: re.Match[str], line: int) -> None:
        id, is_part, begin, end = row[1], bool(row[2]), int(row[3]), int(row[4])
        cells = (row[6] or "").rstrip("\t ").split("\t") if self.cell_count else []
        if len(cells) != self.cell_count or not all(cells):
            found = len(list(filter(None, cells)))
            raise self.file.error(line, f"has {found} columns of annotation, but the header declares {self.cell_count}")
        if self.text_lines and not is_part:
            self._start_sentence(begin, line)
        elif self.text_lines or not self.parts:
            raise self.file.error(line, f"expected '{TEXT_LINE}' and then the sentence's first token, found {id}")
        start, stop = self._ruler.char(begin), self._ruler.char(end)
        if not is_part:
            start, stop = self._find_token(row[5], start, stop, line)
            self.table.tokens.char_spans.append((self._first_char + start, self._first_char + stop))
        elif not self.table.tokens.char_spans[-1][0] - self._first_char <= start <= stop <= self._position:
            raise self.file.error(line, f"{id} does not lie within its token")
        self.table.units.append(Unit(line, id, (self._first_char + start, self._first_char + stop), cells))

    def _start_sentence(self, begin: int, line: int) -> None:
        gap = begin - self._ruler.units(len(self._sentence))
        gap = gap if gap >= 0 else 1  # some converters count each sentence from 0
        self._first_char += len(self._sentence) + gap
        if self._first_char > MAX_LINE_CHARS:
            raise self.file.error(line, f"the text is longer than {MAX_LINE_CHARS:,} characters")
        self._sentence, self._position = "\n".join(self.text_lines), 0
        self._ruler = utf16_ruler(self._sentence, begin)
        self.parts += ["\n" * gap, self._sentence]
        self.text_lines = []
        self.table.tokens.sentence_starts.append(len(self.table.tokens.char_spans))

    def _find_token(self, cell: str, start: int, stop: int, line: int) -> CharSpan:
        """Where its offsets say, or else at the next place that has it. Only some writers escape a token."""
        spellings = (cell, unescape(cell))
        if start < self._position or self._sentence[start:stop] not in spellings or not 0 < stop - start <= len(cell):
            places = ((self._sentence.find(each, self._position), len(each)) for each in filter(None, spellings))
            start, length = min((place for place in places if place[0] >= 0), default=(-1, 0))
            if start < 0:
                raise self.file.error(line, f"the token {shorten(cell)} is not in its sentence's '{TEXT_LINE}' lines")
            stop = start + length
        self._position = min(stop, len(self._sentence))
        return start, self._position
