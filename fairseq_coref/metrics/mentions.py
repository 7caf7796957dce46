"""The mentions that are scored, placed on an axis that key and response share.

Key and response have the same words, but each may have empty nodes of its own, so their word indices differ. A *place*
counts the words and the empty nodes of both.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fairseq_coref.documents import Document, Mention
from fairseq_coref.metrics.settings import Settings

Ranges = tuple[tuple[int, int], ...]
ROOT = -1


@dataclass(slots=True, eq=False)
class Placed:
    """A mention on the shared axis."""

    ranges: Ranges
    head: int
    size: int
    entity: int
    source: Mention
    zero: Zero | None  # None unless the head is an empty node

    @property
    def order(self) -> tuple[int, int, int, Ranges, int]:
        return self.ranges[0][0], self.ranges[-1][1], self.size, self.ranges, self.head

    def covers(self, place: int) -> bool:
        return any(first <= place <= last for first, last in self.ranges)

    def shared_words(self, other: Placed) -> int:
        return sum(
            max(0, min(last, other_last) - max(first, other_first) + 1)
            for first, last in self.ranges
            for other_first, other_last in other.ranges
        )


@dataclass(frozen=True, slots=True)
class Zero:
    """How an empty node hangs in its sentence."""

    sentence: int
    dependencies: frozenset[tuple[int, str]]  # the parent's place or ROOT, and the relation


@dataclass(frozen=True)
class Side:
    """The scored mentions of a key or a response."""

    document: Document
    mentions: list[Placed]  # in document order
    entity_sizes: list[int]
    repeats: list[Mention]  # left out, since an earlier mention has the same words


def place_mentions(key: Document, response: Document, settings: Settings) -> tuple[Side, Side]:
    key_places, response_places = _shared_places(key, response)
    return _side(key, _Axis(key, key_places), settings), _side(response, _Axis(response, response_places), settings)


def _shared_places(key: Document, response: Document) -> tuple[Sequence[int], Sequence[int]]:
    if not key.empty_words and not response.empty_words:
        return range(len(key.words)), range(len(response.words))
    key_nodes, response_nodes = list(_nodes(key)), list(_nodes(response))
    places = {node: place for place, node in enumerate(sorted({*key_nodes, *response_nodes}))}
    return [places[node] for node in key_nodes], [places[node] for node in response_nodes]


def _nodes(document: Document) -> Iterator[tuple[int, int, int]]:
    """Sortable names for the words, which agree between two documents where their CoNLL-U ids do."""
    sentence_starts = set(document.sentence_starts)
    real_words = new_sentences = empty_nodes = 0  # the last two count from the latest real word
    for word in range(len(document.words)):
        if word not in document.empty_words:
            real_words, new_sentences, empty_nodes = real_words + 1, 0, 0
        elif word in sentence_starts:
            new_sentences, empty_nodes = new_sentences + 1, 1
        else:
            empty_nodes += 1
        yield real_words, new_sentences, empty_nodes


class _Axis:
    """Takes one document's word indices to places."""

    def __init__(self, document: Document, places: Sequence[int]) -> None:
        self.document, self.places = document, places
        # The words after which only the other document has an empty node.
        self.gaps = [word for word, (place, following) in enumerate(pairwise(places)) if following > place + 1]

    def place(self, mention: Mention, entity: int) -> Placed:
        ranges = tuple(part for first, last in mention.word_ranges for part in self._ranges(first, last))
        head_word = mention.first_word if mention.head_word is None else mention.head_word
        size = sum(last - first + 1 for first, last in ranges)
        return Placed(ranges, self.places[head_word], size, entity, mention, self._zero(head_word))

    def _ranges(self, first_word: int, last_word: int) -> Iterator[tuple[int, int]]:
        for gap in self.gaps[bisect_left(self.gaps, first_word) : bisect_left(self.gaps, last_word)]:
            yield self.places[first_word], self.places[gap]
            first_word = gap + 1
        yield self.places[first_word], self.places[last_word]

    def _zero(self, word: int) -> Zero | None:
        if word not in self.document.empty_words:
            return None
        dependencies = frozenset(
            (ROOT if parent < 0 else self.places[parent], relation)
            for parent, relation in getattr(self.document, "empty_word_deps", {}).get(word, ())
        )
        return Zero(bisect_right(self.document.sentence_starts, word), dependencies)


def identity(mention: Placed, settings: Settings) -> tuple[Ranges, int | None]:
    """What makes two mentions the same one."""
    return mention.ranges, mention.head if settings.match == "head" else None


def _side(document: Document, axis: _Axis, settings: Settings) -> Side:
    """Leaves out repeats, then singletons, then zeros: the order of the official scorers."""
    mentions: list[Placed] = []
    entity_sizes: list[int] = []
    repeats: list[Mention] = []
    seen = set()
    for entity in document.entities:
        members = []
        for mention in entity.mentions:
            placed = axis.place(mention, len(entity_sizes))
            if (name := identity(placed, settings)) in seen:
                repeats.append(mention)
            else:
                seen.add(name)
                members.append(placed)
        if settings.singletons == "drop" and len(members) == 1:
            continue
        if settings.zeros == "drop":
            members = [member for member in members if member.zero is None]
        if members:
            mentions += members
            entity_sizes.append(len(members))
    return Side(document, sorted(mentions, key=lambda mention: mention.order), entity_sizes, repeats)
