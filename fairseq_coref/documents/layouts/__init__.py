"""Which characters of a file are prose, and how to put other prose in their place."""

from pathlib import PurePath

from fairseq_coref.documents.layouts.html import Html
from fairseq_coref.documents.layouts.layout import Layout
from fairseq_coref.documents.layouts.markdown import Markdown
from fairseq_coref.documents.layouts.plain import Lines, Prose, Sentences, Text, is_wrapped
from fairseq_coref.documents.layouts.subtitles import SubRip, WebVtt
from fairseq_coref.errors import InputError

__all__ = ["LAYOUTS", "Layout", "is_wrapped", "layout_from_name", "read_layout"]

LAYOUTS: dict[str, type[Layout]] = {
    "lines": Lines,
    "sentences": Sentences,
    "prose": Prose,
    "text": Text,
    "markdown": Markdown,
    "html": Html,
    "srt": SubRip,
    "vtt": WebVtt,
}


def layout_from_name(name: str) -> str | None:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    return next((layout for layout, kind in LAYOUTS.items() if suffix in kind.suffixes), None)


def read_layout(source: str, layout: str, name: str = "<text>", verbatim: bool = False) -> Layout:
    """`name` is for errors. With `verbatim`, the sentences of a plain layout spell out all of the source."""
    if not isinstance(source, str):
        raise TypeError(f"expected a text as a string, but got {type(source).__name__}")
    if layout not in LAYOUTS:
        raise InputError(f"the layout must be one of {', '.join(LAYOUTS)}, not {layout!r}")
    return LAYOUTS[layout](source, name, verbatim)
