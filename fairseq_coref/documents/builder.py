"""What all readers share: their options, the file being read, and a document under construction."""

import logging
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from fairseq_coref.documents.document import NO_SPEAKER, ROOT, Document, Entity, Mention, Source
from fairseq_coref.documents.names import genre_from_name
from fairseq_coref.errors import FormatError, InputError

log = logging.getLogger(__name__)

MAX_DOCUMENT_LINES = 10_000_000
MARKUP = ("markdown", "html")
TEXT_LAYOUTS = ("text", *MARKUP)
BLANKS = frozenset({"", "-", "_"})  # how files say "no value"
ANNOTATOR_HELP = (
    "whose annotation to read from a tool's export, in order of preference (default: curated, or the only one)"
)
LINKED_BY_HELP = "a tool's relations, layers or features that mean coreference (default: told from their names)"
_LISTED_FAULTS = 10
_ESCAPED_STOPS = {"/.": ".", "/?": "?"}  # as OntoNotes ends the sentences of speech


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None  # such as "conllu", "brat" or "text"; None tells it from the name and the content
    language: str | None = None  # of documents that do not state theirs; it chooses the tokenizer of raw text
    skip_faulty_brackets: bool = False  # leave out brackets that lack a partner, with a counted warning
    accept_raw_text: bool = False  # read a file that is in no corpus format as one document of raw text
    transcript: bool = False  # in raw text, a line that starts with `NAME:` starts a turn of that speaker
    clusters_field: str | None = None  # the field of JSON lines to take entities from, which every line must have
    annotators: tuple[str, ...] = ()  # whose version of a document to read from a tool's export, by preference
    linked_by: tuple[str, ...] = ()  # a tool's relations, layers or features that mean coreference
    layout: str | None = None  # of raw text, from `TEXT_LAYOUTS`; None tells it from a file's name

    def __post_init__(self) -> None:
        check_layout(self.layout)
        if self.transcript and self.layout in MARKUP:
            raise InputError(
                f"a transcript is read as plain text, so --transcript does not go with --layout {self.layout}"
            )


def check_layout(layout: str | None) -> None:
    if layout is not None and layout not in TEXT_LAYOUTS:
        raise InputError(f"the layout must be one of {', '.join(TEXT_LAYOUTS)}, not {layout!r}")


@dataclass
class InputFile:
    """One file while it is read."""

    path: str
    format: str
    options: ReadOptions
    name: str = ""  # for documents that have none
    document_count: int = 0
    skipped_lines: list[int] = field(default_factory=list)

    def error(self, line: int | None, cause: str) -> FormatError:
        return FormatError(self.path, line, cause)

    def faulty_bracket(self, line: int, cause: str) -> None:
        """Refuse the file, unless the user has asked to go on without such brackets."""
        if not self.options.skip_faulty_brackets:
            raise self.error(line, f"{cause}; --skip-faulty-brackets goes on without such brackets")
        self.skipped_lines.append(line)

    def check_length(self, lines: list[str], line: int) -> None:
        if len(lines) > MAX_DOCUMENT_LINES:
            raise self.error(line, f"the document is longer than {MAX_DOCUMENT_LINES:,} lines")

    def report_skipped(self) -> None:
        if lines := sorted(self.skipped_lines):
            listed = ", ".join(map(str, lines[:_LISTED_FAULTS])) + (", ..." if len(lines) > _LISTED_FAULTS else "")
            plural = "s" if len(lines) > 1 else ""
            log.warning("%s: skipped %d faulty bracket%s (line%s %s)", self.path, len(lines), plural, plural, listed)

    def document(
        self,
        line: int,
        name: str | None,
        words: list[str],
        speakers: list[str] | None = None,
        genre: str | None = None,
        language: str | None = None,
        **fields: Any,
    ) -> Document:
        """The file's next document, in the same form whichever format it came in."""
        if self.options.layout in MARKUP and words and not fields.get("layout"):
            raise self.error(line, f"is cut into words already; only a text is read as {self.options.layout}")
        source = Source(self.format, self.path, line, is_named=bool(name))
        name = compose(name or (f"{self.name}-{self.document_count + 1}" if self.document_count else self.name))
        self.document_count += 1
        spellings = {each: NO_SPEAKER if each in BLANKS else compose(each) for each in set(speakers or ())}
        if fields.get("text") is None:
            words = [_ESCAPED_STOPS.get(word, word) for word in words]
        return Document(
            name=name,
            words=[word if word.isascii() else compose(word) for word in words],
            speakers=[spellings[each] for each in speakers] if speakers and spellings.keys() - BLANKS else None,
            genre=genre or genre_from_name(name),
            language=language or self.options.language,
            source=source,
            **fields,
        )


def listed_names(text: str) -> tuple[str, ...]:
    """From the value of a flag, such as `anna, ben`."""
    return tuple(filter(None, map(str.strip, text.split(","))))


def compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def collect_entities(mentions_by_name: dict[str, list[Mention]]) -> list[Entity]:
    return [Entity(sorted(mentions), name) for name, mentions in mentions_by_name.items() if mentions]


def shorten(value: object) -> str:
    """A value from a file, cut short enough to quote in a message."""
    shown = repr(value)
    return shown if len(shown) <= 50 else f"{shown[:47]}..."


def sentence_parents(document: Document, heads: list[str]) -> list[int] | None:
    """Each word's parent in the document, from its parent's number in the sentence. None if there is no tree."""
    parents = []
    for start, stop in document.sentence_ranges:
        words = [word for word in range(start, stop) if word not in document.empty_words]
        by_number = {str(number): word for number, word in enumerate(words, 1)}
        parents += [by_number.get(head, ROOT) for head in heads[start:stop]]
    has_tree = any(parent != ROOT and word not in document.empty_words for word, parent in enumerate(parents))
    return parents if has_tree else None
