"""Writes documents to a file in any format, and says what the format could not hold."""

import gzip
import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats import CORPUS_FORMATS, format_from_name
from fairseq_coref.errors import InputError
from fairseq_coref.output import atomic_path

log = logging.getLogger(__name__)


def write_documents(
    documents: Iterable[Document], path: str | os.PathLike[str] | None, format: str | None = None
) -> None:
    """Write a file whole or not at all, in the format that its name tells unless `format` is given.

    Without a path, or with `-`, documents go to standard output as they come, by default as JSON lines.
    """
    name = "-" if path is None else os.fspath(path)
    format = format or ("jsonl" if name == "-" else format_from_name(name))
    if format is None:
        raise InputError(f"{name}: the name tells no format; end it in .conll, .conllu or .jsonl, with or without .gz")
    if format not in CORPUS_FORMATS:
        raise InputError(f"cannot write the format {format!r}; expected one of {', '.join(CORPUS_FORMATS)}")
    losses = Counter[str]()
    texts = ("\n".join(lines) + "\n" for lines in CORPUS_FORMATS[format].write(map(_checked, documents), losses))
    if name == "-":
        _print(texts)
    else:
        _save(texts, name)
    _report(+losses, "<stdout>" if name == "-" else name)


def _checked(document: Document) -> Document:
    for entity in document.entities:
        for mention in entity.mentions:
            if not 0 <= mention.first_word <= mention.last_word < len(document.words):
                raise InputError(f"{document.name}: {mention} does not lie within its {len(document.words)} words")
    return document


def _print(texts: Iterator[str]) -> None:
    for text in texts:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):  # UTF-8, whatever the locale
            sys.stdout.buffer.write(text.encode())
        else:
            sys.stdout.write(text)


def _save(texts: Iterator[str], name: str) -> None:
    with atomic_path(name) as scratch, scratch.open("wb") as stream:
        if name.lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0) as packed:
                packed.writelines(text.encode() for text in texts)
        else:
            stream.writelines(text.encode() for text in texts)


def _report(losses: Counter[str], name: str) -> None:
    """One line for all columns, since there are many, and one for each other loss."""
    prefix = "values dropped from the column "
    columns = [f"{kind.removeprefix(prefix)} ({count:,})" for kind, count in losses.items() if kind.startswith(prefix)]
    for kind, count in losses.items():
        if not kind.startswith(prefix):
            log.warning("%s: %s: %s", name, kind, f"{count:,}")
    if columns:
        log.warning("%s: columns dropped, with their numbers of values: %s", name, ", ".join(columns))
