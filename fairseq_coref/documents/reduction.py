"""Cuts a document down to what a format can hold. Each step counts what it gives up in `losses`."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

from fairseq_coref.documents.document import Document, Entity, Mention

T = TypeVar("T")
LOST_COLUMN = "column "  # in `losses`, the prefix of a dropped column's name


def carry_over(document: Document, wanted: Collection[str], losses: Counter[str]) -> dict[str, list[str]]:
    """The `wanted` columns of a document that is written afresh. All else that its file held counts as lost."""
    original = document.original
    if original is None:
        return {}
    columns = original.columns()
    kept = {name: columns[name] for name in wanted if name in columns and original.has_text_of(document)}
    for name, values in columns.items():
        if name not in kept:
            losses[LOST_COLUMN + name] += len(values) - values.count("_")
    losses.update({f"{kind} dropped": count for kind, count in original.extras().items()})
    return kept


def as_spans(document: Document, losses: Counter[str]) -> Document:
    """The document without empty nodes, and with every mention a plain span."""
    losses["mention heads dropped"] += sum(
        mention.head_word is not None for entity in document.entities for mention in entity.mentions
    )
    empty = document.empty_words
    words_before = list(accumulate((word not in empty for word in range(len(document.words))), initial=0))

    def reduce(mention: Mention) -> Mention | None:
        ranges = merge_ranges(
            [(words_before[first], words_before[last + 1] - 1) for first, last in mention.word_ranges]
        )
        if not ranges:
            losses["zero mentions dropped"] += 1
            return None
        if len(ranges) > 1:
            losses["discontinuous mentions cut to the part with the head"] += 1
            head = words_before[document.head_of(mention)]
            return Mention.span(*next((part for part in ranges if head <= part[1]), ranges[-1]))
        return Mention(ranges)

    entities = map_mentions(document.entities, reduce)
    if not empty:
        return document.with_entities(entities)
    losses["empty nodes dropped"] += len(empty)
    return replace(
        document,
        words=document.real_words,
        sentence_starts=sorted({words_before[start] for start in document.sentence_starts} - {words_before[-1]}),
        entities=entities,
        speakers=document.speakers and without_empty(document, document.speakers),
        char_spans=document.char_spans and without_empty(document, document.char_spans),
        empty_words=frozenset(),
        empty_nodes={},
        parents=None,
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
    changed = [Entity(sorted(filter(None, map(change, entity.mentions))), entity.name) for entity in entities]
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
