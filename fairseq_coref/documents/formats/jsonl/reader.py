"""Reads JSON lines in the field's dialects, and JSON files that hold the same records."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from fairseq_coref.documents.builder import InputFile, ReadOptions, shorten
from fairseq_coref.documents.document import Document, Original
from fairseq_coref.documents.formats.foreign import refusal, tool_of_record
from fairseq_coref.documents.formats.jsonl.clusters import RecordError
from fairseq_coref.documents.formats.jsonl.fields import OWN_PREFIX, RecordParser
from fairseq_coref.documents.json_values import parse_next
from fairseq_coref.documents.lines import MAX_LINE_CHARS

log = logging.getLogger(__name__)

_BETWEEN_RECORDS = re.compile(r"[\s,]*")
_SPREAD_START = re.compile(r'\s*(?:\[|\{\s*$|\{\s*".*[,\[{]\s*$)')


class JsonOriginal(Original):
    def __init__(self, document: Document, record: dict[str, Any], parser: RecordParser, options: ReadOptions) -> None:
        super().__init__(document)
        self.record, self.options = record, options
        self.used_fields = parser.used_fields  # those whose content the document holds
        self.word_field, self.cluster_field = parser.word_field, parser.cluster_field
        self.genre, self.language = document.genre, document.language

    def extras(self) -> Counter[str]:
        used = {OWN_PREFIX + key if OWN_PREFIX + key in self.record else key for key in self.used_fields}
        return Counter(f"fields {shorten(key)}" for key in self.record if key not in used)


def read_record(record: dict[str, Any], line: int, file: InputFile) -> tuple[Document, list[str]]:
    """A record's document, and what was read in a way that the user may not expect."""
    parser = RecordParser(record, file.options)
    try:
        document = file.document(line, **parser.parse())
    except RecordError as error:
        raise file.error(line, str(error)) from None
    document.original = JsonOriginal(document, record, parser, file.options)
    return document, parser.doubts


def read_jsonl(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    doubts: dict[str, list[int]] = defaultdict(list)
    for number, record in _records(lines, file):
        if not isinstance(record, dict):
            raise file.error(number, f"expected a JSON object for each document, found {shorten(record)}")
        if not file.options.format and (tool := tool_of_record(record)):
            raise file.error(number, refusal(tool))
        document, its_doubts = read_record(record, number, file)
        for doubt in its_doubts:
            doubts[doubt].append(number)
        yield document
    for doubt, numbers in doubts.items():
        extent = f" (in {len(numbers):,} documents)" if len(numbers) > 1 else ""
        log.warning("%s:%d: %s%s", file.path, numbers[0], doubt, extent)


def _records(lines: Iterable[str], file: InputFile) -> Iterator[tuple[int, Any]]:
    lines = iter(lines)
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for index, (number, line) in enumerate(numbered):
        if index == 0 and _SPREAD_START.match(line):
            following = next(lines, "")
            if line.lstrip().startswith("[") or not following.startswith("{"):  # or else the line is just cut short
                yield from _spread_records(chain([line, following], lines), number, file)
                return
        position = 0
        while position < len(line):  # `cat` of files that lack their last newline puts two on a line
            record, position = _decode(line, position, number, file)
            yield number, record


def _spread_records(lines: Iterable[str], first_line: int, file: InputFile) -> Iterator[tuple[int, Any]]:
    """The records of an array, or of objects that are indented over many lines."""
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line) + 1) > MAX_LINE_CHARS:
            raise file.error(None, f"is JSON of more than {MAX_LINE_CHARS:,} characters; put each document on a line")
    text = "\n".join(kept).rstrip()
    position = len(text) - len(text.lstrip())
    if text[position] == "[":
        if not text.endswith("]"):
            raise file.error(first_line, "the JSON array is never closed; is the file cut short?")
        text, position = text[:-1], position + 1
    number, counted = first_line, 0
    while (position := _skip_separators(text, position)) < len(text):
        number, counted = number + text.count("\n", counted, position), position
        record, position = _decode(text, position, first_line, file)
        yield number, record


def _decode(text: str, start: int, first_line: int, file: InputFile) -> tuple[Any, int]:
    """The value at `start`, and where the next one starts."""
    record, end = parse_next(text, _skip_separators(text, start), file.path, first_line)
    return record, _skip_separators(text, end)


def _skip_separators(text: str, position: int) -> int:
    match = _BETWEEN_RECORDS.match(text, position)
    return match.end() if match else position
