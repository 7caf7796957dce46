"""Which field of a JSON record holds its entities, and how that field counts."""

import re
from collections.abc import Callable
from typing import Any

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.document import Mention
from fairseq_coref.documents.text import CharSpan, covering_words

CLUSTER_FIELDS = (
    "clusters",
    "char_clusters",
    "span_clusters",
    "mention_clusters",
    "clusters_token_offsets",
    "predicted_clusters",
)
_PREDICTIONS = re.compile(r"(?:^|_)(?:pred|sys)", re.IGNORECASE)
_COREFERENCE = re.compile("cluster|coref|chain", re.IGNORECASE)

ToMention = Callable[[Any], Mention]


class RecordError(Exception):
    """A fault in a record, whose file and line the reader knows."""


def doubt_about_field(record: dict[str, Any], chosen: str | None, wanted: str | None) -> str | None:
    """A system's output often holds the gold clusters too, which would score 100."""
    if wanted is not None:
        return f"has no field {wanted!r}; reading the usual fields instead" if wanted and wanted != chosen else None
    for key, value in record.items():
        if key != chosen and isinstance(value, list) and _COREFERENCE.search(key):
            if chosen is None and value:
                return f"reading no entities; if {key!r} holds them, pass --clusters-field {key}"
            if chosen and _PREDICTIONS.search(key) and not _PREDICTIONS.search(chosen):
                return f"reading the gold clusters; --clusters-field {key} reads the predictions"
    return None


def is_about_entities(key: str) -> bool:
    """Whether a field goes stale when a record's entities are replaced."""
    is_prediction = _PREDICTIONS.search(key) and _COREFERENCE.search(key)
    return (
        bool(is_prediction) or key in (*CLUSTER_FIELDS, "head_clusters", "word_clusters") or key.startswith("clusters_")
    )


def from_words(key: str, word_field: str, starts: list[int], word_count: int) -> ToMention:
    def inclusive(value: Any) -> Mention:
        return Mention.span(*offsets(key, value, word_count))

    def exclusive(value: Any) -> Mention:
        first, stop = offsets(key, value, word_count + 1)
        if first == stop:
            raise RecordError(f"'{key}' has the mention {value}, which holds no word: its end is exclusive here")
        return Mention.span(first, stop - 1)

    def within_sentence(value: Any) -> Mention:
        if is_list_of(value, int) and len(value) == 3 and 0 <= value[0] < len(starts):
            start, stop = bounds[value[0] : value[0] + 2]
            if 0 <= value[1] < value[2] <= stop - start:
                return Mention.span(start + value[1], start + value[2] - 1)
        raise RecordError(f"a mention in '{key}' must be [sentence, start, end] within it, found {shorten(value)}")

    bounds = [*starts, word_count]
    if key == "mention_clusters":
        return within_sentence
    return exclusive if key == "span_clusters" or word_field == "cased_words" else inclusive  # as in wl-coref


def from_chars(key: str, char_spans: list[CharSpan] | None, char_count: int) -> ToMention:
    def convert(value: Any) -> Mention:
        if char_spans is None:
            raise RecordError(f"'{key}' needs a field 'text' that the words spell out")
        first, last = covering_words(char_spans, *offsets(key, value, char_count + 1))
        if first > last or value[0] == value[1]:
            raise RecordError(f"'{key}' has the mention {value}, which holds no word")
        return Mention.span(first, last)

    return convert


def offsets(key: str, value: Any, limit: int) -> tuple[int, int]:
    if not is_list_of(value, int) or len(value) != 2 or not 0 <= value[0] <= value[1]:
        raise RecordError(f"a mention in '{key}' must be two ascending offsets from 0, found {shorten(value)}")
    if value[1] >= limit:
        raise RecordError(f"'{key}' has the mention {shorten(value)}, but the highest offset here is {limit - 1}")
    return value[0], value[1]


def is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {kind}
