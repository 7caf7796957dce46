"""Zeros and the parts of discontinuous mentions. `clusters` has no place for them, so each has a field of its own."""

from collections import Counter
from dataclasses import replace
from typing import Any

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.document import Document, Entity, Mention
from fairseq_coref.documents.formats.jsonl.clusters import RecordError, is_list_of, offsets
from fairseq_coref.documents.formats.jsonl.records import OWN_PREFIX
from fairseq_coref.documents.reduction import (
    count_before,
    count_heads,
    head_part,
    merge_ranges,
    ranges_among,
    without_nodes,
)
from fairseq_coref.documents.zeros import ZERO_FORM, Zero, add_zeros, zeros_in_text

ZEROS_FIELD, PARTS_FIELD = "zeros", "discontinuous_mentions"
_TELLING_KEYS = {ZEROS_FIELD: {"entity", "word", "parent"}, PARTS_FIELD: {"entity", "mention", "parts"}}
_ANY_RELATION = "dep"


def fields_beyond_spans(record: dict[str, Any]) -> list[str]:
    """The names of those that a record has. A field of another shape is the user's own."""
    return [
        name
        for key, telling in _TELLING_KEYS.items()
        for name in (key, OWN_PREFIX + key)
        if is_list_of(record.get(name), dict) and any(each.keys() >= telling for each in record[name])
    ]


def in_written_order(document: Document) -> list[Entity]:
    """An entity that has only zeros is not in `clusters`, and its number follows theirs."""
    entities = (entity for entity in document.entities if entity.mentions)
    return sorted(entities, key=lambda entity: all(map(document.is_zero, entity.mentions)))


def split_off(document: Document, losses: Counter[str]) -> tuple[Document, dict[str, Any]]:
    """The document without empty nodes and with plain spans, and the fields for what that lacks."""
    entities, before = in_written_order(document), count_before(document, document.empty_words)
    bare = without_nodes(document.with_entities([]), document.empty_words)
    losses["mention heads dropped"] += count_heads([mention for each in entities for mention in each.mentions])
    of_spans, parted = [], []
    for number, entity in enumerate(entities):
        overt = (mention for mention in entity.mentions if not document.is_zero(mention))
        placed = sorted((head_part(document, mention, before), ranges_among(mention, before)) for mention in overt)
        if placed:
            of_spans.append(Entity([Mention.span(*span) for span, _ in placed]))
        for place, (_, parts) in enumerate(placed):
            if len(parts) > 1:
                entry: dict[str, Any] = {"entity": number, "mention": place, "parts": parts}
                if bare.text is not None and bare.char_spans is not None:
                    entry["char_parts"] = [bare.char_span(Mention.span(*part)) for part in parts]
                parted.append(entry)
    fields = {ZEROS_FIELD: _zero_entries(document, entities, losses), PARTS_FIELD: parted}
    return bare.with_entities(of_spans), {key: entries for key, entries in fields.items() if entries}


def _zero_entries(document: Document, entities: list[Entity], losses: Counter[str]) -> list[dict[str, Any]]:
    """An empty node in no entity is a zero only if it was added as one. A corpus has others, as for elided verbs."""
    zeros, added = zeros_in_text(document), document.added_words
    entity_of: dict[int, int] = {}
    for number, entity in enumerate(entities):
        for word in map(document.head_of, filter(document.is_zero, entity.mentions)):
            losses["zero mentions dropped"] += word in entity_of or word not in zeros
            entity_of.setdefault(word, number)
    entries = []
    for word, zero in zeros.items():
        if word in entity_of or word in added:
            char = {"char": document.char_spans[word][0]} if document.text is not None and document.char_spans else {}
            link = {"parent": zero.parent, "relation": zero.relation or _ANY_RELATION}
            entries.append({"entity": entity_of.get(word), "word": zero.gap, **char, **link})
            losses["forms of zeros dropped"] += document.words[word] != ZERO_FORM
    losses["empty nodes dropped"] += len(document.empty_words) - len(entries)
    return entries


def put_back(document: Document, clusters: list[list[Mention]], fields: dict[str, Any]) -> Document:
    """The reverse of `split_off`. `clusters` has the record's mentions in the record's order."""
    whole = [list(cluster) for cluster in clusters]
    for entry in fields.get(PARTS_FIELD, ()):
        entity = _index(PARTS_FIELD, entry, "entity", range(len(clusters)))
        place = _index(PARTS_FIELD, entry, "mention", range(len(clusters[entity])))
        whole[entity][place] = _parted(entry, clusters[entity][place], len(document.words))
    entries = fields.get(ZEROS_FIELD, ())
    zeros = [_zero(entry, document) for entry in entries]
    document, _, zero_words = add_zeros(document.with_entities(list(map(Entity, whole))), zeros)
    by_number = {number: entity.mentions for number, entity in enumerate(document.entities)}
    for entry, word in zip(entries, zero_words, strict=True):
        if entry.get("entity") is not None:
            number = _index(ZEROS_FIELD, entry, "entity", range(len(clusters) + len(entries)))
            by_number.setdefault(number, []).append(Mention.span(word, word))
    return document.with_entities([Entity(sorted(each)) for _, each in sorted(by_number.items()) if each])


def _parted(entry: dict[str, Any], span: Mention, word_count: int) -> Mention:
    """The part that stands in `clusters` holds the head."""
    given = entry.get("parts")
    parts = [offsets(PARTS_FIELD, part, word_count) for part in given] if isinstance(given, list) else []
    if span.word_ranges[0] not in parts:
        cause = f"lacks the part {list(span.word_ranges[0])}, which 'clusters' has for that mention"
        raise RecordError(f"in '{PARTS_FIELD}', {shorten(entry)} {cause}")
    mention = Mention(merge_ranges(parts))
    return mention if span.first_word == mention.first_word else replace(mention, head_word=span.first_word)


def _zero(entry: dict[str, Any], document: Document) -> Zero:
    parent = _index(ZEROS_FIELD, entry, "parent", range(len(document.words)))
    start, stop = document.sentence_range_at(parent)
    relation = entry.get("relation") or _ANY_RELATION
    if not isinstance(relation, str) or not relation.isprintable() or {" ", "|"} & set(relation):
        raise RecordError(f"in '{ZEROS_FIELD}', 'relation' must be a name such as 'nsubj', found {shorten(relation)}")
    return Zero(parent, relation, _index(ZEROS_FIELD, entry, "word", range(start, stop + 1)))


def _index(field: str, entry: dict[str, Any], key: str, allowed: range) -> int:
    if type(value := entry.get(key)) is not int or value not in allowed:
        expected = f"a number from {allowed[0]} to {allowed[-1]}" if allowed else "the number of one, but there is none"
        raise RecordError(f"in '{field}', '{key}' must be {expected}; found {shorten(value)}")
    return value
