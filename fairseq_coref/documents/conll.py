"""Reads the CoNLL family: a word a line, with numbered brackets in the last column."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from fairseq_coref.documents.builder import BLANKS, InputFile, collect_entities, shorten
from fairseq_coref.documents.conll_brackets import has_brackets, pair_brackets, parse_brackets
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.names import name_from_header
from fairseq_coref.documents.original import Original
from fairseq_coref.documents.trees import sentence_parents

log = logging.getLogger(__name__)

BEGIN = re.compile(r"\s*#\s*begin document(.*)")
END = re.compile(r"\s*#\s*end document")
_SPACES = re.compile(r"[ \t]+")
_SAMPLE_ROWS = 20
_MAX_UNNUMBERED_COLUMNS = 4
_NO_VALUE = BLANKS | {"*"}


@dataclass(frozen=True)
class Layout:
    """Where a dialect keeps what. Columns count from 0."""

    word: int
    speaker: int | None = None
    named_columns: tuple[tuple[int, str], ...] = ()


_CONLL_2012 = Layout(3, 9, ((4, "XPOS"), (5, "parse"), (6, "LEMMA")))
_WITHOUT_SPEAKERS = Layout(3, None, _CONLL_2012.named_columns)
_SEMEVAL_2010 = Layout(1, None, ((2, "LEMMA"), (4, "XPOS"), (6, "FEATS"), (8, "HEAD"), (10, "DEPREL")))


class ConllOriginal(Original):
    def __init__(self, document: Document, lines: list[str], word_lines: list[int], layout: Layout) -> None:
        super().__init__(document)
        self.lines = lines  # with the header, the footer and the comments around them
        self.word_lines = word_lines  # each word's index in `lines`
        self.layout = layout

    def columns(self) -> dict[str, list[str]]:
        names = dict(self.layout.named_columns)
        columns: dict[str, list[str]] = defaultdict(lambda: ["_"] * len(self.word_lines))
        for word, line in enumerate(self.word_lines):
            for index, value in enumerate(split_row(self.lines[line])[:-1]):
                if index > self.layout.word and index != self.layout.speaker and value not in _NO_VALUE:
                    columns[names.get(index, str(index + 1))][word] = value
        return dict(columns)

    def extras(self) -> Counter[str]:
        comments = [line for line in self.lines if _is_comment(line) and not BEGIN.match(line) and not END.match(line)]
        return Counter({"comments": len(comments)})


def read_conll(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    for first_line, block in _blocks(lines, file):
        yield _parse(block, first_line, file)


def split_row(line: str) -> list[str]:
    """A row's columns, without empty ones at the end. Tabs allow spaces in a word, and an empty word."""
    line = line.strip(" \t")
    if line.count("\t") < 2:
        row = _SPACES.split(line)
        if "\t" not in line or any(map(str.isdigit, row[:3])):  # or else the one tab follows a word with spaces
            return row
    row = [cell.strip(" ") for cell in line.split("\t")] if " " in line else line.split("\t")
    is_aligned_by_tabs = len(row) > 3 and not (row[1] and row[2])
    return list(filter(None, row)) if is_aligned_by_tabs else row


def _is_comment(line: str) -> bool:
    """Where the word comes first, a row may start with `#` too. A numbered row behind it is commented out."""
    line = line.lstrip()
    if not line.startswith("#"):
        return False
    *cells, last = line[1:].split("\t")
    is_numbered = len(cells) > 1 and any(cell.strip().isdigit() for cell in cells[:2])
    is_row = 0 < len(cells) < _MAX_UNNUMBERED_COLUMNS and " " not in cells[0] and not is_numbered
    return not (is_row and (last in BLANKS or has_brackets(last)))


def _blocks(lines: Iterable[str], file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Each document's lines, up to the next header, and the number of the first."""
    block: list[str] = []
    first_line, begun_at, has_rows, has_ended = 1, 0, False, False
    for number, line in enumerate(lines, 1):
        if END.match(line):
            if not begun_at or has_ended:
                raise file.error(number, "'#end document' has no '#begin document'")
            has_ended = True
            if (joint := line.find("#", line.index("#") + 1)) > 0 and BEGIN.match(line, joint):
                block.append(line[:joint].rstrip("\ufeff"))  # `cat` of files that lack their last newline
                line = line[joint:]
        if BEGIN.match(line):
            if has_ended:
                yield first_line, block
                block, first_line = [], number
            elif begun_at:
                raise file.error(number, f"the document that begins at line {begun_at} has no '#end document'")
            elif has_rows:
                raise file.error(number, "words stand before the first '#begin document'")
            begun_at, has_ended = number, False
        elif (has_ended or not has_rows) and line.strip() and not END.match(line) and not _is_comment(line):
            if has_ended:
                raise file.error(number, f"{shorten(line)} stands outside any document")
            has_rows = True
        block.append(line)
        file.check_length(block, number)
    if begun_at and not has_ended:
        raise file.error(begun_at, "the document has no '#end document'; is the file cut short?")
    if begun_at or has_rows:
        yield first_line, block


def _parse(lines: list[str], first_line: int, file: InputFile) -> Document:
    name, header_line = None, first_line
    rows: list[list[str]] = []
    word_lines: list[int] = []
    sentence_starts: list[int] = []
    starts_sentence = True
    for index, line in enumerate(lines):
        if not line.strip():
            starts_sentence = True
        elif "#" in line and (header := BEGIN.match(line)):
            name, header_line = name_from_header(header[1]), first_line + index
        elif "#" not in line or not (END.match(line) or _is_comment(line)):
            if starts_sentence:
                sentence_starts.append(len(rows))
            starts_sentence = False
            rows.append(split_row(line))
            word_lines.append(index)
    layout = _find_layout(rows[:_SAMPLE_ROWS], name)
    line_numbers = [first_line + index for index in word_lines]
    for row, index in zip(rows, word_lines, strict=True):
        _check_row(row, lines[index], layout, file, first_line + index)
    for start, stop in pairwise([*sentence_starts, len(rows)]):
        _check_one_coreference_column(rows[start:stop], line_numbers[start:stop], layout, file)
    if layout.word > 1 and not any(map(BEGIN.match, lines)):
        _warn_of_other_names(rows, line_numbers, file)
    speaker = layout.speaker
    earlier_faults = len(file.skipped_lines)
    document = file.document(
        header_line,
        name,
        words=[row[layout.word] for row in rows],
        speakers=None if speaker is None else [row[speaker] if len(row) > speaker + 1 else "" for row in rows],
        sentence_starts=sentence_starts,
        entities=collect_entities(pair_brackets([row[-1] for row in rows], line_numbers, file)),
    )
    if layout is _SEMEVAL_2010:
        heads = [row[8] if len(row) > 9 else "_" for row in rows]
        document.parents = sentence_parents(document, heads)
    document.original = ConllOriginal(document, lines, word_lines, layout)
    document.original.has_faulty_brackets = len(file.skipped_lines) > earlier_faults
    return document


def _find_layout(rows: list[list[str]], name: str | None) -> Layout:
    """Go by most of the first rows, so that a faulty one is blamed and not copied."""

    def numbers(column: int) -> bool:
        cells = (row[column] for row in rows if len(row) > column + 1)
        if column == 2:  # some corpora number words as in `s3_14`
            cells = (cell[-1:] for cell in cells)
        return 2 * sum(map(str.isdigit, cells)) > len(rows)

    width = sorted(map(len, rows))[len(rows) // 2] if rows else 0
    firsts = {row[0] for row in rows}
    starts_with_name = not numbers(0) or firsts == {name} or (len(firsts) == 1 < len(rows) and numbers(1))
    if starts_with_name and numbers(2):
        return _CONLL_2012 if width >= 12 else _WITHOUT_SPEAKERS
    if starts_with_name and numbers(1) and width >= 4:
        return Layout(2)
    if numbers(0) and width >= 17:
        return _SEMEVAL_2010
    return Layout(1 if numbers(0) else 0)


def _check_row(row: list[str], line: str, layout: Layout, file: InputFile, number: int) -> None:
    """Also fills in the empty column of a short row: the last, or the word's."""
    if len(row) == layout.word + 1 and line.rstrip(" ").endswith("\t"):
        row.append("")
    elif len(row) == 2 and layout.word == 1 and row[0].isdigit() and parse_brackets(row[1]) is not None:
        row.insert(1, "")
    elif len(row) < layout.word + 2:
        raise file.error(number, f"expected at least {layout.word + 2} columns, found {len(row)}: {shorten(line)}")
    if layout.word and not row[layout.word - 1][-1:].isdigit():
        cause = f"expected the word's number in column {layout.word}, found {shorten(row[layout.word - 1])}"
        raise file.error(number, cause)
    if not layout.word and len(row) > _MAX_UNNUMBERED_COLUMNS:
        raise file.error(number, "cannot tell which column holds the words: none before it numbers them")


def _check_one_coreference_column(rows: list[list[str]], numbers: list[int], layout: Layout, file: InputFile) -> None:
    """A space between brackets makes a column too many in its sentence, and would hide all but the last."""
    width = max(layout.word + 2, min(map(len, rows)))
    for row, number in zip(rows, numbers, strict=True):
        if len(row) > width and has_brackets(row[-2]) and has_brackets(row[-1]):
            raise file.error(number, f"brackets stand in two columns, {shorten(row[-2:])}; join them with '|'")


def _warn_of_other_names(rows: list[list[str]], numbers: list[int], file: InputFile) -> None:
    if number := next((number for row, number in zip(rows, numbers, strict=True) if row[0] != rows[0][0]), None):
        cause = "the first column changes, but without '#begin document' lines the file is read as one document"
        log.warning("%s:%d: %s", file.path, number, cause)
