"""Reads the CoNLL family: a word a line, with numbered brackets in the last column."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from fairseq_coref.documents.builder import BLANKS, InputFile, collect_entities, sentence_parents, shorten
from fairseq_coref.documents.document import Document, Original
from fairseq_coref.documents.formats.conll.blocks import BEGIN, END, Block, read_blocks
from fairseq_coref.documents.formats.conll.brackets import has_brackets, pair_brackets, parse_brackets
from fairseq_coref.documents.formats.conll.rows import (
    MAX_UNNUMBERED_COLUMNS,
    SEMEVAL_2010,
    Layout,
    find_layout,
    is_comment,
    speaker_of,
    split_row,
)
from fairseq_coref.documents.names import name_from_header

_NO_VALUE = BLANKS | {"*"}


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
        comments = [line for line in self.lines if is_comment(line) and not BEGIN.match(line) and not END.match(line)]
        return Counter({"comments": len(comments)})


def read_conll(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    for block in read_blocks(lines, file):
        yield _parse(block, file)


def _parse(block: Block, file: InputFile) -> Document:
    lines, first_line = block.lines, block.first_line
    headers = ((index, header[1]) for index, line in enumerate(lines) if (header := BEGIN.match(line)))
    header_index, header_text = next(headers, (-1, block.header))
    name, header_line = name_from_header(header_text), first_line + max(0, header_index)
    rows: list[list[str]] = []
    word_lines: list[int] = []
    sentence_starts: list[int] = []
    starts_sentence = True
    for index, line in enumerate(lines[header_index + 1 :], header_index + 1):
        if not line.strip():
            starts_sentence = True
        elif "#" in line and END.match(line):
            break
        elif "#" not in line or not is_comment(line):
            if starts_sentence:
                sentence_starts.append(len(rows))
            starts_sentence = False
            rows.append(split_row(line))
            word_lines.append(index)
    layout = find_layout(rows, name)
    line_numbers = [first_line + index for index in word_lines]
    for row, index in zip(rows, word_lines, strict=True):
        _check_row(row, lines[index], layout, file, first_line + index)
    for start, stop in pairwise([*sentence_starts, len(rows)]):
        _check_one_coreference_column(rows[start:stop], line_numbers[start:stop], layout, file)
    speakers = None
    if layout.speaker is not None:
        speakers = [speaker_of(row, lines[index], layout.speaker) for row, index in zip(rows, word_lines, strict=True)]
    earlier_faults = len(file.skipped_lines)
    document = file.document(
        header_line,
        name,
        words=[row[layout.word] for row in rows],
        speakers=speakers,
        sentence_starts=sentence_starts,
        entities=collect_entities(pair_brackets([row[-1] for row in rows], line_numbers, file)),
    )
    if layout is SEMEVAL_2010:
        heads = [row[8] if len(row) > 9 else "_" for row in rows]
        document.parents = sentence_parents(document, heads)
    document.original = ConllOriginal(document, lines, word_lines, layout)
    document.original.has_faulty_brackets = len(file.skipped_lines) > earlier_faults
    return document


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
    if not layout.word and len(row) > MAX_UNNUMBERED_COLUMNS:
        raise file.error(number, "cannot tell which column holds the words: none before it numbers them")


def _check_one_coreference_column(rows: list[list[str]], numbers: list[int], layout: Layout, file: InputFile) -> None:
    """A space between brackets makes a column too many in its sentence, and would hide all but the last."""
    width = max(layout.word + 2, min(map(len, rows)))
    for row, number in zip(rows, numbers, strict=True):
        if len(row) > width and has_brackets(row[-2]) and has_brackets(row[-1]):
            raise file.error(number, f"brackets stand in two columns, {shorten(row[-2:])}; join them with '|'")
