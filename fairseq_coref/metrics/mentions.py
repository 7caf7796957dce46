"""The mentions that are scored, placed on an axis that key and response share.

Key and response have the same words, but each may have empty nodes of its own, so their word indices differ. A *place*
counts the words and the empty nodes of both.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from fairseq_coref.documents import Document, Mention
from fairseq_coref.metrics.settings import Settings

Ranges = tuple[tuple[int, int], ...]
Parent = int | tuple[int, str]  # a place; for the root, the place of the sentence's first word and the id

_MAX_STEPS = 10  # from one empty node up to another; a faulty file may have a cycle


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
        shared = ours = theirs = 0
        while ours < len(self.ranges) and theirs < len(other.ranges):
            (first, last), (other_first, other_last) = self.ranges[ours], other.ranges[theirs]
            shared += max(0, min(last, other_last) - max(first, other_first) + 1)
            ours, theirs = ours + (last <= other_last), theirs + (other_last <= last)
        return shared


@dataclass(frozen=True, slots=True)
class Zero:
    """How an empty node hangs in its sentence, in terms that key and response share."""

    dependencies: tuple[tuple[Parent, str], ...]  # each with its relation
    anchor: Hashable  # the first parent, named without the id of any empty node


@dataclass(frozen=True)
class Side:
    """The scored mentions of a key or a response."""

    document: Document
    mentions: list[Placed]  # in document order
    entity_sizes: list[int]
    repeats: list[Mention]  # left out, since an earlier mention has the same words


def place_mentions(key: Document, response: Document, settings: Settings) -> tuple[Side, Side]:
    is_headless = key.parents is None and all(m.head_word is None for each in key.entities for m in each.mentions)
    if settings.missing_heads == "tree" and settings.match == "head" and key.entities and is_headless:
        response = replace(response.without_heads(), parents=None)  # or the same words would not be the same mention
    key_places, response_places = _shared_places(key, response)
    key_axis, response_axis = _Axis(key, key_places), _Axis(response, response_places)
    key_tree, response_tree = None, None
    if settings.missing_heads == "tree":
        key_tree, response_tree = key_axis, key_axis if response.parents is None else response_axis
    key_side = _side(key_axis, key_tree, settings, {})
    lends_heads = settings.missing_heads == "tree" and key.parents is None and response.parents is None
    heads = {mention.ranges: mention.head for mention in key_side.mentions} if lends_heads else {}
    return key_side, _side(response_axis, response_tree, settings, heads)


def _shared_places(key: Document, response: Document) -> tuple[Sequence[int], Sequence[int]]:
    if not key.empty_words and not response.empty_words:
        return range(len(key.words)), range(len(response.words))
    key_nodes, response_nodes = list(_nodes(key)), list(_nodes(response))
    places = {node: place for place, node in enumerate(sorted({*key_nodes, *response_nodes}))}
    return [places[node] for node in key_nodes], [places[node] for node in response_nodes]


def _nodes(document: Document) -> Iterator[tuple[int, int, int]]:
    """Sortable names for the words, which agree between two documents where their CoNLL-U ids do."""
    sentence_starts = set(document.sentence_starts)
    real_words = new_sentences = number = 0  # the last two count from the latest real word
    for word in range(len(document.words)):
        if word not in document.empty_words:
            real_words, new_sentences, number = real_words + 1, 0, 0
        else:
            if word in sentence_starts:
                new_sentences, number = new_sentences + 1, 0
            stated = document.empty_nodes[word].id.partition(".")[2] if word in document.empty_nodes else "0"
            number = max(number + 1, int(stated))
        yield real_words, new_sentences, number


class _Axis:
    """Takes one document's word indices to places."""

    def __init__(self, document: Document, places: Sequence[int]) -> None:
        self.document, self.places = document, places
        # The words after which only the other document has an empty node.
        self.gaps = [word for word, (place, following) in enumerate(pairwise(places)) if following > place + 1]

    def place(self, mention: Mention, entity: int, tree: _Axis | None, heads: dict[Ranges, int]) -> Placed:
        """`heads`, or else `tree`, finds the head of a mention that states none."""
        ranges = tuple(part for first, last in mention.word_ranges for part in self._ranges(first, last))
        if mention.head_word is not None:
            head = self.places[mention.head_word]
        elif ranges in heads:
            head = heads[ranges]
        else:
            head = ranges[0][0] if tree is None else tree._highest(ranges)
        size = sum(last - first + 1 for first, last in ranges)
        return Placed(ranges, head, size, entity, mention, self._zeros.get(head))

    def _ranges(self, first_word: int, last_word: int) -> Iterator[tuple[int, int]]:
        for gap in self.gaps[bisect_left(self.gaps, first_word) : bisect_left(self.gaps, last_word)]:
            yield self.places[first_word], self.places[gap]
            first_word = gap + 1
        yield self.places[first_word], self.places[last_word]

    def _highest(self, ranges: Ranges) -> int:
        ours = ((bisect_left(self.places, first), bisect_right(self.places, last) - 1) for first, last in ranges)
        word_ranges = tuple((first, last) for first, last in ours if first <= last)
        return self.places[self.document.head_of(Mention(word_ranges))] if word_ranges else ranges[0][0]

    @cached_property
    def _zeros(self) -> dict[int, Zero]:
        dependencies = dict(self._dependencies())
        return {place: Zero(links, _anchor(place, dependencies)) for place, links in dependencies.items()}

    def _dependencies(self) -> Iterator[tuple[int, tuple[tuple[Parent, str], ...]]]:
        """For each empty node's place. Ids would not do, since the two sides may end their sentences differently."""
        empty, nodes = self.document.empty_words, self.document.empty_nodes
        for start, stop in self.document.sentence_ranges if empty else ():
            real = [word for word in range(start, stop) if word not in empty]
            zeros = [word for word in range(start, stop) if word in empty]
            places = {str(number): self.places[word] for number, word in enumerate(real, 1)}
            places |= {nodes[word].id: self.places[word] for word in zeros if word in nodes}
            sentence = places.get("1", self.places[start])
            for word in zeros:
                links = nodes[word].dependencies if word in nodes else ()
                yield self.places[word], tuple((places.get(id_, (sentence, id_)), relation) for id_, relation in links)


def _anchor(place: int, dependencies: dict[int, tuple[tuple[Parent, str], ...]]) -> Hashable:
    """The first real word above an empty node, and the steps to it. A node without parents is its own anchor."""
    node: Parent = place
    steps = 0
    while steps < _MAX_STEPS and isinstance(node, int) and dependencies.get(node):
        node, steps = dependencies[node][0][0], steps + 1
    return node, steps


def identity(mention: Placed, settings: Settings) -> tuple[Ranges, int | None]:
    """What makes two mentions the same one."""
    return mention.ranges, mention.head if settings.match == "head" else None


def _side(axis: _Axis, tree: _Axis | None, settings: Settings, heads: dict[Ranges, int]) -> Side:
    """Leaves out repeats, then singletons, then zeros: the order of the official scorers."""
    mentions: list[Placed] = []
    entity_sizes: list[int] = []
    repeats: list[Mention] = []
    seen = set()
    for entity in axis.document.entities:
        members = []
        for mention in entity.mentions:
            placed = axis.place(mention, len(entity_sizes), tree, heads)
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
    return Side(axis.document, sorted(mentions, key=lambda mention: mention.order), entity_sizes, repeats)
