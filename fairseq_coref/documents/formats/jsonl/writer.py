"""Writes JSON lines in the field's usual dialect, with every other field that a record came with."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_coref.documents.builder import compose
from fairseq_coref.documents.document import NO_SPEAKER, Document
from fairseq_coref.documents.formats.jsonl.beyond_spans import fields_beyond_spans, split_off
from fairseq_coref.documents.formats.jsonl.clusters import (
    EXCLUSIVE_WORD_FIELDS,
    counts_chars,
    fields_about_entities,
    is_clusters,
    is_list_of,
    prediction_fields,
)
from fairseq_coref.documents.formats.jsonl.reader import JsonOriginal
from fairseq_coref.documents.formats.jsonl.records import OWN_PREFIX, spell
from fairseq_coref.documents.names import genre_from_name
from fairseq_coref.documents.reduction import carry_over

_NEEDED_FIELDS = ("sentences", "clusters", "char_clusters")
_OPTIONAL_FIELDS = ("speakers", "genre", "language")


def write_jsonl(documents: Iterable[Document], losses: Counter[str]) -> Iterator[list[str]]:
    return ([line_of(document, losses)] for document in documents)


def line_of(document: Document, losses: Counter[str], **more: Any) -> str:
    of_spans, beyond = split_off(document, losses)
    record, original = _record(document, own_fields(of_spans), beyond, losses), document.original
    record |= _beside(record, more)
    return original.spelled(record) if isinstance(original, JsonOriginal) else spell(record)


def _beside(record: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    return {OWN_PREFIX + key if key in record else key: value for key, value in ours.items()}


def _record(document: Document, ours: dict[str, Any], beyond: dict[str, Any], losses: Counter[str]) -> dict[str, Any]:
    original = document.original
    if not isinstance(original, JsonOriginal) or not original.has_text_of(document):
        carry_over(document, [], losses)
        return ours | beyond
    kept = dict(original.record)
    if not original.has_entities_of(document):
        _drop_entities(kept, original, losses)
    elif not _carry_entities(kept, ours, original, losses):
        return kept | ({} if document.name == original.name else {"doc_key": document.name})
    for key in fields_beyond_spans(kept):
        del kept[key]
        is_unread = key.removeprefix(OWN_PREFIX) not in original.used_fields
        losses[f"fields {key!r} dropped with the entities that were replaced"] += is_unread
    sentences = kept.get(OWN_PREFIX + "sentences", kept.get(original.word_field, [])) if original.word_field else []
    if is_list_of(sentences, list) and not all(sentences):
        for key in ("sentences", "speakers"):  # other fields may count the empty sentences
            rows = iter(ours[key])
            ours[key] = [next(rows, []) if sentence else [] for sentence in sentences]
    is_as_read = {
        "doc_key": document.name == original.name,
        "sentences": original.word_field == "sentences",
        "speakers": True,
        "genre": document.genre == original.genre,
        "language": document.language == original.language,
        "char_clusters": "char_clusters" in original.used_fields and original.has_entities_of(document),
    }
    if "genre" in kept and document.genre:
        ours["genre"] = document.genre
    added = {}
    for key, value in ours.items():
        name = OWN_PREFIX + key if OWN_PREFIX + key in kept else key
        if is_as_read.get(key) and (kept.get(name) is not None or (key in kept and key in _OPTIONAL_FIELDS)):
            value = kept[name]
        elif (
            key in _NEEDED_FIELDS and kept.get(name) is not None and (key == "sentences" or not is_clusters(kept[name]))
        ) or (key == "layout" and kept.get(name, value) != value):
            name = OWN_PREFIX + key
        added[name] = value
    added |= _beside(kept, beyond)
    return {**added, **kept, **added}


def own_fields(document: Document) -> dict[str, Any]:
    words, speakers = document.words, document.speakers or [NO_SPEAKER] * len(document.words)
    from_text: dict[str, Any] = {}
    if document.text is not None and document.char_spans is not None:
        words = [document.text[start:end] for start, end in document.char_spans]
        char_clusters = [list(map(document.char_span, entity.mentions)) for entity in document.entities]
        from_text = {"text": document.text, "char_clusters": char_clusters}
        if document.layout:  # a word's span may hold markup
            words = [raw if compose(raw) == word else word for raw, word in zip(words, document.words, strict=True)]
            from_text["layout"] = document.layout
    record = {
        "doc_key": document.name,
        "sentences": [words[start:stop] for start, stop in document.sentence_ranges],
        "speakers": [speakers[start:stop] for start, stop in document.sentence_ranges],
        "clusters": [[mention.word_ranges[0] for mention in entity.mentions] for entity in document.entities],
        **from_text,
    }
    if document.genre and document.genre != genre_from_name(document.name):
        record["genre"] = document.genre
    if document.language:
        record["language"] = document.language
    return record


def _drop_entities(kept: dict[str, Any], original: JsonOriginal, losses: Counter[str]) -> None:
    for key in fields_about_entities(kept):
        if kept.pop(key) and key not in original.used_fields:
            losses[f"fields {key!r} dropped with the entities that were replaced"] += 1
    if (chosen := original.options.clusters_field) and chosen not in _NEEDED_FIELDS:
        kept.pop(chosen, None)


def _carry_entities(kept: dict[str, Any], ours: dict[str, Any], original: JsonOriginal, losses: Counter[str]) -> bool:
    """Make the record's entities fit our fields. False if unread predictions would be misread beside ours."""
    if original.word_field in (None, *EXCLUSIVE_WORD_FIELDS):
        unfit = [key for key in prediction_fields(kept) if kept[key] and not counts_chars(key)]
        if set(unfit) - {original.cluster_field}:
            return False
        kept.update(dict.fromkeys(unfit, ours["clusters"]))
    for key in ours.keys() & {"clusters", "char_clusters"} - original.used_fields:
        is_lost = is_clusters(kept.get(key)) and bool(kept[key]) and kept[key] != json.loads(json.dumps(ours[key]))
        losses[f"fields {key!r} overwritten with the entities that were read"] += is_lost
    return True
