"""What the fields of a JSON record mean, in each of the dialects."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.document import Entity, Mention
from fairseq_coref.documents.names import name_from_key
from fairseq_coref.documents.options import ReadOptions
from fairseq_coref.documents.text import align_words, covering_words, segment

NAME_FIELDS = ("doc_key", "document_id", "doc_id", "id")
WORD_FIELDS = ("sentences", "tokens", "cased_words", "words")
CLUSTER_FIELDS = ("clusters", "char_clusters", "span_clusters", "mention_clusters", "predicted_clusters")


class RecordError(Exception):
    """A fault in a record, whose file and line the reader knows."""


class RecordParser:
    def __init__(self, record: dict[str, Any], options: ReadOptions) -> None:
        self.used_fields: set[str] = set()
        self._record, self._options = record, options

    def parse(self) -> dict[str, Any]:
        """The fields of a document."""
        if "subtoken_map" in self._record:
            raise RecordError(
                "'subtoken_map' shows that this holds subword pieces; give the file that it was made from"
            )
        text, language = self._string("text"), self._string("language")
        cluster_field, clusters = self._clusters()
        word_field, given_words = self._take(*WORD_FIELDS)
        is_in_chars = cluster_field == "char_clusters" or given_words is None
        if given_words is not None:
            words, starts = self._words(word_field, given_words)
            char_spans = None if text is None else align_words(text, words)
        elif text is None:
            raise RecordError(f"expected a field 'sentences', 'tokens' or 'text', found {shorten(list(self._record))}")
        else:
            cuts = {
                cut for cluster in clusters for each in cluster for cut in _pair(cluster_field, each, len(text) + 1)
            }
            char_spans, starts = segment(text, language or self._options.language, cuts)
            words = [text[start:end] for start, end in char_spans]
        if char_spans is None:
            text = None
            self.used_fields.discard("text")
        if is_in_chars:
            to_words = _from_chars(cluster_field, char_spans, len(text or ""))
        else:
            to_words = _from_words(cluster_field, starts, len(words))
        name = self._take(*NAME_FIELDS)[1]
        return {
            "name": None if name is None else name_from_key(str(name)),
            "words": words,
            "sentence_starts": sorted(set(starts) - {len(words)}),
            "entities": [Entity(sorted(map(to_words, cluster))) for cluster in clusters if cluster],
            "speakers": self._speakers(starts, len(words)),
            "genre": self._genre(),
            "language": language,
            "text": text,
            "char_spans": char_spans,
        }

    def _take(self, *keys: str) -> tuple[str, Any]:
        """The first of these fields that has a value."""
        for key in keys:
            if self._record.get(key) is not None:
                self.used_fields.add(key)
                return key, self._record[key]
        return keys[0], None

    def _string(self, key: str) -> str | None:
        value = self._take(key)[1]
        if value is not None and not isinstance(value, str):
            raise RecordError(f"'{key}' must be a string, found {shorten(value)}")
        return value

    def _genre(self) -> str | None:
        genre = self._take("genre")[1]
        return None if genre is None else str(genre)

    def _clusters(self) -> tuple[str, list[list[Any]]]:
        key, clusters = self._take(*filter(None, [self._options.clusters_field]), *CLUSTER_FIELDS)
        if clusters is not None and not _is_list_of(clusters, list):
            raise RecordError(f"'{key}' must be a list of lists of mentions, found {shorten(clusters)}")
        if key == "clusters":
            self._take("char_clusters")  # the same mentions again
        return key, clusters or []

    def _words(self, key: str, value: Any) -> tuple[list[str], list[int]]:
        """The words, and where each sentence starts, an empty one too."""
        if _is_list_of(value, list) and all(_is_list_of(sentence, str) for sentence in value):
            return [word for sentence in value for word in sentence], [0, *accumulate(map(len, value))][:-1]
        if key == "sentences" or not _is_list_of(value, str):
            shape = "a list of lists of words" if key == "sentences" else "a list of words"
            raise RecordError(f"'{key}' must be {shape}, each a string; found {shorten(value)}")
        key, numbers = self._take("sentence_map", "sent_id")
        if numbers is None:
            return value, [0]
        if not isinstance(numbers, list) or len(numbers) != len(value):
            raise RecordError(f"'{key}' must give a sentence number for each of the {len(value)} words")
        return value, [word for word, number in enumerate(numbers) if word == 0 or number != numbers[word - 1]]

    def _speakers(self, starts: list[int], word_count: int) -> list[str] | None:
        key, value = self._take("speakers", "speaker")
        if not value:
            return None
        lengths = [stop - start for start, stop in zip(starts, [*starts[1:], word_count], strict=False)]
        if not isinstance(value, list):
            speakers = [value] * word_count
        elif _is_list_of(value, list):
            speakers = [each for sentence in value for each in sentence]
        elif len(value) == len(lengths) != word_count:
            speakers = [each for each, length in zip(value, lengths, strict=True) for _ in range(length)]
        else:
            speakers = value
        if len(speakers) != word_count:
            raise RecordError(f"'{key}' has {len(speakers)} entries for {word_count} words")
        return ["" if speaker is None else str(speaker) for speaker in speakers]


def _from_words(key: str, starts: list[int], word_count: int) -> Callable[[Any], Mention]:
    def inclusive(value: Any) -> Mention:
        return Mention.span(*_pair(key, value, word_count))

    def exclusive(value: Any) -> Mention:
        first, stop = _pair(key, value, word_count + 1)
        if first == stop:
            raise RecordError(f"'{key}' has the mention {value}, which holds no word")
        return Mention.span(first, stop - 1)

    def within_sentence(value: Any) -> Mention:
        if _is_list_of(value, int) and len(value) == 3 and 0 <= value[0] < len(starts):
            start, stop = bounds[value[0] : value[0] + 2]
            if 0 <= value[1] < value[2] <= stop - start:
                return Mention.span(start + value[1], start + value[2] - 1)
        raise RecordError(f"a mention in '{key}' must be [sentence, start, end] within it, found {shorten(value)}")

    bounds = [*starts, word_count]
    return {"span_clusters": exclusive, "mention_clusters": within_sentence}.get(key, inclusive)


def _from_chars(key: str, char_spans: list[tuple[int, int]] | None, char_count: int) -> Callable[[Any], Mention]:
    def convert(value: Any) -> Mention:
        if char_spans is None:
            raise RecordError(f"'{key}' needs a field 'text' that the words spell out")
        first, last = covering_words(char_spans, *_pair(key, value, char_count + 1))
        if first > last or value[0] == value[1]:
            raise RecordError(f"'{key}' has the mention {value}, which holds no word")
        return Mention.span(first, last)

    return convert


def _pair(key: str, value: Any, limit: int) -> tuple[int, int]:
    if not _is_list_of(value, int) or len(value) != 2 or not 0 <= value[0] <= value[1]:
        raise RecordError(f"a mention in '{key}' must be two ascending offsets from 0, found {shorten(value)}")
    if value[1] >= limit:
        raise RecordError(f"'{key}' has the mention {shorten(value)}, but the highest offset here is {limit - 1}")
    return value[0], value[1]


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) <= {kind}
