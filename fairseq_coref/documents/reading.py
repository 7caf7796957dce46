"""Reads documents from a file or a folder, whatever their format."""

import logging
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from fairseq_coref.documents.builder import InputFile
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.folders import files_to_read
from fairseq_coref.documents.formats import CORPUS_FORMATS, detect_format, format_from_name
from fairseq_coref.documents.lines import display_name, read_blocks, split_lines
from fairseq_coref.documents.options import ReadOptions
from fairseq_coref.documents.text import read_text
from fairseq_coref.errors import FormatError, InputError

log = logging.getLogger(__name__)


def read_documents(path: str | os.PathLike[str], options: ReadOptions = ReadOptions()) -> Iterator[Document]:  # noqa: B008
    """The documents of a file, of all corpus files under a folder, or of standard input for `-`, one at a time."""
    if options.format not in (None, "text", *CORPUS_FORMATS):
        raise InputError(f"unknown format {options.format!r}; expected one of {', '.join(CORPUS_FORMATS)} or text")
    if os.fspath(path) != "-" and Path(path).is_dir():
        yield from _read_folder(Path(path), options)
    else:
        yield from read_content(read_blocks(path), display_name(path), options)


def read_content(blocks: Iterator[str], name: str, options: ReadOptions) -> Iterator[Document]:
    start = next(blocks, "")
    file = InputFile(name, options.format or detect_format(start) or _fallback_format(start, name, options), options)
    if file.format == "text":
        yield from read_text(chain([start], blocks), file)
        return
    yield from CORPUS_FORMATS[file.format].read(split_lines(chain([start], blocks), name), file)
    if not file.document_count:
        raise file.error(None, "holds no documents")
    file.report_skipped()


def _read_folder(folder: Path, options: ReadOptions) -> Iterator[Document]:
    first_files: dict[str, Path] = {}
    repeats = []
    for file in files_to_read(folder, options):
        for document in read_content(read_blocks(file), str(file), options):
            if (first_file := first_files.setdefault(document.name, file)) != file:
                repeats.append(
                    f"{document.name!r} is in {first_file.relative_to(folder)} and {file.relative_to(folder)}"
                )
            yield document
    if repeats:
        log.warning("%s: documents that repeat a name from another file: %d (%s)", folder, len(repeats), repeats[0])


def _fallback_format(start: str, name: str, options: ReadOptions) -> str:
    if options.accept_raw_text and not format_from_name(name):
        return "text"
    if not start.strip():
        raise FormatError(name, None, "holds no documents")
    line = start[: len(start) - len(start.lstrip())].count("\n") + 1
    hint = "; if it is raw text, pass --input-format text" if options.accept_raw_text else ""
    raise FormatError(name, line, f"is not CoNLL, CoNLL-U or JSON lines{hint}")
