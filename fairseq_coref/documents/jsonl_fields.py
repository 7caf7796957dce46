"""What the fields of a JSON record mean, in each of the dialects."""

from itertools import accumulate
from typing import Any

from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.document import Entity
from fairseq_coref.documents.jsonl_clusters import (
    CLUSTER_FIELDS,
    RecordError,
    ToMention,
    doubt_about_field,
    from_chars,
    from_words,
    is_list_of,
    offsets,
)
from fairseq_coref.documents.names import name_from_key
from fairseq_coref.documents.options import ReadOptions
from fairseq_coref.documents.text import CharSpan, align_words, language_code, segment

NAME_FIELDS = ("doc_key", "document_id", "doc_id", "id")
WORD_FIELDS = ("sentences", "tokens", "cased_words", "words", "document")


class RecordParser:
    def __init__(self, record: dict[str, Any], options: ReadOptions) -> None:
        self.used_fields: set[str] = set()
        self.doubts: list[str] = []  # what was read in a way that the user may not expect
        self._record, self._options = record, options

    def parse(self) -> dict[str, Any]:
        """The fields of a document."""
        if "subtoken_map" in self._record:
            raise RecordError(
                "'subtoken_map' shows that this holds subword pieces; give the file that it was made from"
            )
        text, language = self._string("text"), self._string("language")
        cluster_field, clusters = self._clusters()
        word_field, given_words = self._take(*(key for key in WORD_FIELDS if not self._is_label(key)))
        if given_words is not None:
            words, starts = self._words(word_field, given_words)
            char_spans = None if text is None else align_words(text, words)
        elif text is None:
            raise RecordError(f"expected a field 'sentences', 'tokens' or 'text', found {shorten(list(self._record))}")
        else:
            cuts = {cut for each in clusters for span in each for cut in offsets(cluster_field, span, len(text) + 1)}
            char_spans, starts = segment(text, language_code(language or "") or self._options.language, cuts)
            words = [text[start:end] for start, end in char_spans]
        if char_spans is None:
            text = None
            self.used_fields.discard("text")
        chars_to_mention = from_chars(cluster_field, char_spans, len(text or ""))
        if cluster_field == "char_clusters" or given_words is None:
            entities = _entities(clusters, chars_to_mention)
            self._check_edges(clusters, chars_to_mention, char_spans or [])
        else:
            entities = _entities(clusters, from_words(cluster_field, word_field, starts, len(words)))
            if cluster_field == "clusters" and char_spans is not None:
                self._check_twin(entities, chars_to_mention)
        return {
            "name": self._name(),
            "words": words,
            "sentence_starts": sorted(set(starts) - {len(words)}),
            "entities": entities,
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

    def _is_label(self, key: str) -> bool:
        """Records of raw text use these names for a title or a count too."""
        return key in ("words", "document") and not isinstance(self._record.get(key), list)

    def _name(self) -> str | None:
        key, name = self._take(*NAME_FIELDS)
        if name is None:
            return None
        if key == "document_id" and isinstance(part := self._record.get("part_id"), int):
            self.used_fields.add("part_id")
            name = f"({name}); part {part}"
        return name_from_key(str(name))

    def _clusters(self) -> tuple[str, list[list[Any]]]:
        wanted = self._options.clusters_field
        key, clusters = self._take(*filter(None, [wanted]), *CLUSTER_FIELDS)
        if doubt := doubt_about_field(self._record, None if clusters is None else key, wanted):
            self.doubts.append(doubt)
        if clusters is not None and not is_list_of(clusters, list):
            raise RecordError(f"'{key}' must be a list of lists of mentions, found {shorten(clusters)}")
        return key, clusters or []

    def _check_edges(self, clusters: list[list[Any]], to_mention: ToMention, char_spans: list[CharSpan]) -> None:
        for span in (span for cluster in clusters for span in cluster):
            mention = to_mention(span)
            if char_spans[mention.first_word][0] < span[0] or span[1] < char_spans[mention.last_word][1]:
                self.doubts.append("a mention starts or ends inside one of the given words, and is widened to it")
                return

    def _check_twin(self, entities: list[Entity], to_mention: ToMention) -> None:
        """`char_clusters` should hold the same mentions again, but a hand may have changed only one of the two."""
        twin = self._take("char_clusters")[1]
        try:
            found = _entities(twin, to_mention) if is_list_of(twin, list) else entities
        except RecordError:
            found = []
        if sorted(each.mentions for each in found) != sorted(each.mentions for each in entities):
            self.used_fields.discard("char_clusters")
            self.doubts.append("reading 'clusters', not the other mentions in 'char_clusters'; see --clusters-field")

    def _words(self, key: str, value: Any) -> tuple[list[str], list[int]]:
        """The words, and where each sentence starts, an empty one too."""
        if is_list_of(value, list) and all(is_list_of(sentence, str) for sentence in value):
            return [word for sentence in value for word in sentence], [0, *accumulate(map(len, value))][:-1]
        if key == "sentences" or not is_list_of(value, str):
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
        if not value or (is_list_of(value, list) and not any(value)):
            return None
        lengths = [stop - start for start, stop in zip(starts, [*starts[1:], word_count], strict=False)]
        if not isinstance(value, list):
            speakers = [value] * word_count
        elif is_list_of(value, list):
            speakers = [each for sentence in value for each in sentence]
        elif len(value) == len(lengths) != word_count:
            speakers = [each for each, length in zip(value, lengths, strict=True) for _ in range(length)]
        else:
            speakers = value
        if len(speakers) != word_count:
            raise RecordError(f"'{key}' has {len(speakers)} entries for {word_count} words")
        return ["" if speaker is None else str(speaker) for speaker in speakers]


def _entities(clusters: list[list[Any]], to_mention: ToMention) -> list[Entity]:
    return [Entity(sorted(map(to_mention, cluster))) for cluster in clusters if cluster]
