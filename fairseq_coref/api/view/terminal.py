"""Text with brackets, in colour if the terminal takes it."""

import os
import sys
from collections.abc import Iterator

from fairseq_coref.api.view.layout import Content, rows_of
from fairseq_coref.api.view.lettering import visible
from fairseq_coref.api.view.picture import Picture
from fairseq_coref.documents import Document

_COLORS = ("36", "33", "35", "32", "94", "96", "93", "95", "92")  # of the terminal's own theme; red is for errors
_BOLD, _FAINT, _ERROR = "1", "2", "1;31"
_SIDES = ("gold       ", "predicted  ")

Run = tuple[str, str]  # a text and its style


def to_ansi(document: Document, *, color: bool | None = None) -> str:
    """The document's text, with each mention as `[words]N`, where N counts the entities from 1.

    Without `color`, there is colour if standard output is a terminal and `NO_COLOR` is not set.
    """
    return "\n".join(lines_of(Picture.of(document), color))


def lines_of(picture: Picture, color: bool | None, with_heading: bool = False) -> Iterator[str]:
    if color is None:
        is_terminal = sys.stdout is not None and sys.stdout.isatty()
        color = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for runs in _lines(picture, with_heading):
        yield "".join(f"\x1b[{style}m{text}\x1b[0m" if color and style else text for text, style in runs)


def _lines(picture: Picture, with_heading: bool) -> Iterator[list[Run]]:
    if with_heading:
        score = f"  CoNLL {picture.tally.conll:.1f}" if picture.tally else ""
        yield [(f"# {visible(picture.document.name)}{score}", _BOLD)]
    for row in rows_of(picture):
        speaker = [] if row.speaker is None else [(f"{row.speaker}:", _BOLD), (" ", "")]
        if len(row.cells) == 1:
            yield [*speaker, *_runs(row.cells[0], "")]
            continue
        yield []
        for side, cell in zip(_SIDES, row.cells, strict=True):
            yield [(side, _FAINT), *speaker, *_runs(cell, "")]


def _runs(content: Content, style: str) -> list[Run]:
    runs: list[Run] = []
    text = ""
    for item in content:
        if isinstance(item, str):
            is_after_number = runs and not text and item[:1].isdigit()
            text += f" {item}" if is_after_number else item
            continue
        mark = item.mark
        inner = _FAINT if mark.verdict == "unscored" else _COLORS[(mark.number - 1) % len(_COLORS)]
        runs += [(text, style), ("[" if item.is_first else "[…", inner), *_runs(item.content, inner)]
        runs.append((f"{'' if item.is_last else '…'}]{mark.number}", inner))
        if item.is_last and mark.remark:
            runs.append((f"({mark.remark})", _ERROR))
        text = ""
    return [run for run in (*runs, (text, style)) if run[0]]
