"""Mentions as HTML, for the page and for notebooks."""

from collections.abc import Callable
from html import escape

from fairseq_coref.api.view.layout import Content, Piece, rows_of
from fairseq_coref.api.view.lettering import EmptyWord
from fairseq_coref.api.view.picture import Picture
from fairseq_coref.documents import Document

MAX_SNIPPET_WORDS = 5000
_FIRST_HUE, _GOLDEN_ANGLE = 210, 137.5
_MAX_HEIGHT = 3

Tags = Callable[[Piece, int], tuple[str, str]]  # what stands before and after a piece of a certain height


def hue(number: int) -> int:
    """Entities with near numbers get hues that lie far apart."""
    return round(_FIRST_HUE + (number - 1) * _GOLDEN_ANGLE) % 360


def html_of(content: Content, tags: Tags, empty_word: str = "{}") -> str:
    """`empty_word` is the HTML of an empty node, with {} for its letters."""
    return _html_and_height(content, tags, empty_word)[0]


def _html_and_height(content: Content, tags: Tags, empty_word: str) -> tuple[str, int]:
    """A piece's height is how deep other pieces nest within it. A higher one gets a larger box."""
    parts, height = [], 0
    for item in content:
        if isinstance(item, EmptyWord):
            parts.append(empty_word.format(escape(item)))
        elif isinstance(item, str):
            parts.append(escape(item, quote=False))
        else:
            inner, inner_height = _html_and_height(item.content, tags, empty_word)
            before, after = tags(item, inner_height)
            parts += before, inner, after
            height = max(height, min(inner_height + 1, _MAX_HEIGHT))
    return "".join(parts), height


def to_snippet(document: Document) -> str:
    """An HTML fragment for a notebook. It has no script, style sheet or id, so any number can share a page."""
    lines = []
    for row in rows_of(Picture.of(document)):
        if row.first_word >= MAX_SNIPPET_WORDS:
            rest = sum(word not in document.empty_words for word in range(row.first_word, len(document.words)))
            lines.append(f"<div><em>… and {rest:,} more words; <code>to_html</code> shows them all.</em></div>")
            break
        speaker = "" if row.speaker is None else f"<b><bdi>{escape(row.speaker)}</bdi>:</b> "
        text = html_of(row.cells[0], _inline_tags)
        lines.append(f'<div dir="{row.direction}" style="text-align:start">{speaker}{text}</div>')
    # Jupyter would typeset whatever stands between two dollar signs, but for these classes.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="line-height:2.3">{"".join(lines)}</div>'


def _inline_tags(piece: Piece, height: int) -> tuple[str, str]:
    """Translucent colours suit a light theme and a dark one."""
    color = f"hsla({hue(piece.mark.number)},70%,50%,"
    border = "solid" if piece.is_first and piece.is_last else "dashed"
    box = f"background:{color}.18);border:1px {border} {color}.8);border-radius:4px;padding:{1 + 2 * height}px 3px"
    label = f'<sub style="font-weight:bold;padding:0 2px;unicode-bidi:isolate">{piece.mark.number}</sub>'
    return f'<span style="{box}">', f"{label}</span>"
