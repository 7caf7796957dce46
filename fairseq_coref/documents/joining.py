"""Several documents as one, such as a book's chapters."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.document import NO_SPEAKER, Document, Entity, Mention
from fairseq_coref.errors import InputError

log = logging.getLogger(__name__)

_BETWEEN = "\n\n"
_NUMBER = re.compile(r"[0-9]{1,18}")


@dataclass(slots=True)
class JoinedDocument(Document):
    parts: Sequence[Document] = field(default=(), compare=False, repr=False)


def join_documents(documents: Iterable[Document], name: str | None = None) -> Document:
    """One document with the words, speakers and entities of all. It has a text if they all have one.

    They keep their order, except that `chapter10.txt` moves behind `chapter9.txt` where a plain sort put it before.
    """
    parts: list[Document] = []
    for document in documents:
        if not isinstance(document, Document):
            raise InputError(f"only Documents can be joined, not {shorten(document)}; see make_document and read")
        parts += [document] if document.entities else _parts_of(document)  # its parts lack what a resolver found
    parts = _in_chapter_order(parts)
    joined = JoinedDocument(name or (parts[0].name if parts else "text"), [], [])
    joined.parts = [each for part in parts for each in _parts_of(part)]
    speakers, char_spans, empty_words, num_chars = [], [], set(), 0
    for part in parts:
        first = len(joined.words)
        joined.words += part.words
        joined.sentence_starts += [first + word for word in part.sentence_starts]
        joined.entities += [Entity([_moved(mention, first) for mention in each.mentions]) for each in part.entities]
        speakers += part.speakers or [NO_SPEAKER] * len(part.words)
        empty_words |= {first + word for word in part.empty_words}
        joined.empty_nodes |= {first + word: node for word, node in part.empty_nodes.items()}
        char_spans += [(num_chars + start, num_chars + end) for start, end in part.char_spans or ()]
        num_chars += len(part.text or "") + len(_BETWEEN)
    joined.empty_words = frozenset(empty_words)
    joined.speakers = speakers if any(part.speakers for part in parts) else None
    joined.language, joined.genre = _shared(p.language for p in parts), _shared(p.genre for p in parts)
    if all(part.text is not None and part.char_spans is not None for part in parts):
        joined.text, joined.char_spans = _BETWEEN.join(part.text or "" for part in parts), char_spans
        if len({part.layout for part in parts}) == 1:
            joined.layout = parts[0].layout
    return joined


def _parts_of(document: Document) -> Sequence[Document]:
    return document.parts if isinstance(document, JoinedDocument) else [document]


def _moved(mention: Mention, words: int) -> Mention:
    ranges = tuple((first + words, last + words) for first, last in mention.word_ranges)
    return Mention(ranges, None if mention.head_word is None else mention.head_word + words)


def _shared(values: Iterable[str | None]) -> str | None:
    stated = set(values) - {None}
    return stated.pop() if len(stated) == 1 else None


def _in_chapter_order(documents: list[Document]) -> list[Document]:
    """Files whose names differ only in numbers go by those, unless their order shows that someone chose it."""

    def path(document: Document) -> str:
        return document.source.path if document.source else ""

    def numbers(document: Document) -> list[int]:
        return list(map(int, _NUMBER.findall(path(document))))

    def widths(document: Document) -> list[int]:
        return list(map(len, _NUMBER.findall(path(document))))

    ordered = []
    for _, alike in groupby(documents, lambda document: _NUMBER.split(path(document))):
        given = list(alike)
        by_number = sorted(given, key=numbers)
        is_sorted_as_text = list(map(path, sorted(given, key=widths))) == list(map(path, sorted(by_number, key=widths)))
        if is_sorted_as_text and list(map(path, given)) != list(map(path, by_number)):
            log.info("reading %s to %s in the order of their numbers", path(by_number[0]), path(by_number[-1]))
        ordered += by_number if is_sorted_as_text else given
    return ordered
