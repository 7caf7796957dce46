"""Cuts a document down to what a format can hold. Each step counts what it gives up in `losses`."""

from collections import Counter
from collections.abc import Callable, Collection, Set
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

from fairseq_coref.documents.document import ROOT, Document, Entity, Mention

T = TypeVar("T")
LOST_COLUMN = "column "  # in `losses`, the prefix of a dropped column's name


def carry_over(document: Document, wanted: Collection[str], losses: Counter[str]) -> dict[str, list[str]]:
    """The `wanted` columns of a document that is written afresh. All else that its file held counts as lost."""
    original = document.original
    if original is None:
        return {}
    columns = original.columns()
    kept = {name: columns[name] for name in wanted if name in columns}
    if kept and not original.has_text_of(document):
        has_real_words = original.has_text_of(without_nodes(document, document.empty_words))
        kept = {name: _with_blanks(document, values) for name, values in kept.items() if has_real_words}
    for name, values in columns.items():
        if name not in kept:
            losses[LOST_COLUMN + name] += len(values) - values.count("_")
    losses.update({f"{kind} dropped": count for kind, count in original.extras().items()})
    return kept


def _with_blanks(document: Document, of_real_words: list[str]) -> list[str]:
    values = iter(of_real_words)
    return ["_" if word in document.empty_words else next(values) for word in range(len(document.words))]


def as_spans(document: Document, losses: Counter[str]) -> Document:
    """The document without empty nodes, and with every mention a plain span."""
    mentions = [mention for entity in document.entities for mention in entity.mentions]
    losses["mention heads dropped"] += count_heads(mentions)
    losses["zero mentions dropped"] += sum(map(document.is_zero, mentions))
    losses["empty nodes dropped"] += len(document.empty_words)
    before = count_before(document, document.empty_words)

    def reduce(mention: Mention) -> Mention | None:
        if not (ranges := ranges_among(mention, before)):
            return None
        losses["discontinuous mentions cut to the part with the head"] += len(ranges) > 1
        return Mention.span(*head_part(document, mention, before))

    bare = without_nodes(document.with_entities([]), document.empty_words)
    return bare.with_entities(map_mentions(document.entities, reduce))


def count_heads(mentions: list[Mention]) -> int:
    """Those that a format without heads loses. A discontinuous mention's head still chooses the part to write."""
    return sum(mention.head_word is not None and not mention.is_discontinuous for mention in mentions)


def without_guessed_heads(document: Document) -> Document:
    """A resolver's document for a format without heads. Leaving out a guess is no loss to warn of."""

    def change(mention: Mention) -> Mention:
        return mention if mention.is_discontinuous else Mention(mention.word_ranges)

    return document.with_entities([Entity(list(map(change, each.mentions))) for each in document.entities])


def count_before(document: Document, nodes: Set[int]) -> list[int]:
    """For each word and for the end, the words before it that are not among `nodes`: its index once those are gone."""
    return list(accumulate((word not in nodes for word in range(len(document.words))), initial=0))


def ranges_among(mention: Mention, before: list[int]) -> tuple[tuple[int, int], ...]:
    """What is left of a mention, in the words that `count_before` counted."""
    return merge_ranges([(before[first], before[last + 1] - 1) for first, last in mention.word_ranges])


def head_part(document: Document, mention: Mention, before: list[int]) -> tuple[int, int]:
    """Of `ranges_among`, the one that stands for the mention where it can have only one."""
    ranges = ranges_among(mention, before)
    head = before[document.head_of(mention)] if len(ranges) > 1 else 0
    return next((part for part in ranges if head <= part[1]), ranges[-1])


def without_nodes(document: Document, nodes: Set[int]) -> Document:
    """The document without these empty nodes, and without the mentions that lie wholly on them."""
    if not nodes:
        return document
    before = count_before(document, nodes)

    def kept(values: list[T]) -> list[T]:
        return [value for word, value in enumerate(values) if word not in nodes]

    def move(mention: Mention) -> Mention | None:
        ranges, head = ranges_among(mention, before), mention.head_word
        return Mention(ranges, None if head is None or head in nodes else before[head]) if ranges else None

    parents = document.parents and [ROOT if p == ROOT or p in nodes else before[p] for p in kept(document.parents)]
    return replace(
        document,
        words=kept(document.words),
        sentence_starts=sorted({before[start] for start in document.sentence_starts} - {before[-1]}),
        entities=map_mentions(document.entities, move),
        speakers=document.speakers and kept(document.speakers),
        char_spans=document.char_spans and kept(document.char_spans),
        empty_words=frozenset(before[word] for word in document.empty_words - nodes),
        empty_nodes={before[word]: node for word, node in document.empty_nodes.items() if word not in nodes},
        parents=parents if parents and parents.count(ROOT) < len(parents) else None,
    )


def without_empty(document: Document, values: list[T]) -> list[T]:
    return [value for word, value in enumerate(values) if word not in document.empty_words]


def merge_ranges(ranges: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """The same words as sorted ranges that neither touch nor overlap."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted(part for part in ranges if part[0] <= part[1]):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return tuple(merged)


def map_mentions(entities: list[Entity], change: Callable[[Mention], Mention | None]) -> list[Entity]:
    changed = [replace(entity, mentions=sorted(filter(None, map(change, entity.mentions)))) for entity in entities]
    return [entity for entity in changed if entity.mentions]


def without_crossing(entities: list[Entity], losses: Counter[str]) -> list[Entity]:
    """Brackets with one id pair up innermost first, so two mentions of an entity must nest or lie apart."""
    result = []
    for entity in entities:
        kept = _nested_or_apart(entity.mentions)
        count = len(entity.mentions) - len(kept)
        losses["mentions dropped because they cross another of their entity, which is ambiguous in brackets"] += count
        if kept:
            result.append(Entity(sorted(kept), entity.name))
    return result


def _nested_or_apart(mentions: list[Mention]) -> list[Mention]:
    parts = [(first, -last, index) for index, each in enumerate(mentions) for first, last in each.word_ranges]
    open_lasts: list[int] = []
    dropped: set[int] = set()
    for first, negated_last, index in sorted(parts):
        while open_lasts and open_lasts[-1] < first:
            open_lasts.pop()
        if open_lasts and open_lasts[-1] < -negated_last:
            dropped.add(index)
        elif index not in dropped:
            open_lasts.append(-negated_last)
    kept = []
    parted_until = -1  # the numbered parts of two mentions must not interleave either
    for mention in sorted(each for index, each in enumerate(mentions) if index not in dropped):
        if mention.is_discontinuous:
            if mention.first_word <= parted_until:
                continue
            parted_until = mention.last_word
        kept.append(mention)
    return kept


def as_cells(values: list[str], losses: Counter[str]) -> list[str]:
    """Values that fit between tabs: not empty, on one line, with no space at either end."""
    cells = [" ".join(value.replace("\0", " ").split()) or "_" for value in values]
    changed = sum(cell != value for cell, value in zip(cells, values, strict=True))
    losses["words or names respelled because they are empty or hold odd white space"] += changed
    return cells
