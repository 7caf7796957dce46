"""Reads documents from a file or a folder, whatever their format."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from fairseq_coref.documents.builder import InputFile, ReadOptions
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.folders import files_to_read, warn_of_other_files
from fairseq_coref.documents.formats.detection import (
    FORMATS,
    FolderFormat,
    detect_format,
    format_from_name,
    is_named_as_text,
)
from fairseq_coref.documents.formats.foreign import refusal, structure_of_file, tool_of_file
from fairseq_coref.documents.formats.text import read_text
from fairseq_coref.documents.lines import display_name, read_blocks, split_lines
from fairseq_coref.documents.names import comparable_name, names_of_files
from fairseq_coref.errors import AnyPath, FormatError, InputError


def read_documents(path: AnyPath, options: ReadOptions = ReadOptions()) -> Iterator[Document]:  # noqa: B008
    """The documents of a file, of all corpus files under a folder, or of standard input for `-`, one at a time."""
    return read_all([path], options)


def read_all(paths: Iterable[AnyPath], options: ReadOptions) -> Iterator[Document]:
    """The documents of several inputs. Files of one stem give different names to documents that have none."""
    if options.format not in (None, "text", *FORMATS):
        raise InputError(f"unknown format {options.format!r}; expected one of {', '.join(FORMATS)} or text")
    inputs = [(path, files_to_read(Path(path), options) if is_folder(path) else []) for path in paths]
    names = names_of_files(name for path, files in inputs for name in [*map(str, files)] or [display_name(path)])
    for path, files in inputs:
        if files:
            yield from _read_folder(Path(path), files, names, options)
        else:
            yield from read_content(read_blocks(path), display_name(path), options, names[display_name(path)])


def is_folder(path: AnyPath) -> bool:
    return os.fspath(path) != "-" and Path(path).is_dir()


def read_content(blocks: Iterator[str], name: str, options: ReadOptions, stem: str = "") -> Iterator[Document]:
    """`stem` names the documents that have no name, in place of the file's own."""
    start = next(blocks, "")
    file = InputFile(name, input_format(start, name, options), options, stem or names_of_files([name])[name])
    if file.format == "text":
        yield from read_text(chain([start], blocks), file)
        return
    for document in FORMATS[file.format].read(split_lines(chain([start], blocks), name), file):
        require_turns(document, file)
        yield document
    if not file.document_count:
        raise file.error(None, "holds no documents")
    file.report_skipped()


def require_turns(document: Document, file: InputFile) -> None:
    if file.options.transcript and document.words and not document.speakers and document.source:
        raise file.error(document.source.line, "is cut into words already; only raw text is read as a transcript")


def _read_folder(folder: Path, files: list[Path], names: dict[str, str], options: ReadOptions) -> Iterator[Document]:
    warn_of_other_files(folder, files, options)
    first_files: dict[tuple[str, int], Path] = {}
    for file in files:
        for document in read_content(read_blocks(file), str(file), options, names[str(file)]):
            identity = _identity(document)
            if document.words and (first_file := first_files.setdefault(identity, file)) != file:
                raise twin_error(folder, document.name, first_file, file)
            yield document


def _identity(document: Document) -> tuple[str, int]:
    """Where each annotator has a folder of the same files, the names differ in that folder, and the words may too."""
    if document.source and isinstance(FORMATS.get(document.source.format), FolderFormat):
        return document.name.rpartition("/")[2], hash(document.text)
    return comparable_name(document.name), hash(tuple(document.real_words))


def twin_error(folder: Path, name: str, first_file: Path, file: Path) -> InputError:
    return InputError(
        f"{folder}: the document {name!r} is in {first_file.relative_to(folder)} and "
        f"{file.relative_to(folder)}, and would count twice; move one away, or name the files to read"
    )


def input_format(start: str, name: str, options: ReadOptions) -> str:
    """The format to read a file in: a corpus format, or "text"."""
    if options.format:
        return options.format
    plain_name = name.lower().removesuffix(".gz")
    if tool := tool_of_file(plain_name, start):
        raise FormatError(name, None, refusal(tool))
    if format := detect_format(start, name, options.accept_raw_text):
        return format
    structure = None if is_named_as_text(name) or options.transcript else structure_of_file(plain_name, start)
    if options.accept_raw_text and not format_from_name(name) and not structure:
        return "text"
    if not start.strip():
        raise FormatError(name, None, "holds no documents")
    line = start[: len(start) - len(start.lstrip())].count("\n") + 1
    kind = "raw text" if is_named_as_text(name) else structure
    hint = "; if it is raw text, pass --input-format text" if options.accept_raw_text else ""
    if is_named_as_text(name) and (annotation := Path(name).with_suffix(".ann")).is_file():
        hint = f"; for its brat annotation, name {annotation}"
    raise FormatError(name, line, f"is {f'{kind}, ' if kind else ''}not CoNLL, CoNLL-U or JSON lines{hint}")
