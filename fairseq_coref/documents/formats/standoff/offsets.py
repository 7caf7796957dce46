"""Tools count characters in different ways. We count code points."""

import re
from bisect import bisect_left, bisect_right
from collections import ChainMap
from collections.abc import Hashable, Mapping
from itertools import accumulate
from typing import NamedTuple

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.text import CharSpan

Parts = tuple[CharSpan, ...]  # of a span, which has several if it is discontinuous

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_UTF16 = {_BEYOND_16_BITS: 2}  # the characters that do not count as one, and as how many
_LINE_ENDS = [
    {},
    {re.compile(r"\r(?=\n)"): 0},  # they have become CRLF since the annotation was made
    {re.compile(r"(?<!\r)\n"): 2},  # or they were CRLF then
]
_UNITS = [widths for line_ends in _LINE_ENDS for widths in (line_ends, line_ends | _UTF16)]
_SPACE = re.compile(r"\s+|\\n")  # Label Studio quotes a line break as \n


class Ruler:
    """Counts a text in units, of which each match of a pattern has its width, and every other character one."""

    def __init__(self, text: str, widths: Mapping[re.Pattern[str], int], first_unit: int = 0) -> None:
        odd = sorted((found.start(), width) for pattern, width in widths.items() for found in pattern.finditer(text))
        self._odd_chars = [char for char, _ in odd]
        self._surplus = list(accumulate((width - 1 for _, width in odd), initial=first_unit))  # after so many of them
        self._units_after_odd = [self.units(char + 1) for char in self._odd_chars]

    def units(self, char: int) -> int:
        return char + self._surplus[bisect_left(self._odd_chars, char)]

    def char(self, units: int) -> int:
        return units - self._surplus[bisect_right(self._units_after_odd, units)]


def utf16_ruler(text: str, first_unit: int = 0) -> Ruler:
    """As Java and JavaScript count."""
    return Ruler(text, _UTF16, first_unit)


class Quoted(NamedTuple):
    """A span as its file states it."""

    parts: Parts  # in unknown units
    quote: str | None  # the text that it covers


class MisplacedError(Exception):
    def __init__(self, key: Hashable, cause: str) -> None:
        super().__init__(key, cause)
        self.key, self.cause = key, cause


def locate(spans: Mapping[Hashable, Quoted], text: str, has_mark: bool = False) -> dict[Hashable, Parts]:
    """The spans in code points. Their quotes tell whether the tool counted those, UTF-16 units, or other line ends.

    `has_mark` says that a byte-order mark stood before the text, which the tool may have counted.
    """
    rulers = (Ruler(text, unit, first) for first in ((1, 0) if has_mark else (0,)) for unit in _UNITS)
    readings = []
    for ruler in rulers:
        reading = {key: parts for key, span in spans.items() if (parts := _measured(span, text, ruler))}
        if len(reading) == len(spans):
            return reading
        readings.append(reading)
    # A model's spans and those that a person added to them may count differently.
    found = ChainMap(*sorted(readings, key=len, reverse=True))
    for key, (parts, quote) in spans.items():
        if key not in found:
            place = ";".join(f"{start}-{end}" for start, end in parts)
            if not all(0 <= start <= end <= len(text) for start, end in parts):
                raise MisplacedError(key, f"{place} is no span of a text of {len(text):,} characters")
            there = shorten(" ".join(text[start:end] for start, end in parts))
            raise MisplacedError(key, f"the text has {there} at {place}, not {shorten(quote)}; was it changed?")
    return {key: found[key] for key in spans}


def _measured(span: Quoted, text: str, ruler: Ruler) -> Parts | None:
    parts = tuple((ruler.char(start), ruler.char(end)) for start, end in span.parts)
    if not all(0 <= start <= end <= len(text) for start, end in parts):
        return None
    if not span.quote:
        return parts
    covered = " ".join(text[start:end] for start, end in parts)
    return parts if _SPACE.sub("", covered) == _SPACE.sub("", span.quote) else None
