"""Reads brat. Every text-bound annotation is a mention, except the trigger of an event that corefers with nothing."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.standoff.annotation import LABEL, Annotation, Doubts
from fairseq_coref.documents.formats.standoff.file_names import name_from_stem
from fairseq_coref.documents.formats.standoff.offsets import MisplacedError, Quoted, locate
from fairseq_coref.documents.lines import read_blocks, whole_text

SPAN = re.compile(r"(T\S+)\s+(\S+) +(\d{1,9} \d{1,9}(?:; ?\d{1,9} \d{1,9})*)(?:\s(.*))?", re.DOTALL)
RELATION = re.compile(r"R\S+\s+(\S+) +([^\s:]+):(\S+) +([^\s:]+):(\S+)(?:\s.*)?", re.DOTALL)
EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: +\S+)+)\s*")
_EVENT = re.compile(r"(E\S+)\s+[^\s:]+:(\S+)(?:\s.*)?", re.DOTALL)
_FEATURE = re.compile(r"[AMN]\S+\s+(\S+) +(\S+)(?: +(\S+))?(?:\s.*)?", re.DOTALL)  # an attribute or a normalisation
_BOM = "\ufeff"


class Pair(NamedTuple):
    text: str
    lines: list[str]


def text_file_of(path: Path) -> Path:
    """The text that an `.ann` file annotates."""
    plain = path.with_name(path.name.removesuffix(".gz")).with_suffix(".txt")
    packed = Path(f"{plain}.gz")
    return packed if not plain.exists() and packed.exists() else plain


def read_brat(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    path = Path(file.path)
    if (text_path := text_file_of(path)) == path:
        raise file.error(None, f"brat's annotation is not in the text; name {path.with_suffix('.ann')}")
    if not text_path.is_file():
        raise file.error(None, f"is brat annotation, but its text {text_path.name} is not beside it")
    pair = Pair(whole_text(read_blocks(text_path, keep_mark=True), str(text_path)), [])
    parser = _Parser(file)
    for number, line in enumerate(lines, 1):
        if line.strip():
            parser.add(line.lstrip(), number)
            pair.lines.append(line)
            file.check_length(pair.lines, number)
    file.name = name_from_stem(file.name)
    yield parser.document(pair)
    parser.annotation.doubts.report(file.path)


class _Parser:
    def __init__(self, file: InputFile) -> None:
        self.file, self.annotation = file, Annotation(file, Doubts())
        self._spans: dict[Hashable, Quoted] = {}
        self._lines: dict[Hashable, int] = {}
        self._features: dict[Hashable, dict[str, str]] = defaultdict(dict)
        self._triggers: dict[str, str] = {}  # by event
        self._links: list[tuple[int, list[str]]] = []

    def add(self, line: str, number: int) -> None:
        if found := SPAN.fullmatch(line):
            if self._lines.setdefault(found[1], number) != number:
                raise self.file.error(number, f"{found[1]} is defined on line {self._lines[found[1]]} already")
            parts = tuple((int(start), int(end)) for start, end in map(str.split, found[3].split(";")))
            self._spans[found[1]], self._features[found[1]][LABEL] = Quoted(parts, found[4]), found[2]
        elif found := RELATION.fullmatch(line):
            if self.annotation.takes_link(found[1]):
                self._links.append((number, [found[3], found[5]]))
        elif found := EQUIVALENCE.fullmatch(line):
            if self.annotation.takes_link(found[1], joins_equals=True):
                self._links.append((number, found[2].split()))
        elif found := _EVENT.fullmatch(line):
            self._triggers[found[1]] = found[2]
            self.annotation.extras["events"] += 1
        elif found := _FEATURE.fullmatch(line):
            self._features[found[2]][found[1]] = found[3] or found[1]
        elif line.startswith("#"):
            self.annotation.extras["notes"] += 1
        else:
            expected = "'T1<tab>LABEL START END<tab>TEXT' or 'R1<tab>LABEL Arg1:T1 Arg2:T2'"
            raise self.file.error(number, f"expected a line of brat, such as {expected}; found {shorten(line)}")

    def document(self, pair: Pair) -> Document:
        text = pair.text.removeprefix(_BOM)
        try:
            spans = locate(self._spans, text, has_mark=text != pair.text)
        except MisplacedError as error:
            raise self.file.error(self._lines[error.key], error.cause) from None
        no_mentions = set(self._triggers.values())
        for number, ids in self._links:
            keys = [self._triggers.get(each, each) for each in ids]
            if missing := next((key for key in keys if key not in spans), None):
                raise self.file.error(number, f"links {missing}, which no line defines as a span")
            self.annotation.link(keys)
            no_mentions.difference_update(keys)
        for key, parts in spans.items():
            if key not in no_mentions:
                self.annotation.add_span(key, parts, self._features[key])
        return self.annotation.document(1, None, text, pair)
