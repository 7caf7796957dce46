"""What a job reads, one document at a time: records, whole texts, and the documents of corpora."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from fairseq_coref.documents import Document, ReadOptions
from fairseq_coref.documents.folders import warn_of_other_files
from fairseq_coref.documents.formats.detection import format_from_name, is_named_as_text
from fairseq_coref.documents.formats.jsonl.records import Record, read_records
from fairseq_coref.documents.lines import MAX_LINE_CHARS, display_name, read_blocks, refuse_damage, split_lines
from fairseq_coref.documents.names import names_of_files
from fairseq_coref.documents.reading import input_format, is_folder, read_content
from fairseq_coref.errors import FormatError

log = logging.getLogger(__name__)

BOM = "\ufeff"
_STARTS_A_RECORD = re.compile(r"(?m)^\{")
_WHOLE_RECORD = re.compile(r'\{\s*".*\}\s*')
_EMPTY_FILE_BYTES = 300  # gzip's header holds a name


class Input(NamedTuple):
    path: str  # where it is read
    name: str  # what messages call it
    stem: str  # names its documents that have no name
    folder: str | None  # the input that it was found in

    @property
    def relative(self) -> PurePath:
        return PurePath(self.name).relative_to(self.folder) if self.folder else PurePath(PurePath(self.name).name)


class Entry(NamedTuple):
    file: Input
    name: str  # unless it has its own
    content: Record | Document | str | FormatError  # a string is a whole file, with any byte-order mark

    @property
    def line(self) -> int | None:
        return self.content.line if isinstance(self.content, Record) else None


def find_inputs(paths: Iterable[str], files_in: Callable[[Path], list[Path]], options: ReadOptions) -> list[Input]:
    found: list[tuple[str, str | None]] = []
    for path in paths:
        if is_folder(path):
            warn_of_other_files(Path(path), files := files_in(Path(path)), options)
            found += [(str(file), path) for file in files]
        else:
            found.append((path, None))
    empty = {path for path, _ in found if _has_no_records(path)}
    if empty and len(empty) < len(found):  # exports and shards leave such parts
        log.warning("no records are in %s", ", ".join(sorted(empty)))
        found = [each for each in found if each[0] not in empty]
    stems = names_of_files(display_name(path) for path, _ in found)
    return [Input(path, display_name(path), stems[display_name(path)], folder) for path, folder in found]


def _has_no_records(path: str) -> bool:
    is_small = (
        format_from_name(path) == "jsonl" and Path(path).is_file() and Path(path).stat().st_size < _EMPTY_FILE_BYTES
    )
    return is_small and not any(map(str.strip, read_blocks(path, keep_damage=True)))


def read_entries(file: Input, options: ReadOptions) -> Iterator[Entry]:
    """The fault of a record or a text takes its place. One that spoils the rest of the file is raised."""
    blocks = read_blocks(file.path, keep_mark=True, keep_damage=True)
    mark = start = next(blocks, "")
    mark, start = (mark, next(blocks, "")) if start == BOM else ("", start)
    format, blocks = _format_of(start, file.name, options), chain([start], blocks)
    if format == "text":
        yield Entry(file, file.stem, _whole_text(chain([mark], blocks), file.name))
    elif format == "jsonl":
        number = 0
        for number, record in enumerate(read_records(split_lines(blocks, file.name), file.name), start=1):
            yield Entry(file, f"{file.stem}-{number}" if number > 1 else file.stem, record)
        if not number:
            raise FormatError(file.name, None, "holds no documents")
    else:
        for document in read_content(_undamaged(blocks, file.name), file.name, options, file.stem):
            yield Entry(file, document.name, document)


def _format_of(start: str, name: str, options: ReadOptions) -> str:
    try:
        format = input_format(start, name, options)
    except FormatError:
        if format_from_name(name) == "jsonl" and _STARTS_A_RECORD.search(start):  # only its first line is faulty
            return "jsonl"
        refuse_damage(start, name)
        raise
    if format == "text" and not options.format and not is_named_as_text(name):
        rest = [line for line in start.splitlines()[1:100] if line.strip()]
        if 2 * sum(map(bool, map(_WHOLE_RECORD.fullmatch, rest))) > len(rest):  # as one text, names would cross records
            return "jsonl"
    return format


def _whole_text(blocks: Iterable[str], name: str) -> str | FormatError:
    kept, size = [], 0
    try:
        for block in _undamaged(blocks, name):
            kept.append(block)
            if (size := size + len(block)) > MAX_LINE_CHARS:
                return FormatError(name, None, f"the text is longer than {MAX_LINE_CHARS:,} characters")
    except FormatError as fault:
        return fault
    return "".join(kept)


def _undamaged(blocks: Iterable[str], name: str) -> Iterator[str]:
    line = 1
    for block in blocks:
        refuse_damage(block, name, line)
        line += block.count("\n")
        yield block
