"""Writes JSON lines in the field's usual dialect, with every other field that a record came with."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_coref.documents.document import NO_SPEAKER, Document
from fairseq_coref.documents.jsonl import JsonOriginal
from fairseq_coref.documents.jsonl_clusters import is_about_entities
from fairseq_coref.documents.names import genre_from_name
from fairseq_coref.documents.original import carry_over
from fairseq_coref.documents.reduction import as_spans

_LINE_SEPARATORS = "\x85\u2028\u2029"  # valid in JSON, but `str.splitlines` cuts at them


def write_jsonl(documents: Iterable[Document], losses: Counter[str]) -> Iterator[list[str]]:
    for document in documents:
        line = json.dumps(_record(document, losses), ensure_ascii=False)
        for separator in _LINE_SEPARATORS:
            line = line.replace(separator, f"\\u{ord(separator):04x}")
        yield [line]


def _record(document: Document, losses: Counter[str]) -> dict[str, Any]:
    kept = _kept_fields(document, losses)
    document = as_spans(document, losses)
    words, speakers = document.words, document.speakers or [NO_SPEAKER] * len(document.words)
    from_text = {}
    if document.text is not None and document.char_spans is not None:
        words = [document.text[start:end] for start, end in document.char_spans]
        char_clusters = [list(map(document.char_span, entity.mentions)) for entity in document.entities]
        from_text = {"text": document.text, "char_clusters": char_clusters}
    record = {
        "doc_key": document.name,
        "sentences": [words[start:stop] for start, stop in document.sentence_ranges],
        "speakers": [speakers[start:stop] for start, stop in document.sentence_ranges],
        "clusters": [[mention.word_ranges[0] for mention in entity.mentions] for entity in document.entities],
        **from_text,
    }
    if document.genre and (document.genre != genre_from_name(document.name) or "genre" in kept):
        record["genre"] = document.genre
    if document.language:
        record["language"] = document.language
    as_they_were = {key: kept[key] for key in ["doc_key", "sentences", "speakers"] if _fits(key, kept, record)}
    return {**record, **kept, **record, **as_they_were}


def _kept_fields(document: Document, losses: Counter[str]) -> dict[str, Any]:
    original = document.original
    if not isinstance(original, JsonOriginal) or not original.has_text_of(document):
        carry_over(document, [], losses)
        return {}
    kept = dict(original.record)
    if not original.has_entities_of(document):
        kept = {key: value for key, value in kept.items() if not is_about_entities(key)}
    else:
        for key in ["clusters", "char_clusters"] if document.text is not None else ["clusters"]:
            losses[f"fields {key!r} overwritten with the entities that were read"] += (
                bool(kept.get(key)) and key not in original.used_fields
            )
    if document.name != original.name:
        kept.pop("doc_key", None)
    return kept


def _fits(key: str, kept: dict[str, Any], record: dict[str, Any]) -> bool:
    """Whether the file's own spelling of a field can stand: it must have the usual shape."""
    value = kept.get(key)
    if key == "doc_key":
        return value is not None
    if not isinstance(value, list) or not all(isinstance(sentence, list) for sentence in value):
        return False
    return list(map(len, value)) == list(map(len, record[key]))
