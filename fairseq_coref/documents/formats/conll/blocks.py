"""Cuts a file of the CoNLL family into its documents."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.formats.conll.rows import find_layout, is_comment, is_word_row, split_row

log = logging.getLogger(__name__)

BEGIN = re.compile(r"\s*#\s*begin document(.*)")
END = re.compile(r"\s*#\s*end document")


class Block(NamedTuple):
    lines: list[str]  # a document's, and those that follow it up to the next one
    first_line: int
    header: str = ""  # what its first columns say in place of a header


def read_blocks(lines: Iterable[str], file: InputFile) -> Iterator[Block]:
    """As in the reference scorer, remarks may stand between documents. Words may not, since they would be lost."""
    block: list[str] = []
    strays: list[tuple[int, str]] = []
    first_line, begun_at, has_ended = 1, 0, False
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
                strays += _strays_after_end(block, first_line, file)
                yield Block(block, first_line)
                block, first_line = [], number
            elif begun_at:
                raise file.error(number, f"the document that begins at line {begun_at} has no '#end document'")
            else:
                strays += _strays(block, first_line, file)
            begun_at, has_ended = number, False
        block.append(line)
        file.check_length(block, number)
    if not begun_at:
        yield from _cut_at_names(block, file)
        return
    if not has_ended:
        raise file.error(begun_at, "the document has no '#end document'; is the file cut short?")
    strays += _strays_after_end(block, first_line, file)
    yield Block(block, first_line)
    if strays:
        (number, line), others = strays[0], f", and {len(strays) - 1:,} more such lines" * (len(strays) > 1)
        log.warning("%s:%d: passing over %s, which stands outside any document%s", file.path, number, line, others)


def _strays_after_end(lines: list[str], first_line: int, file: InputFile) -> list[tuple[int, str]]:
    start = next(index for index in reversed(range(len(lines))) if END.match(lines[index])) + 1
    return _strays(lines[start:], first_line + start, file)


def _strays(lines: list[str], first_line: int, file: InputFile) -> list[tuple[int, str]]:
    found = [(number, line) for number, line in enumerate(lines, first_line) if line.strip() and not is_comment(line)]
    for number, line in found:
        if is_word_row(line):
            raise file.error(number, f"the word in {shorten(line)} stands outside any document")
    return [(number, shorten(line)) for number, line in found]


def _cut_at_names(lines: list[str], file: InputFile) -> Iterator[Block]:
    """Without headers, a document ends where the columns before the word's number change."""
    rows = {index: split_row(line) for index, line in enumerate(lines) if line.strip() and not is_comment(line)}
    if not rows:
        return
    name_columns = max(0, find_layout(list(rows.values()), None).word - 1)
    sentences = [index for index in rows if index - 1 not in rows]
    names = {next(group): name for name, group in groupby(sentences, lambda index: rows[index][:name_columns])}
    if len(names) == 1:
        yield Block(lines, 1)
        return
    starts = list(names)
    if name_columns == 1 and len(names) == len(sentences):
        cause = "the first column changes with every sentence; mark the documents with '#begin document' lines"
        raise file.error(starts[1] + 1, cause)
    for (start, stop), (name, *part) in zip(pairwise([0, *starts[1:], len(lines)]), names.values(), strict=True):
        yield Block(lines[start:stop], start + 1, f"({name}); part {part[0] if part else 0}")
