"""The one type that carries a text and its coreference through everything."""

from __future__ import annotations

from dataclasses import dataclass, field, replace


@dataclass(frozen=True, order=True, slots=True)
class Mention:
    """A set of words, as sorted, disjoint, inclusive ranges counted over the document.

    Two mentions are equal if they cover the same words.
    """

    word_ranges: tuple[tuple[int, int], ...]
    head_word: int | None = field(default=None, compare=False)

    @classmethod
    def span(cls, first_word: int, last_word: int, head_word: int | None = None) -> Mention:
        return cls(((first_word, last_word),), head_word)

    @property
    def first_word(self) -> int:
        return self.word_ranges[0][0]

    @property
    def last_word(self) -> int:
        return self.word_ranges[-1][1]

    @property
    def is_discontinuous(self) -> bool:
        return len(self.word_ranges) > 1

    @property
    def word_indices(self) -> list[int]:
        return [word for first, last in self.word_ranges for word in range(first, last + 1)]


@dataclass(slots=True)
class Entity:
    """The mentions of one referent, in document order."""

    mentions: list[Mention]
    name: str | None = field(default=None, compare=False)  # its id in the file that it came from


@dataclass(slots=True)
class Document:
    """A tokenised text with its entities."""

    name: str
    words: list[str]
    sentence_starts: list[int]  # the first word of each sentence; no sentence is empty
    entities: list[Entity] = field(default_factory=list)
    speakers: list[str] | None = None  # one for each word
    genre: str | None = None
    language: str | None = None
    text: str | None = None  # the unchanged input, where it was raw text
    char_spans: list[tuple[int, int]] | None = None  # each word's place in `text`, end exclusive
    empty_words: frozenset[int] = frozenset()  # empty nodes: words of the annotation that the text lacks

    @property
    def sentence_ranges(self) -> list[tuple[int, int]]:
        """Each sentence's first word, and the word after its last."""
        return list(zip(self.sentence_starts, [*self.sentence_starts[1:], len(self.words)], strict=False))

    @property
    def sentences(self) -> list[list[str]]:
        return [self.words[start:stop] for start, stop in self.sentence_ranges]

    def with_entities(self, entities: list[Entity]) -> Document:
        """The same text with other entities, such as a resolver's."""
        return replace(self, entities=entities)
