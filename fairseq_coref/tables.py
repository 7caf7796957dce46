"""Tables for a terminal, a spreadsheet or a paper. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# Where a spreadsheet would start a formula. In many countries it cuts cells at semicolons.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@＝＋－＠])""")
# Also what GitHub would make a formula, a link or an emoji of.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~$@:^{}]|(?<=www)\.")
_LATEX_SPECIAL = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[*"}  # at the start of a row, these would belong to the line break before
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
    }
)
_LATEX_LIGATURE = re.compile(r"([-',])(?=\1)")
_NEGATIVE = re.compile(r"-(?=\d)")


def format_table(headers: Sequence[str], rows: Iterable[Iterable[str | float | None]]) -> str:
    """Names on the left, and all else on the right. Fractions get two decimals."""
    cells, aligned = [list(map(format_cell, row)) for row in rows], ["left", *["right"] * (len(headers) - 1)]
    return tabulate(cells, list(map(format_cell, headers)), disable_numparse=True, colalign=aligned)


def format_cell(value: str | float | None) -> str:
    """Users' text must neither break a row nor steer the terminal."""
    text = "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def markdown_table(headers: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    head, *cells = ([_MARKDOWN_SPECIAL.sub(r"\\\g<0>", format_cell(cell)) for cell in row] for row in [headers, *rows])
    return tabulate(cells, head, "pipe", disable_numparse=True, colalign=["left", *["right"] * (len(head) - 1)])


def latex_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A `tabular` that needs no package. All cells of a row but its first hold figures."""
    cells = [[_latex(name), *(_NEGATIVE.sub("$-$", _latex(cell)) for cell in figures)] for name, *figures in rows]
    aligned = ["left", *["right"] * (len(headers) - 1)]
    return tabulate(cells, list(map(_latex, headers)), "latex_raw", disable_numparse=True, colalign=aligned)


def csv_line(cells: Iterable[object]) -> str:
    """A string that a spreadsheet would take for a formula gets an apostrophe."""
    safe = (
        _FORMULA.sub(r"\1'", _CONTROL.sub(lambda found: format_cell(found[0]), cell)) if isinstance(cell, str) else cell
        for cell in cells
    )
    csv.writer(line := io.StringIO(), lineterminator="").writerow(safe)
    return line.getvalue()


def _latex(text: str) -> str:
    return _LATEX_LIGATURE.sub(r"\1{}", format_cell(text).translate(_LATEX_SPECIAL))
