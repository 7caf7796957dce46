"""The rows of the CoNLL family, and which of their columns holds what."""

import re
from dataclasses import dataclass
from itertools import takewhile

from fairseq_coref.documents.builder import BLANKS
from fairseq_coref.documents.formats.conll.brackets import has_brackets

MAX_UNNUMBERED_COLUMNS = 4
_SPACES = re.compile(r"[ \t]+")
_SAMPLE_ROWS = 20
_SPAN_MARKS = re.compile(r"[*()]")  # every cell of CoNLL-2012's column of names has one
_TAG = re.compile(r"O|[BIES]-\w+|[-_]")


@dataclass(frozen=True)
class Layout:
    """Where a dialect keeps what. Columns count from 0."""

    word: int
    speaker: int | None = None
    named_columns: tuple[tuple[int, str], ...] = ()


_CONLL_2012 = Layout(3, 9, ((4, "XPOS"), (5, "parse"), (6, "LEMMA")))
_WITHOUT_SPEAKERS = Layout(3, None, _CONLL_2012.named_columns)
SEMEVAL_2010 = Layout(1, None, ((2, "LEMMA"), (4, "XPOS"), (6, "FEATS"), (8, "HEAD"), (10, "DEPREL")))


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


def is_comment(line: str) -> bool:
    """Where the word comes first, a row may start with `#` too. A numbered row behind it is commented out."""
    line = line.lstrip()
    if not line.startswith("#"):
        return False
    *cells, last = line[1:].split("\t")
    is_numbered = len(cells) > 1 and any(cell.strip().isdigit() for cell in cells[:2])
    is_row = 0 < len(cells) < MAX_UNNUMBERED_COLUMNS and " " not in cells[0] and not is_numbered
    return not (is_row and (last in BLANKS or has_brackets(last)))


def is_word_row(line: str) -> bool:
    """Whether the line has a word's columns, wherever it stands."""
    row = split_row(line)
    is_tabular = "\t" in line or any(cell.isdigit() for cell in row[:3])
    return len(row) > 1 and is_tabular and (row[-1] in BLANKS or has_brackets(row[-1]))


def speaker_of(row: list[str], line: str, column: int) -> str:
    """Where spaces part the columns, a name with a space takes up several."""
    if len(row) <= column + 1:
        return ""
    if len(row) <= column + 3 or line.count("\t") > 1 or _SPAN_MARKS.search(row[column + 1]):
        return row[column]
    rest = list(takewhile(lambda cell: not (_SPAN_MARKS.search(cell) or _TAG.fullmatch(cell)), row[column + 1 : -2]))
    if not _SPAN_MARKS.search(row[column + 1 + len(rest)]):  # no column of names shows where the speaker ends
        while rest and not (rest[-1][0].isupper() and not rest[-1].isupper()):
            rest.pop()
    return " ".join([row[column], *rest])


def find_layout(rows: list[list[str]], name: str | None) -> Layout:
    """The layout of most of the first rows, so that one faulty row cannot decide it."""
    rows = rows[:_SAMPLE_ROWS]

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
        return SEMEVAL_2010
    return Layout(1 if numbers(0) else 0)
