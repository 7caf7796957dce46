"""Reads the coreference of WebAnno TSV: chain layers, and span layers with relations on them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from fairseq_coref.documents.builder import InputFile, shorten
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.standoff.annotation import Annotation, Doubts
from fairseq_coref.documents.formats.standoff.file_names import name_from_stem
from fairseq_coref.documents.formats.webanno.escapes import unescape
from fairseq_coref.documents.formats.webanno.projects import version_at
from fairseq_coref.documents.formats.webanno.table import Layer, Table, Unit, read_tables

_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_SPAN_ID = re.compile(r"\[(\d+)\]$")
_CHAIN_LINK = re.compile(r"(.*)->(\d{1,9})-(\d{1,9})")
_SOURCE = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")
_OF_MENTIONS = re.compile(r"mention|markable|referent|coref|^Span$", re.IGNORECASE)
_OF_EVERY_TOKEN = ("POS", "Token")  # a relation may rest on these, but most of their spans are no mentions
_UNNAMED = "Relation"  # INCEpTION's layer for relations of any kind
_NO_VALUE = ("*", "_")


@dataclass
class _Span:
    start: int
    end: int
    features: dict[str, str] = field(default_factory=dict)

    def cover(self, unit: Unit) -> None:
        self.start, self.end = min(self.start, unit.char_span[0]), max(self.end, unit.char_span[1])


def read_webanno(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    version = version_at(Path(file.path))
    file.name = name_from_stem(Path(version.document).stem if version else file.name)
    doubts = Doubts()
    for table in read_tables(lines, file):
        annotation = Annotation(file, doubts)
        _Layers(table, annotation).read()
        yield annotation.document(table.line, None, table.text, table.lines, table.tokens)
    doubts.report(file.path)


class _Layers:
    def __init__(self, table: Table, annotation: Annotation) -> None:
        self.table, self.annotation, self.file = table, annotation, annotation.file
        self._units = {unit.id: unit for unit in table.units}
        self._spans: dict[str, dict[Hashable, _Span]] = defaultdict(dict)  # by layer
        self._keys_at: dict[tuple[str, str], dict[str, Hashable]] = defaultdict(dict)  # by layer and unit, then by id
        self._linked: dict[str, set[Hashable]] = defaultdict(set)  # by layer

    def read(self) -> None:
        readers = {"SP": self._read_spans, "CH": self._read_chains, "RL": self._read_relations}
        for kind, read in readers.items():
            for layer in self.table.layers:
                if layer.kind == kind:
                    read(layer)
        holding = {layer.name for layer in self.table.layers if layer.kind == "SP" and self._holds_mentions(layer)}
        for name, spans in self._spans.items():
            for key, span in spans.items():
                if name in holding or key in self._linked[name]:
                    self.annotation.add_span(key, ((span.start, span.end),), span.features)
                else:
                    self.annotation.extras[f"spans of the layer {name.rpartition('.')[2]}"] += 1
        if self._spans and not holding and not any(self._linked.values()) and not self._has_chains():
            for name in self._spans:
                self.annotation.doubts.add(
                    "layers without coreference, unless --linked-by names them or a feature", name.rpartition(".")[2]
                )

    def _has_chains(self) -> bool:
        return any(layer.kind == "CH" for layer in self.table.layers)

    def _holds_mentions(self, layer: Layer) -> bool:
        """Whether its spans are mentions even if nothing links them."""
        if {layer.short_name, *layer.columns.values()} & set(self.file.options.linked_by):
            return True
        if self._linked[layer.name]:
            return layer.short_name not in _OF_EVERY_TOKEN
        return bool(_OF_MENTIONS.search(layer.short_name)) and not self._has_chains()

    def _read_spans(self, layer: Layer) -> None:
        """A span has a number only if it shares a unit with another, or covers several."""
        slots = {place + 1 for place, feature in layer.columns.items() if feature.startswith("ROLE_")}  # their targets
        columns = [(place, feature) for place, feature in layer.columns.items() if place not in slots]
        for unit in self.table.units:
            for place, feature in columns:
                for depth, item in enumerate(_stack(unit.cells[place])):
                    number = _SPAN_ID.search(item)
                    key = (layer.name, number[1]) if number else (layer.name, unit.id, depth)
                    span = self._spans[layer.name].setdefault(key, _Span(*unit.char_span))
                    span.cover(unit)
                    self._keys_at[layer.name, unit.id].setdefault(number[1] if number else "0", key)
                    if (value := item[: number.start()] if number else item) not in _NO_VALUE:
                        span.features[feature] = unescape(value)

    def _read_chains(self, layer: Layer) -> None:
        links: dict[tuple[int, int], tuple[_Span, str]] = {}  # by chain and place in it, with the label to the next
        for unit in self.table.units:
            stacks = [_stack(unit.cells[place]) for place in layer.columns]
            found = [link for stack in stacks for link in map(_CHAIN_LINK.fullmatch, stack) if link]
            if len(found) != max(map(len, stacks)):
                cells = shorten("\t".join(unit.cells[place] for place in layer.columns))
                raise self.file.error(unit.line, f"expected a link such as '*->1-2' for each mention, found {cells}")
            types = next((stack for stack in stacks if stack and not _CHAIN_LINK.fullmatch(stack[0])), [])
            for depth, link in enumerate(found):
                span, _ = links.setdefault((int(link[2]), int(link[3])), (_Span(*unit.char_span), _label(link[1])))
                span.cover(unit)
                if depth < len(types) and (value := _label(_SPAN_ID.sub("", types[depth]))):
                    span.features["referenceType"] = value
        for place, (span, _) in links.items():
            self.annotation.add_span((layer.name, place), ((span.start, span.end),), span.features)
        for place, following in pairwise(sorted(links)):
            if place[0] == following[0] and self.annotation.takes_link(links[place][1], layer.short_name, True):
                self.annotation.link([(layer.name, place), (layer.name, following)])

    def _read_relations(self, layer: Layer) -> None:
        """A relation stands at its target. Its last column names its source, and its first the label."""
        *features, last = layer.columns
        base = layer.columns[last].removeprefix("BT_")
        name = "" if layer.short_name == _UNNAMED and _UNNAMED not in self.file.options.linked_by else layer.short_name
        for unit in self.table.units:
            stacks = [_stack(unit.cells[place]) for place in features]
            for depth, item in enumerate(_stack(unit.cells[last])):
                if layer.short_name == "Dependency":
                    self.annotation.extras["dependencies"] += 1
                    continue
                labels = (_label(stack[depth]) for stack in stacks if depth < len(stack))
                if not self.annotation.takes_link(next(filter(None, labels), ""), name):
                    continue
                if not (found := _SOURCE.fullmatch(item)):
                    raise self.file.error(unit.line, f"expected a token such as '1-3[2_1]', found {shorten(item)}")
                ends = [(found[1], found[2] or "0"), (unit.id, found[3] or "0")]
                self.annotation.link([self._linked_span(base, *end, unit.line) for end in ends])

    def _linked_span(self, base: str, unit_id: str, number: str, line: int) -> Hashable:
        """The span with this number on a unit, where 0 stands for the one that needs no number."""
        names = [layer.name for layer in self.table.layers if layer.kind == "SP"]
        for name in [base] if base in names else [] if base.endswith(".Token") else names:
            keys = self._keys_at.get((name, unit_id), {})
            if key := keys.get(number) or (next(iter(keys.values())) if number == "0" and len(keys) == 1 else None):
                self._linked[name].add(key)
                return key
        if base.endswith(".Token") and unit_id in self._units:
            self._spans[base][base, unit_id] = _Span(*self._units[unit_id].char_span)
            self._linked[base].add((base, unit_id))
            return base, unit_id
        which = "span" if number == "0" else f"span [{number}]"
        raise self.file.error(line, f"a relation links the {which} at {unit_id}, but the layer {base} has none there")


def _stack(cell: str) -> list[str]:
    return [] if cell == "_" else _STACKED.findall(cell)


def _label(value: str) -> str:
    return "" if value in _NO_VALUE else unescape(value)
