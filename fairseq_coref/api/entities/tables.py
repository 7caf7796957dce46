"""The rows as lines of a table, of CSV or of JSON. Users' text stays text in each."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from tabulate import tabulate

from fairseq_coref.api.entities.rows import EntityRow
from fairseq_coref.tables import csv_line, format_cell

_CELL_CHARS = 44  # in the table
_COLUMNS = ["document", "entity", "name", "other_names", "mentions", "pronouns", "file", "line", "sentence"]


def table_lines(rows: Sequence[EntityRow]) -> Iterator[str]:
    """A table for each document. Long cells are cut short."""
    tables = [(name, list(own)) for name, own in groupby(rows, lambda row: row.document)]
    for number, (name, own) in enumerate(tables):
        if len(tables) > 1:
            yield "\n" * bool(number) + format_cell(name)
        cells = [
            [_cut(row.name), _fitted(row.other_names), f"{row.mentions:,}", _fitted(row.pronouns), str(row.first)]
            for row in own
        ]
        yield tabulate(
            [list(map(format_cell, each)) for each in cells],
            ["name", "other names", "mentions", "pronouns", "first at"],
            disable_numparse=True,
            colalign=["left", "left", "right", "left", "left"],
        )


def csv_lines(rows: Sequence[EntityRow]) -> Iterator[str]:
    for cells in [_COLUMNS, *(map(row.to_dict().__getitem__, _COLUMNS) for row in rows)]:
        yield csv_line(map(_csv_cell, cells))


def json_lines(rows: Sequence[EntityRow]) -> Iterator[str]:
    """One array, with an entity on each line."""
    yield "["
    for number, row in enumerate(rows, 1):
        line = json.dumps(row.to_dict(), ensure_ascii=False) + "," * (number < len(rows))
        yield line.encode(errors="backslashreplace").decode()  # a file's name may be no Unicode
    yield "]"


FORMATS: dict[str, Callable[[Sequence[EntityRow]], Iterator[str]]] = {
    "table": table_lines,
    "csv": csv_lines,
    "json": json_lines,
}


def _csv_cell(value: object) -> object:
    return " | ".join(f"{text} ({count})" for text, count in value.items()) if isinstance(value, dict) else value


def _fitted(counts: Mapping[str, int]) -> str:
    """As many as fit, and at least one."""
    shown: list[str] = []
    for text, count in counts.items():
        item = f"{_cut(text)} ({count})"
        if shown and len(", ".join([*shown, item])) > _CELL_CHARS:
            return ", ".join([*shown, f"+{len(counts) - len(shown)}"])
        shown.append(item)
    return ", ".join(shown)


def _cut(text: str) -> str:
    return text if len(text) <= _CELL_CHARS else f"{text[: _CELL_CHARS - 1]}…"
