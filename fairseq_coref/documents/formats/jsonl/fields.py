"""What the fields of a JSON record mean, in each of the dialects. A field of another shape is the user's own."""

from __future__ import annotations

from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any

from fairseq_coref.documents.builder import MARKUP, ReadOptions, shorten
from fairseq_coref.documents.document import Document, Entity, Mention
from fairseq_coref.documents.formats.jsonl.beyond_spans import fields_beyond_spans, put_back
from fairseq_coref.documents.formats.jsonl.clusters import (
    CLUSTER_FIELDS,
    RecordError,
    ToMention,
    counts_chars,
    from_chars,
    from_words,
    is_clusters,
    is_list_of,
    offsets,
    prediction_fields,
    unknown_entity_field,
)
from fairseq_coref.documents.formats.jsonl.records import OWN_PREFIX, Record
from fairseq_coref.documents.json_values import HALF_PAIR, SURROGATE, has_half_pair
from fairseq_coref.documents.names import name_from_key
from fairseq_coref.documents.text import NO_TURNS, CharSpan, align_words, segment_input
from fairseq_coref.errors import FormatError
from fairseq_coref.languages import language_code

if TYPE_CHECKING:
    from fairseq_coref.documents.prose import Prose

NAME_FIELDS = ("doc_key", "document_id", "doc_id", "id")
WORD_FIELDS = ("sentences", "tokens", "cased_words", "words", "document")
NO_WORDS = "expected a field 'sentences', 'tokens' or 'text'"
_WHOLE_TEXT = 0.8  # words that have a smaller share of a text's letters are its keywords or title


class RecordParser:
    def __init__(self, record: Record, options: ReadOptions, only_check: bool = False) -> None:
        self.used_fields: set[str] = set()
        self.doubts: list[str] = []  # what was read in a way that the user may not expect
        self.word_field: str | None = None  # None for raw text
        self.cluster_field: str | None = None
        self._mentions: list[list[Mention]] = []  # as the record orders them
        fields, self._has_surrogates = record.fields, bool(SURROGATE.search(record.spelling))
        ours = {key.removeprefix(OWN_PREFIX): value for key, value in fields.items() if key.startswith(OWN_PREFIX)}
        self.record, self._options, self._only_check = fields | ours, options, only_check

    def parse(self) -> dict[str, Any]:
        """The fields of a document."""
        if isinstance(self.record.get("subtoken_map"), list):
            raise RecordError("'subtoken_map' shows that this holds subwords; give the file that it was made from")
        text, language = self._string("text"), self._string("language")
        cluster_field, clusters = self._clusters(has_text=text is not None)
        layout = None if text is None else self._layout()
        prose = _prose(text or "", layout) if layout else None
        readable = prose.readable if prose else text
        word_field = self.word_field = self._find_words(readable, cluster_field if any(clusters) else None)
        turn_speakers = None
        if word_field is not None:
            words, starts = self._words(self._take(word_field)[1])
            char_spans = prose.align(words) if prose else None
            if char_spans is None and text is not None:
                char_spans, layout = align_words(text, words), None
        elif self._only_check and text and not any(clusters) and not self._options.transcript:
            words, starts, char_spans = [text], [0], [(0, len(text))]
        else:
            assert text is not None
            cuts = {cut for each in clusters for span in each for cut in offsets(cluster_field, span, len(text) + 1)}
            code = language_code(language or "") or self._options.language
            if prose:
                words, starts, char_spans = prose.cut(code, cuts)
            else:
                char_spans, starts, turn_speakers = segment_input(text, code, self._options.transcript, cuts)
                if self._options.transcript and char_spans and not turn_speakers:
                    raise RecordError(NO_TURNS)
                words = [text[start:end] for start, end in char_spans]
        if char_spans is None and text is not None:
            text = None
            self.used_fields.discard("text")
        chars_to_mention = from_chars(cluster_field, char_spans, len(text or ""))
        if counts_chars(cluster_field) or word_field is None:
            entities = self._read_entities(clusters, chars_to_mention)
            self._check_edges(clusters, chars_to_mention, char_spans or [])
        else:
            entities = self._read_entities(clusters, from_words(cluster_field, word_field, starts, len(words)))
            if cluster_field == "clusters" and char_spans is not None:
                self._check_twin(entities, chars_to_mention)
        return {
            "name": self._name(),
            "words": words,
            "sentence_starts": sorted(set(starts) - {len(words)}),
            "entities": entities,
            "speakers": turn_speakers or self._speakers(starts, len(words)),
            "genre": self._genre(),
            "language": language,
            "text": text,
            "char_spans": char_spans,
            "layout": layout,
        }

    def complete(self, document: Document) -> Document:
        """The parsed document with the zeros and parts that go with `clusters`, if its entities came from there."""
        keys = [key for key in fields_beyond_spans(self.record) if not key.startswith(OWN_PREFIX)]
        if not keys or (self.cluster_field or "").removeprefix(OWN_PREFIX) not in ("clusters", "char_clusters"):
            return document
        if self.word_field is None:
            self.doubts += [
                f"leaving {key!r} unread, since it counts words and there is no 'sentences'" for key in keys
            ]
            return document
        return put_back(document, self._mentions, dict(map(self._take, keys)))

    def _read_entities(self, clusters: list[list[Any]], to_mention: ToMention) -> list[Entity]:
        self._mentions = [list(map(to_mention, cluster)) for cluster in clusters]
        return [Entity(sorted(mentions)) for mentions in self._mentions if mentions]

    def _layout(self) -> str | None:
        """The markup of `text`. A field `layout` is the user's own unless it stands beside the fields that we write."""
        if self.record.get("layout") in MARKUP and self.record.keys() >= {"sentences", "char_clusters"}:
            return self._string("layout")
        return self._options.layout if self._options.layout in MARKUP else None

    def _take(self, *keys: str) -> tuple[str, Any]:
        """The first of these fields that has a value."""
        for key in keys:
            if self.record.get(key) is not None:
                if self._has_surrogates and has_half_pair(self.record[key]):
                    raise RecordError(HALF_PAIR)
                self.used_fields.add(key)
                return key, self.record[key]
        return keys[0], None

    def _string(self, key: str) -> str | None:
        return self._take(key)[1] if isinstance(self.record.get(key), str) else None

    def _genre(self) -> str | None:
        return str(self._take("genre")[1]) if type(self.record.get("genre")) in (str, int) else None

    def _name(self) -> str | None:
        key, name = self._take(*NAME_FIELDS)
        if name is None:
            return None
        if key == "document_id" and isinstance(part := self.record.get("part_id"), int):
            self.used_fields.add("part_id")
            name = f"({name}); part {part}"
        return name_from_key(str(name))

    def _clusters(self, has_text: bool) -> tuple[str, list[list[Any]]]:
        record = self.record
        if wanted := self._options.clusters_field:
            if record.get(wanted) is None:
                present = ", ".join(key for key, value in record.items() if value is not None)
                raise RecordError(f"lacks the field {wanted!r} that --clusters-field names; it has {present[:200]}")
            keys = [wanted]
        else:
            keys = [key for key in (*CLUSTER_FIELDS, *prediction_fields(record)) if is_clusters(record.get(key))]
            if not keys and not has_text and record.get("clusters") is not None:  # in a corpus, that is a fault
                keys = ["clusters"]
        if not keys:
            if other := unknown_entity_field(record):
                self.doubts.append(f"reading no entities; if {other!r} holds them, pass --clusters-field {other}")
            return "clusters", []
        key, clusters = self._take(*keys)
        if not is_list_of(clusters, list):
            raise RecordError(f"'{key}' must be a list of lists of mentions, found {shorten(clusters)}")
        self.cluster_field = key
        if "clusters_strings" in record:  # fastcoref writes null for a span on its special tokens, which has no word
            clusters = [[mention for mention in cluster if mention is not None] for cluster in clusters]
        return key, clusters

    def _find_words(self, text: str | None, cluster_field: str | None) -> str | None:
        """The field with the words, or None if they must be found in `text`. `cluster_field` has mentions, if any."""
        record = self.record
        for key in WORD_FIELDS:
            value = record.get(key)
            is_words = _is_sentences(value) or (key != "sentences" and is_list_of(value, str))
            if is_words and (text is None or cluster_field or _is_whole_text(record[key], text)):
                return key
        is_from_fastcoref = "clusters_strings" in record
        if is_list_of(record.get("text"), str) and (is_from_fastcoref or " " not in "".join(record["text"])):
            return "text"
        if text is not None and (cluster_field is None or counts_chars(cluster_field)):
            return None
        if misshapen := next((key for key in WORD_FIELDS if isinstance(record.get(key), list)), None):
            shape = "a list of lists of words" if misshapen == "sentences" else "a list of words"
            raise RecordError(f"'{misshapen}' must be {shape}, each a string; found {shorten(record[misshapen])}")
        if text is not None:
            return None
        if "text" in record and record["text"] is None:
            raise RecordError("'text' is null")
        if "text" in record:
            raise RecordError(f"'text' must be a string or a list of words, found {shorten(record['text'])}")
        raise RecordError(f"{NO_WORDS}, found {shorten(list(record))}")

    def _check_edges(self, clusters: list[list[Any]], to_mention: ToMention, char_spans: list[CharSpan]) -> None:
        for span in (span for cluster in clusters for span in cluster):
            mention = to_mention(span)
            if char_spans[mention.first_word][0] < span[0] or span[1] < char_spans[mention.last_word][1]:
                self.doubts.append("a mention starts or ends inside one of the given words, and is widened to it")
                return

    def _check_twin(self, entities: list[Entity], to_mention: ToMention) -> None:
        """`char_clusters` should hold the same mentions again, but an edit may have changed only one of the two."""
        if self._options.clusters_field or not is_clusters(self.record.get("char_clusters")):
            return
        found = _entities(self._take("char_clusters")[1], to_mention)
        if sorted(each.mentions for each in found) != sorted(each.mentions for each in entities):
            raise RecordError(
                "'clusters' and 'char_clusters' hold different mentions; choose one with --clusters-field"
            )

    def _words(self, value: Any) -> tuple[list[str], list[int]]:
        """The words, and where each sentence starts, an empty one too."""
        if _is_sentences(value):
            return [word for sentence in value for word in sentence], [0, *accumulate(map(len, value))][:-1]
        keys = [key for key in ("sentence_map", "sent_id") if isinstance(self.record.get(key), list)]
        if not keys:
            return value, [0]
        key, numbers = self._take(*keys)
        if len(numbers) != len(value):
            raise RecordError(f"'{key}' must give a sentence number for each of the {len(value)} words")
        return value, [word for word, number in enumerate(numbers) if word == 0 or number != numbers[word - 1]]

    def _speakers(self, starts: list[int], word_count: int) -> list[str] | None:
        lengths = [stop - start for start, stop in zip(starts, [*starts[1:], word_count], strict=False)]
        for key in ("speakers", "speaker"):
            value = self.record.get(key)
            is_nested = is_list_of(value, list)
            if isinstance(value, str) or (key == "speaker" and isinstance(value, int)):
                speakers: list[Any] = [value] * word_count
            elif not isinstance(value, list):
                continue
            elif is_nested:
                speakers = [each for sentence in value for each in sentence]
            elif len(value) == len(lengths) != word_count:
                speakers = [each for each, length in zip(value, lengths, strict=True) for _ in range(length)]
            else:
                speakers = value
            if any(isinstance(each, dict | list) for each in speakers):
                continue
            if len(speakers) in (0, word_count):
                self._take(key)
                return ["" if speaker is None else str(speaker) for speaker in speakers] or None
            if self.word_field is not None and "text" not in self.used_fields:  # in a corpus, that is a fault
                raise RecordError(f"'{key}' has {len(speakers)} entries for {word_count} words")
            if is_nested and self.word_field is not None:
                self.doubts.append(f"reading no speakers, since '{key}' does not have one for each word")
        return None


def _prose(text: str, layout: str) -> Prose:
    from fairseq_coref.documents.prose import Prose  # slow, and most corpora come tokenised

    try:
        return Prose(text, layout)
    except FormatError as error:
        raise RecordError(error.cause) from None


def _is_sentences(value: Any) -> bool:
    return is_list_of(value, list) and all(is_list_of(sentence, str) for sentence in value)


def _is_whole_text(words: list[Any], text: str) -> bool:
    """A tokenizer may respell a text, but it keeps most of its letters. A transcript's labels may be many."""
    letters = sum(map(str.isalnum, "".join(map("".join, words))))
    if letters >= _WHOLE_TEXT * sum(map(str.isalnum, text)):
        return True
    return letters > 0 and _is_sentences(words) and align_words(text, [*chain(*words)]) is not None


def _entities(clusters: list[list[Any]], to_mention: ToMention) -> list[Entity]:
    return [Entity(sorted(map(to_mention, cluster))) for cluster in clusters if cluster]
