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
SCORES_FIELD = "scored_entities"
EXCLUSIVE_WORD_FIELDS = ("cased_words", "text")  # beside these, wl-coref and fastcoref give the word after a mention
_DERIVED_FIELDS = (  # the same entities in another form, as fastcoref, wl-coref and Maverick write them
    "head_clusters",
    "word_clusters",
    "clusters_strings",
    "clusters_char_offsets",
    "clusters_char_text",
    "clusters_token_text",
)
_PREDICTED = r"(?:pred(?:s|icted|ictions?)?|sys(?:tem)?)"
_ENTITIES = r"(?:(?:coref|span|char)[_-]?)?(?:clusters|chains|coref(?:s|erences?)?)"
_PREDICTIONS = re.compile(rf"{_PREDICTED}[_-]?{_ENTITIES}|{_ENTITIES}[_-]?{_PREDICTED}|predictions?", re.IGNORECASE)
_COREFERENCE = re.compile("cluster|coref|chain", re.IGNORECASE)

ToMention = Callable[[Any], Mention]


class RecordError(Exception):
    """A fault in a record, whose file and line the reader knows."""


def is_clusters(value: Any) -> bool:
    """Whether a value is shaped like entities. Any other is the user's own, whatever its field is called."""
    return is_list_of(value, list) and all(
        mention is None or (isinstance(mention, list) and not any(isinstance(each, str) for each in mention))
        for cluster in value
        for mention in cluster
    )


def prediction_fields(record: dict[str, Any]) -> list[str]:
    """The fields that hold a system's entities, or null where it failed."""
    named = (key for key in record if _PREDICTIONS.fullmatch(key))
    return [key for key in named if is_clusters(record[key]) or (record[key] is None and _COREFERENCE.search(key))]


def unknown_entity_field(record: dict[str, Any]) -> str | None:
    """A field that seems to hold entities, though its name does not tell how it counts."""
    return next(
        (key for key, value in record.items() if _COREFERENCE.search(key) and value and is_clusters(value)), None
    )


def fields_about_entities(record: dict[str, Any]) -> list[str]:
    """Those that go stale when a record's entities are replaced."""
    return [
        *(key for key in CLUSTER_FIELDS if is_clusters(record.get(key))),
        *(key for key in _DERIVED_FIELDS if is_list_of(record.get(key), list)),
        *([SCORES_FIELD] if is_list_of(record.get(SCORES_FIELD), dict) else []),
        *(key for key in prediction_fields(record) if key not in CLUSTER_FIELDS),
    ]


def counts_chars(key: str) -> bool:
    return "char" in key.lower().split("_")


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
    return exclusive if key == "span_clusters" or word_field in EXCLUSIVE_WORD_FIELDS else inclusive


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
