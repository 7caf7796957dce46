"""Writes documents to a file in any format, and says what the format could not hold."""

import gzip
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.detection import CORPUS_FORMATS, Format, format_from_name
from fairseq_coref.documents.reduction import LOST_COLUMN
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.output import atomic_path, whole_stdout

log = logging.getLogger(__name__)


def write_documents(documents: Iterable[Document], path: AnyPath | None, format: str | None = None) -> None:
    """Write a file whole or not at all, in the format that its name tells unless `format` is given.

    Without a path, or with `-`, documents go to standard output as they come, by default as JSON lines.
    """
    write_files({"-" if path is None else os.fspath(path): documents}, format)


def write_files(documents_by_path: Mapping[str, Iterable[Document]], format: str | None = None) -> None:
    """Write all of these files, or none."""
    formats = {path: choose_format(path, format) for path in documents_by_path}
    losses = {path: Counter[str]() for path in documents_by_path}
    with ExitStack() as stack:
        for path, documents in documents_by_path.items():
            texts = ("\n".join(lines) + "\n" for lines in formats[path].write(map(checked, documents), losses[path]))
            if path == "-":
                print_texts(texts)
            else:
                _save(texts, stack.enter_context(atomic_path(path)), compress=path.lower().endswith(".gz"))
    for path, counts in losses.items():
        report_losses(+counts, "<stdout>" if path == "-" else path)


def choose_format(path: str, format: str | None) -> Format:
    format = format or ("jsonl" if path == "-" else format_from_name(path))
    if format is None:
        raise InputError(f"{path}: the name tells no format; end it in .conll, .conllu or .jsonl, with or without .gz")
    if format not in CORPUS_FORMATS:
        raise InputError(f"cannot write the format {format!r}; expected one of {', '.join(CORPUS_FORMATS)}")
    return CORPUS_FORMATS[format]


def checked(document: Document) -> Document:
    for entity in document.entities:
        for mention in entity.mentions:
            if not 0 <= mention.first_word <= mention.last_word < len(document.words):
                raise InputError(f"{document.name}: {mention} does not lie within its {len(document.words)} words")
    return document


def print_texts(texts: Iterator[str]) -> None:
    for text in texts:
        with whole_stdout():
            sys.stdout.flush()
            if hasattr(sys.stdout, "buffer"):  # UTF-8, whatever the locale
                sys.stdout.buffer.write(text.encode())
            else:
                sys.stdout.write(text)


def _save(texts: Iterator[str], path: Path, compress: bool) -> None:
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as out:
        out.writelines(text.encode() for text in texts)


def report_losses(losses: Counter[str], name: str) -> None:
    """One line for all columns, since there are many, and one for each other loss."""
    columns = []
    for kind, count in losses.items():
        if kind.startswith(LOST_COLUMN):
            columns.append(f"{kind.removeprefix(LOST_COLUMN)} ({count:,})")
        else:
            log.warning("%s: %s: %s", name, kind, f"{count:,}")
    if columns:
        log.warning("%s: columns dropped, with their numbers of values: %s", name, ", ".join(columns))
