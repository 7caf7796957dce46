"""Reads a file of raw text as one document. Of Markdown and HTML, only the prose becomes words."""

from collections.abc import Iterable, Iterator

from fairseq_coref.documents.builder import MARKUP, InputFile, ReadOptions
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.lines import whole_text
from fairseq_coref.documents.text import NO_TURNS, segment_input
from fairseq_coref.errors import FormatError


def read_text(blocks: Iterable[str], file: InputFile, only_check: bool = False) -> Iterator[Document]:
    """`only_check` finds the same faults sooner, by taking the text for a single word."""
    text, options = whole_text(blocks, file.path), file.options
    prose, speakers = None, None
    if layout := _markup(file.path, options):
        from fairseq_coref.documents.prose import Prose  # slow, and most corpora come tokenised

        try:
            prose = Prose(text, layout)
        except FormatError as error:
            raise file.error(error.line, f"{error.cause}; --layout text reads markup as words") from None
    if only_check and not options.transcript:
        words, starts, char_spans = [text] if text.strip() else [], [0], None
    elif prose:
        words, starts, char_spans = prose.cut(options.language)
    else:
        char_spans, starts, speakers = segment_input(text, options.language, options.transcript)
        if options.transcript and char_spans and not speakers:
            raise file.error(None, NO_TURNS)
        words = [text[start:end] for start, end in char_spans]
    yield file.document(
        1, None, words, speakers, sentence_starts=starts, text=text, char_spans=char_spans, layout=layout
    )


def markup_of(name: str) -> str | None:
    """The layout that a file's name tells, if that has markup."""
    from fairseq_coref.documents.layouts import layout_from_name

    layout = layout_from_name(name)
    return layout if layout in MARKUP else None


def _markup(name: str, options: ReadOptions) -> str | None:
    if options.layout or options.transcript:
        return options.layout if options.layout in MARKUP else None
    return markup_of(name)
