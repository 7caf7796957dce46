"""Tables for a terminal."""

from collections.abc import Iterable, Sequence

from tabulate import tabulate


def format_table(headers: Sequence[str], rows: Iterable[Iterable[str | float | None]]) -> str:
    """Names on the left, and all else on the right. Fractions get two decimals."""
    cells, aligned = [list(map(format_cell, row)) for row in rows], ["left", *["right"] * (len(headers) - 1)]
    return tabulate(cells, list(map(format_cell, headers)), disable_numparse=True, colalign=aligned)


def format_cell(value: str | float | None) -> str:
    """Users' text must neither break a row nor steer the terminal."""
    text = "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
