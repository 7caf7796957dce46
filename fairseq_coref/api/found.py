"""Mentions, entities and pronouns in the words and characters that the user gave."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import asdict, dataclass, field
from typing import Any

from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.document import NO_SPEAKER
from fairseq_coref.documents.reduction import count_before, ranges_among
from fairseq_coref.documents.zeros import read_zeros


@dataclass(frozen=True)
class MentionPart:
    """`result.text[start_char:end_char]`, or `result.words[first_word : last_word + 1]`."""

    text: str
    start_char: int
    end_char: int
    first_word: int
    last_word: int


@dataclass(frozen=True)
class FoundMention:
    """`result.text[start_char:end_char]`, or `result.words[first_word : last_word + 1]`.

    A discontinuous mention's offsets span its gaps, but its `text` is its parts joined by spaces. A zero has no text.
    """

    text: str
    start_char: int
    end_char: int
    first_word: int
    last_word: int
    sentence: int
    entity: int  # its place in `result.entities`
    score: float | None  # the probability that it corefers with its main mention; None where no model gave one
    speaker: str | None = None
    parts: tuple[MentionPart, ...] = field(default=(), repr=False)  # several if it is discontinuous, and none in a zero
    parent_word: int | None = None  # of a zero, the word that it depends on
    relation: str | None = None  # of a zero to that word, such as "nsubj"

    @property
    def is_zero(self) -> bool:
        return not self.parts

    @property
    def is_discontinuous(self) -> bool:
        return len(self.parts) > 1

    def to_dict(self) -> dict[str, Any]:
        """Only a zero or a discontinuous mention has the keys that are about those."""
        fields = dict(vars(self))
        parts, link = fields.pop("parts"), {key: fields.pop(key) for key in ("parent_word", "relation")}
        if self.is_zero:
            return fields | {"is_zero": True} | link
        return fields | ({"parts": list(map(asdict, parts))} if self.is_discontinuous else {})


@dataclass(frozen=True)
class FoundEntity:
    """The mentions of one referent in text order, and the one that names it best."""

    mentions: tuple[FoundMention, ...]
    main: FoundMention

    def __repr__(self) -> str:
        return f"FoundEntity(main={self.main.text!r}, mentions={[mention.text for mention in self.mentions]!r})"

    def to_dict(self) -> dict[str, Any]:
        return {"main": self.main.to_dict(), "mentions": [mention.to_dict() for mention in self.mentions]}


@dataclass(frozen=True)
class FoundPronoun:
    """A personal pronoun, be it in an entity or not."""

    text: str
    start_char: int
    end_char: int
    word: int
    entity: int | None  # its place in `result.entities`
    antecedent_probability: float | None  # that an earlier mention refers to the same; None where no model gave one


class Locator:
    """Takes a document's mentions to the user's words, which lack the zeros that were added."""

    def __init__(self, document: Document) -> None:
        assert document.text is not None and document.char_spans is not None
        self._document, self._text, self._char_spans = document, document.text, document.char_spans
        self.given_before = count_before(document, document.added_words)  # by the document's word
        self._real_before = count_before(document, document.empty_words)
        self._real_words = [word for word in range(len(document.words)) if word not in document.empty_words]
        self._zeros = read_zeros(document)

    def found(self, mention: Mention, entity: int, score: float | None) -> FoundMention:
        document, first_word = self._document, mention.first_word
        ranges = ranges_among(mention, self._real_before)
        parts = tuple(self._part(self._real_words[first], self._real_words[last]) for first, last in ranges)
        chars = (parts[0].start_char, parts[-1].end_char) if parts else (self._char_spans[first_word][0],) * 2
        words = self.given_before[first_word], self.given_before[mention.last_word + 1] - 1
        sentence = bisect_right(document.sentence_starts, first_word) - 1
        speaker = document.speakers[first_word] if document.speakers else NO_SPEAKER
        zero = None if parts else self._zeros.get(document.head_of(mention))
        return FoundMention(
            " ".join(part.text for part in parts),
            chars[0],
            chars[1],
            *words,
            sentence,
            entity,
            score,
            speaker=None if speaker == NO_SPEAKER else speaker,
            parts=parts,
            parent_word=None if zero is None else self.given_before[zero.parent],
            relation=None if zero is None else zero.relation or None,
        )

    def _part(self, first_word: int, last_word: int) -> MentionPart:
        start, end = self._char_spans[first_word][0], self._char_spans[last_word][1]
        words = self.given_before[first_word], self.given_before[last_word]
        return MentionPart(self._text[start:end], start, end, *words)
