"""Writes documents to a file in any format, and says what the format could not hold."""

from __future__ import annotations

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.detection import FORMATS, FolderFormat, Format, format_of_output
from fairseq_coref.documents.formats.standoff.file_names import with_stems
from fairseq_coref.documents.reduction import LOST_COLUMN
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.output import atomic_folder, atomic_path, save_as_named, whole_stdout

log = logging.getLogger(__name__)


def write_documents(documents: Iterable[Document], path: AnyPath | None, format: str | None = None) -> None:
    """Write a file or folder whole or not at all, in the format that its name tells unless `format` is given.

    Without a path, or with `-`, documents go to standard output as they come, by default as JSON lines.
    """
    write_files({"-" if path is None else os.fspath(path): documents}, format)


def write_files(documents_by_path: Mapping[str, Iterable[Document]], format: str | None = None) -> set[Path]:
    """Write all of these, or none. Returns the files that were written into folders, where all others stay."""
    outputs = [Output.named(path, format) for path in documents_by_path]
    losses, in_folders = {path: Counter[str]() for path in documents_by_path}, set()
    with ExitStack() as stack:
        beside: dict[Path, bytes] = {}
        for output, (path, documents) in zip(outputs, documents_by_path.items(), strict=True):
            if path == "-":
                print_texts(output.texts(documents, losses[path], {}))
                continue
            scratch = stack.enter_context(atomic_folder(path, True) if output.is_folder else atomic_path(path))
            beside |= output.missing(output.save(documents, scratch, losses[path]))
            in_folders |= {Path(path, file.name) for file in scratch.iterdir()} if output.is_folder else set()
        for place, content in beside.items():
            stack.enter_context(atomic_path(place)).write_bytes(content)
    for path, counts in losses.items():
        report_losses(+counts, "<stdout>" if path == "-" else path)
    return in_folders


@dataclass(frozen=True)
class Output:
    """A file, a folder or standard output, with its format."""

    path: str
    format: str

    @classmethod
    def named(cls, path: str, format: str | None) -> Output:
        format = format or ("jsonl" if path == "-" else format_of_output(path))
        if format is None:
            raise InputError(
                f"{path}: the name tells no format; end it in .conll, .conllu or .jsonl, with or without .gz, "
                "or for an annotation tool in .webanno, .brat or .label-studio.json"
            )
        if format not in FORMATS:
            raise InputError(f"cannot write the format {format!r}; expected one of {', '.join(FORMATS)}")
        if path == "-" and format == "brat":
            raise InputError("brat has two files for each document, so it cannot go to standard output")
        return cls(path, format)

    @property
    def holds_one_document(self) -> bool:
        format = FORMATS[self.format]
        return isinstance(format, FolderFormat) and (self.path == "-" or self._name.endswith(format.suffixes[1]))

    @property
    def is_folder(self) -> bool:
        return isinstance(FORMATS[self.format], FolderFormat) and not self.holds_one_document

    @property
    def _name(self) -> str:
        return self.path.lower().removesuffix(".gz")

    def too_many(self) -> InputError:
        folder = f"corpus{FORMATS[self.format].suffixes[0]}"
        name = "<stdout>" if self.path == "-" else self.path
        return InputError(f"{name}: can hold only one document; for several, name a folder such as {folder}")

    def save(self, documents: Iterable[Document], scratch: Path, losses: Counter[str]) -> dict[str, bytes]:
        """Write to a file or an empty folder that will take the output's place. Returns what belongs beside it."""
        format, beside = FORMATS[self.format], dict[str, bytes]()
        if isinstance(format, FolderFormat) and self.is_folder:
            for name, text in format.write(with_stems(map(checked, documents), losses), losses):
                if name not in format.settings or not Path(self.path, name).exists():
                    (scratch / name).write_bytes(text.encode())
        else:
            save_as_named(map(str.encode, self.texts(documents, losses, beside)), scratch, self.path)
        return beside

    def texts(self, documents: Iterable[Document], losses: Counter[str], beside: dict[str, bytes]) -> Iterator[str]:
        """The content of an output that is no folder. The files that go with it are added to `beside`."""
        format = FORMATS[self.format]
        if isinstance(format, Format):
            beside |= {name: text.encode() for name, text in format.settings.items()}
            yield from ("\n".join(lines) + "\n" for lines in format.write(map(checked, documents), losses))
            return
        if len(first := list(islice(documents, 2))) != 1:
            raise self.too_many() if first else InputError(f"{self.path}: there is no document to write")
        stem = Path(self.path[: len(self._name)]).stem
        (_, text), *others = format.write([(stem, checked(first[0]))], losses)
        beside |= {name: text.encode() for name, text in others}
        yield text

    def missing(self, beside: Mapping[str, bytes]) -> dict[Path, bytes]:
        """Those of the files that are not there yet. None is ever replaced, since it may be the user's own."""
        if Path(self.path).exists() and not Path(self.path).is_file():  # a pipe or a device
            return {}
        places = {Path(self.path).with_name(name): content for name, content in beside.items()}
        for place, content in places.items():
            if place.exists() and place.name not in FORMATS[self.format].settings and place.read_bytes() != content:
                raise InputError(f"{place}: is not the UTF-8 text that {self.path} would annotate; name another output")
        return {place: content for place, content in places.items() if not place.exists()}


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
