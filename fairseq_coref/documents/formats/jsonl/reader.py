"""Reads JSON lines in the field's dialects, and JSON files that hold the same records."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_coref.documents.builder import InputFile, ReadOptions, shorten
from fairseq_coref.documents.document import Document, Original, Source
from fairseq_coref.documents.formats.foreign import refusal_of_record
from fairseq_coref.documents.formats.jsonl.clusters import RecordError
from fairseq_coref.documents.formats.jsonl.fields import RecordParser
from fairseq_coref.documents.formats.jsonl.records import OWN_PREFIX, Record, read_records, spell
from fairseq_coref.documents.reduction import without_nodes
from fairseq_coref.errors import FormatError

log = logging.getLogger(__name__)


class JsonOriginal(Original):
    def __init__(self, document: Document, record: Record, parser: RecordParser, options: ReadOptions) -> None:
        super().__init__(document)
        self.record, self.options = record.fields, options
        self.rounded_fields = record.rounded_fields()
        self.used_fields = parser.used_fields  # those whose content the document holds
        self.word_field, self.cluster_field = parser.word_field, parser.cluster_field
        self.genre, self.language = document.genre, document.language

    def _text_of(self, document: Document) -> object:
        """Zeros are no part of a record's words."""
        return super()._text_of(without_nodes(document, document.empty_words))

    def spelled(self, fields: dict[str, Any]) -> str:
        """A line with these fields, in which those of the record have every digit that they came with."""
        exact = {key: each for key, each in self.rounded_fields.items() if fields.get(key) is self.record[key]}
        if not exact:
            return spell(fields)
        return "{" + ", ".join(f"{spell(key)}: {exact.get(key) or spell(each)}" for key, each in fields.items()) + "}"

    def as_record(self, source: Source) -> Record:
        return Record(source.path, source.line, self.record, self.spelled(self.record))

    def extras(self) -> Counter[str]:
        used = {OWN_PREFIX + key if OWN_PREFIX + key in self.record else key for key in self.used_fields}
        return Counter(f"fields {shorten(key)}" for key in self.record if key not in used)


class Doubts:
    """What was read in a way that the user may not expect: one warning for each kind in a file."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_lines: dict[tuple[str, str], int] = {}

    def add(self, record: Record, doubts: Iterable[str]) -> None:
        for doubt in doubts:
            self._counts[record.path, doubt] += 1
            self._first_lines.setdefault((record.path, doubt), record.line)

    def report(self) -> None:
        for (path, doubt), count in self._counts.items():
            extent = f" (in {count:,} documents)" if count > 1 else ""
            log.warning("%s:%d: %s%s", path, self._first_lines[path, doubt], doubt, extent)


def read_record(
    record: Record, file: InputFile, name: str | None = None, only_check: bool = False
) -> tuple[Document, list[str]]:
    """A record's document, and the doubts about it. `name` takes the place of its own.

    `only_check` finds the same faults sooner, by taking raw text for a single word.
    """
    if not file.options.format and (cause := refusal_of_record(record.fields)):
        raise record.error(cause)
    parser = RecordParser(record, file.options, only_check)
    try:
        content = parser.parse()
        content["name"] = name or content["name"]
        document = parser.complete(file.document(record.line, **content))
    except RecordError as error:
        raise record.error(str(error)) from None
    document.original = JsonOriginal(document, record, parser, file.options)
    return document, parser.doubts


def read_jsonl(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    doubts = Doubts()
    for record in read_records(lines, file.path):
        if isinstance(record, FormatError):
            raise record
        document, its_doubts = read_record(record, file)
        doubts.add(record, its_doubts)
        yield document
    doubts.report()
