"""The records of a file of JSON lines, each with its spelling, so that its other fields can come back unchanged."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from typing import Any

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.json_values import HALF_PAIR, has_half_pair, parse_next
from fairseq_coref.documents.lines import MAX_LINE_CHARS, refuse_damage
from fairseq_coref.errors import FormatError

OWN_PREFIX = "fairseq_coref_"  # starts the name of a field of ours, where the plain name is taken by the user's

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_AFTER_KEY = re.compile(r"[\s:]*")
_SPREAD_START = re.compile(r'\s*(?:\[|\{\s*$|\{\s*".*[,\[{]\s*$)')
_LONG_NUMBER = re.compile(r"[\d.]{16}|\d[eE][-+]?\d{3}")  # a float holds any other exactly
_NEEDS_ESCAPE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")  # `str.splitlines` cuts at these, or UTF-8 lacks them


@dataclass(frozen=True, slots=True)
class Record:
    path: str
    line: int
    fields: dict[str, Any]
    spelling: str  # on one line

    def text(self, field: str) -> str:
        value = self._required(field, "--text-field")
        if not isinstance(value, str):
            raise self.error(f"{field!r} must be a string, found {shorten(value)}")
        return value

    def id(self, field: str) -> str:
        value = self._required(field, "--id-field")
        if type(value) not in (str, int, float):
            raise self.error(f"{field!r} must be a string or a number, found {shorten(value)}")
        return str(value)

    def error(self, cause: str) -> FormatError:
        return FormatError(self.path, self.line, cause)

    def free_name(self, field: str) -> str:
        """For a field of ours."""
        return OWN_PREFIX + field if field in self.fields else field

    def with_fields(self, changes: Mapping[str, Any]) -> str:
        """The record as it was spelled, but for these values. New fields come last."""
        spelling = self.spelling
        places = {key: (start, end) for key, start, end in self._members() if key in changes}
        for key, (start, end) in sorted(places.items(), key=lambda item: item[1], reverse=True):
            if changes[key] != self.fields[key]:
                spelling = spelling[:start] + spell(changes[key]) + spelling[end:]
        added = (f", {spell(key)}: {spell(value)}" for key, value in changes.items() if key not in places)
        return "".join([spelling[:-1], *added, "}"])

    def without(self, keys: Collection[str]) -> "Record":
        """The record as it was spelled, but for these fields."""
        if not keys:
            return self
        kept, after_last = [], 1
        for key, _, end in self._members():
            if key not in keys:
                kept.append(self.spelling[_skip(_BETWEEN_VALUES, self.spelling, after_last) : end])
            after_last = end
        fields = {key: value for key, value in self.fields.items() if key not in keys}
        return Record(self.path, self.line, fields, "{" + ", ".join(kept) + "}")

    def rounded_fields(self) -> dict[str, str]:
        """The spelling of each field with a number that has changed by being read as a float."""
        if not _LONG_NUMBER.search(self.spelling):
            return {}
        spellings = {key: self.spelling[start:end] for key, start, end in self._members()}
        return {key: each for key, each in spellings.items() if not _is_same(each, spell(self.fields[key]))}

    def _required(self, field: str, flag: str) -> Any:
        if field not in self.fields:
            present = ", ".join(map(shorten, self.fields))[:200] or "none"
            raise self.error(f"lacks the field {field!r} ({flag} names another); it has {present}")
        if (value := self.fields[field]) is None:
            raise self.error(f"{field!r} is null")
        if isinstance(value, str) and has_half_pair(value):
            raise self.error(HALF_PAIR)
        return value

    def _members(self) -> Iterator[tuple[str, int, int]]:
        """Each key, and where its value starts and ends."""
        text, decode = self.spelling, json.JSONDecoder().raw_decode
        end = 1
        while text[start := _skip(_BETWEEN_VALUES, text, end)] != "}":
            key, end = decode(text, start)
            end = decode(text, start := _skip(_AFTER_KEY, text, end))[1]
            yield key, start, end


def spell(value: Any) -> str:
    """JSON on one line, whoever cuts the lines."""
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def read_records(lines: Iterable[str], path: str) -> Iterator[Record | FormatError]:
    """A fault takes its record's place. It is raised only where the next record cannot be found."""
    lines = iter(lines)
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in numbered:
        if _SPREAD_START.match(line):
            following = next(lines, "")
            is_open_array = line.lstrip().startswith("[") and not line.rstrip().endswith("]")
            if is_open_array or not following.startswith("{"):  # or else the line is just faulty
                yield from _spread_records(chain([line, following], lines), number, path)
                return
            lines = chain([following], lines)
        for each in enumerate(chain([line], lines), number):
            yield from _records_of_line(*each, path)
        return


def _records_of_line(number: int, line: str, path: str) -> Iterator[Record | FormatError]:
    position = 0 if line.strip() else len(line)
    try:
        refuse_damage(line, path, number)
        while position < len(line):  # `cat` of files that lack their last newline puts two on a line
            record, position = _next_record(line, position, number, number, path)
            yield record
            if isinstance(record, FormatError):  # the rest of the line is no record either
                return
    except FormatError as fault:
        yield fault


def _spread_records(lines: Iterable[str], first_line: int, path: str) -> Iterator[Record | FormatError]:
    """The records of an array, or of objects that are indented over many lines."""
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line) + 1) > MAX_LINE_CHARS:
            cause = f"is JSON of more than {MAX_LINE_CHARS:,} characters; put each document on a line"
            raise FormatError(path, None, cause)
    text = "\n".join(kept).rstrip()
    refuse_damage(text, path, first_line)
    position = len(text) - len(text.lstrip())
    if text[position] == "[":
        if not text.endswith("]"):
            raise FormatError(path, first_line, "the JSON array is never closed; is the file cut short?")
        text, position = text[:-1], position + 1
    number, counted = first_line, 0
    while (position := _skip(_BETWEEN_VALUES, text, position)) < len(text):
        number, counted = number + text.count("\n", counted, position), position
        record, position = _next_record(text, position, first_line, number, path)
        yield record


def _next_record(text: str, start: int, first_line: int, line: int, path: str) -> tuple[Record | FormatError, int]:
    """The record at `start`, and where the next one starts. `text` starts on `first_line`."""
    start = _skip(_BETWEEN_VALUES, text, start)
    value, end = parse_next(text, start, path, first_line, keep_half_pairs=True)
    following = _skip(_BETWEEN_VALUES, text, end)
    if not isinstance(value, dict):
        return FormatError(path, line, f"expected a JSON object for each document, found {shorten(value)}"), following
    return Record(path, line, value, " ".join(part.strip() for part in text[start:end].split("\n"))), following


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _is_same(first: str, second: str) -> bool:
    try:
        return json.loads(first, parse_float=Decimal) == json.loads(second, parse_float=Decimal)
    except ArithmeticError:
        return False
