"""The one type that carries a text and its coreference through everything."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field, replace

ROOT = -1  # the parent of a word that has none
NO_SPEAKER = "-"  # the speaker of a word that has none, in a document where others do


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
    type: str | None = field(default=None, compare=False)  # such as "person", if its file says


@dataclass(frozen=True, slots=True)
class EmptyNode:
    """What CoNLL-U says of a word that the text lacks. Ids count within the sentence, as in the file."""

    id: str  # "8.1" follows word 8
    dependencies: tuple[tuple[str, str], ...] = ()  # the parent's id and the relation, such as ("9", "nsubj")
    is_added: bool = False  # the input did not count it among its words


@dataclass(frozen=True, slots=True)
class Source:
    """Where a document was read."""

    format: str  # "conll", "conllu", "jsonl" or "text"
    path: str
    line: int
    is_named: bool = True  # False if the file gave the document no name, so that it got the file's

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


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
    empty_nodes: dict[int, EmptyNode] = field(default_factory=dict, compare=False)  # by word, where more is known
    parents: list[int] | None = field(default=None, compare=False, repr=False)  # each word's parent word, or ROOT
    source: Source | None = field(default=None, compare=False)
    original: Original | None = field(default=None, compare=False, repr=False)  # all else that its file held
    layout: str | None = None  # "markdown" or "html", if `text` is that and the words are its prose alone

    @property
    def sentence_ranges(self) -> list[tuple[int, int]]:
        """Each sentence's first word, and the word after its last."""
        return list(zip(self.sentence_starts, [*self.sentence_starts[1:], len(self.words)], strict=False))

    def sentence_range_at(self, word: int) -> tuple[int, int]:
        """That of the sentence which holds this word."""
        starts, following = self.sentence_starts, bisect_right(self.sentence_starts, word)
        start = starts[following - 1] if following else 0
        stop = starts[following] if following < len(starts) else len(self.words)
        return start, stop

    @property
    def sentences(self) -> list[list[str]]:
        return [self.words[start:stop] for start, stop in self.sentence_ranges]

    @property
    def real_words(self) -> list[str]:
        """The words without the empty nodes."""
        return [word for index, word in enumerate(self.words) if index not in self.empty_words]

    @property
    def added_words(self) -> frozenset[int]:
        """The empty nodes that the input did not count among its words, such as those that a resolver found."""
        return frozenset(word for word, node in self.empty_nodes.items() if node.is_added)

    def with_entities(self, entities: list[Entity]) -> Document:
        """The same text with other entities, such as a resolver's."""
        return replace(self, entities=entities)

    def without_heads(self) -> Document:
        """The same entities, with no stated head on any mention."""
        return self.with_entities([Entity([Mention(m.word_ranges) for m in each.mentions]) for each in self.entities])

    def is_zero(self, mention: Mention) -> bool:
        """Whether the mention lies wholly on empty nodes."""
        return mention.first_word in self.empty_words and self.empty_words.issuperset(mention.word_indices)

    def head_of(self, mention: Mention) -> int:
        """The mention's stated head, else its highest word in the tree, else its first word."""
        if mention.head_word is not None:
            return mention.head_word
        if self.parents is None:
            return mention.first_word
        parents, words = self.parents, set(mention.word_indices)
        tops = [word for word in words if parents[word] not in words]

        def rank(word: int) -> tuple[bool, bool, int, int]:
            is_punctuation = not any(map(str.isalnum, self.words[word]))
            return word in self.empty_words, is_punctuation, _depth(word, parents), word

        return min(tops, key=rank, default=mention.first_word)

    def char_span(self, mention: Mention) -> tuple[int, int]:
        """The mention's place in `text`, end exclusive."""
        if self.char_spans is None:
            raise ValueError(f"document {self.name} has no character offsets")
        return self.char_spans[mention.first_word][0], self.char_spans[mention.last_word][1]


class Original:
    """All that a file held about a document, to write it back as it was. Each format has a subclass for its writer."""

    def __init__(self, document: Document) -> None:
        self.name = document.name
        self.has_faulty_brackets = False
        self._text = self._text_of(document)
        self._entities = document.entities
        self._coreference = _coreference_of(document)

    def has_text_of(self, document: Document) -> bool:
        """Whether the document's words, sentences and speakers are still those that were read."""
        return self._text == self._text_of(document)

    def has_entities_of(self, document: Document) -> bool:
        """Whether the file's brackets say what its entities say: none skipped, and nothing replaced or changed."""
        is_same = document.entities is self._entities and self._coreference == _coreference_of(document)
        return is_same and not self.has_faulty_brackets

    def with_empty_nodes_of(self, document: Document) -> Original:
        """For the same text with other empty nodes. Only a format that counts them among its words has to change."""
        return self

    def columns(self) -> dict[str, list[str]]:
        """Annotation that gives each word a value ("_" for none), by a name that all formats share where they can."""
        return {}

    def extras(self) -> Counter[str]:
        """Whatever else no other format can hold, counted by kind."""
        return Counter()

    def _text_of(self, document: Document) -> object:
        speakers = tuple(document.speakers or ())
        return tuple(document.words), tuple(document.sentence_starts), speakers, document.empty_words


def _coreference_of(document: Document) -> object:
    return [(entity.name, mention, mention.head_word) for entity in document.entities for mention in entity.mentions]


def _depth(word: int, parents: list[int]) -> int:
    path = set()
    while word != ROOT and word not in path:  # a faulty tree may have a cycle
        path.add(word)
        word = parents[word]
    return len(path)
