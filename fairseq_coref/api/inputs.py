"""From what users have at hand (text, words, speakers, their own mentions) to a `Document`."""

from __future__ import annotations

import operator
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.documents.builder import compose, shorten
from fairseq_coref.documents.document import NO_SPEAKER
from fairseq_coref.documents.prose import Prose
from fairseq_coref.documents.text import NO_TURNS, CharSpan, checked_language_code, covering_words, segment_input
from fairseq_coref.documents.zeros import read_zeros
from fairseq_coref.errors import InputError

Words = Sequence[str] | Sequence[Sequence[str]]  # of a whole text, or of each sentence
Speakers = Sequence[str] | Sequence[Sequence[str]] | Sequence[tuple[int, int, str]]


def make_document(
    text: str | None = None,
    *,
    words: Words | None = None,
    turns: Iterable[tuple[str, str]] | None = None,
    speakers: Speakers | None = None,
    transcript: bool = False,
    mentions: Iterable[tuple[int, int]] | None = None,
    language: str | None = None,
    genre: str | None = None,
    name: str = "text",
    layout: str | None = None,
) -> Document:
    """A document from one of `text`, `words` and `turns`.

    Args:
        words: A list of words, or a list of sentences that are lists of words.
        turns: A dialogue as pairs of speaker and text. The document's text has each turn on a line of its own.
        speakers: With `text`, triples of start, end and name. With `words`, a name for each word or each sentence.
        transcript: In `text`, a line that starts with `NAME:` starts a turn of that speaker.
        mentions: With `text` or `turns`, pairs of start and end character, the end exclusive. With `words`, pairs of
            first and last word, inclusive. Each becomes an entity of its own, for a resolver to cluster.
        layout: "markdown" or "html", if `text` is that. Only its prose becomes words; offsets still count in `text`.
    """
    if sum(each is not None for each in (text, words, turns)) != 1:
        raise InputError("give one of a text, words and turns")
    if language:
        checked_language_code(language)
    if transcript and (text is None or speakers is not None or layout not in (None, "text")):
        raise InputError("a transcript is a plain text that names its speakers itself")
    if layout not in (None, "text"):
        if not isinstance(text, str) or speakers is not None or mentions is not None:
            raise InputError("a layout goes with a text alone, without speakers or mentions")
        check_characters(text, "the text")
        spelled, starts, char_spans = Prose(text, layout).cut(language)
        document = Document(name, list(map(compose, spelled)), starts, text=text, char_spans=char_spans, layout=layout)
        return replace(document, language=language, genre=genre)
    if turns is not None:
        if speakers is not None:
            raise InputError("turns name their speakers already")
        text, speakers = _join_turns(turns)
    mentions = () if mentions is None else mentions
    if words is not None:
        document = _from_words(words, speakers, mentions)
    elif isinstance(text, str):
        document = _from_text(text, speakers, mentions, language, turns is not None, transcript)
    else:
        raise InputError(f"a text must be a string, not {shorten(text)}")
    return replace(document, name=name, language=language, genre=genre)


def with_text(document: Document) -> Document:
    """The document with a text and character offsets: its own, or else its words joined by spaces."""
    if document.text is not None and document.char_spans is not None:
        return document
    char_spans, start, zeros = [], 0, read_zeros(document)
    for index, word in enumerate(document.words):
        if index in document.empty_words:  # it leans toward its parent
            offset = start if index in zeros and index < zeros[index].parent else max(0, start - 1)
            char_spans.append((offset, offset))
        else:
            char_spans.append((start, start + len(word)))
            start += len(word) + 1
    return replace(document, text=" ".join(document.real_words), char_spans=char_spans)


def _join_turns(turns: Iterable[tuple[str, str]]) -> tuple[str, list[tuple[int, int, str]]]:
    texts, ranges, start = [], [], 0
    for turn in turns:
        if not is_list(turn) or len(turn) != 2 or not (isinstance(turn[0], str | int) and isinstance(turn[1], str)):
            raise InputError(f"a turn must be a speaker and a text, not {shorten(turn)}")
        texts.append(turn[1])
        ranges.append((start, start + len(turn[1]), str(turn[0])))
        start += len(turn[1]) + 1
    return "\n".join(texts), ranges


def _from_text(
    text: str, speakers: Any, mentions: Iterable[Any], language: str | None, are_turns: bool, is_transcript: bool
) -> Document:
    check_characters(text, "the text")
    given = [_checked_span(mention, len(text), "mention", "characters") for mention in mentions]
    ranges = []
    for each in () if speakers is None else speakers:
        if not is_list(each) or len(each) != 3:
            raise InputError(f"the speakers of a text must be triples of start, end and name, not {shorten(each)}")
        ranges.append((_checked_span(each[:2], len(text), "speaker's range", "characters"), str(each[2])))
    cuts = {offset for span in [*given, *(span for span, _ in ranges)] for offset in span}
    char_spans, starts, labelled = segment_input(text, language, is_transcript, cuts)
    if is_transcript and char_spans and not labelled:
        raise InputError(NO_TURNS)
    names = [NO_SPEAKER] * len(char_spans)
    for span, speaker in ranges:
        first, last = covering_words(char_spans, *span)
        names[first : last + 1] = [speaker] * max(0, last + 1 - first)
    if are_turns:
        firsts = {bisect_left(char_spans, (start, start)) for (start, _), _ in ranges}
        starts = sorted({*starts, *firsts} - {len(char_spans)})
    words = [compose(text[start:end]) for start, end in char_spans]
    entities = _entities(_mention_of(span, char_spans) for span in given)
    return Document("", words, starts, entities, names if ranges else labelled, text=text, char_spans=char_spans)


def _mention_of(span: CharSpan, char_spans: list[CharSpan]) -> Mention:
    first, last = covering_words(char_spans, *span)
    if last < first:
        raise InputError(f"the mention {span} covers no word")
    return Mention.span(first, last)


def _from_words(given: Any, speakers: Any, mentions: Iterable[Any]) -> Document:
    from fairseq_coref.documents.cutting.sentences import find_sentences

    if not is_list(given):
        raise InputError(f"words must be a list of words or of sentences, not {shorten(given)}")
    has_sentences = len(given) > 0 and all(map(is_list, given))
    sentences = given if has_sentences else [given]
    words = [word for sentence in sentences for word in sentence]
    for index, word in enumerate(words):
        if not isinstance(word, str) or not word:
            raise InputError(f"word {index} must be a string that is not empty, not {shorten(word)}")
        check_characters(word, f"word {index}")
    spans = [_checked_span(mention, len(words) - 1, "mention", "words") for mention in mentions]
    starts = sorted(set(accumulate(map(len, sentences), initial=0)) - {len(words)})
    document = Document("", list(map(compose, words)), starts, _entities(Mention.span(*span) for span in spans))
    if not has_sentences:
        spelled = with_text(document)
        document.sentence_starts = find_sentences(spelled.text or "", spelled.char_spans or [])
    if speakers is not None:
        document.speakers = _word_speakers(speakers, list(map(len, sentences)) if has_sentences else None, len(words))
    return document


def _word_speakers(speakers: Any, sentence_words: list[int] | None, num_words: int) -> list[str]:
    if not is_list(speakers):
        raise InputError(f"speakers must be a list, not {shorten(speakers)}")
    if sentence_words is not None and len(speakers) == len(sentence_words):
        rows = zip(speakers, sentence_words, strict=True)
        speakers = [name for each, size in rows for name in (each if is_list(each) else [each] * size)]
    if len(speakers) != num_words or any(map(is_list, speakers)):
        raise InputError(f"{len(speakers)} speakers for {num_words} words; give one for each word or each sentence")
    return [NO_SPEAKER if name is None else str(name) for name in speakers]


def _checked_span(span: Any, limit: int, what: str, unit: str) -> tuple[int, int]:
    try:
        start, end = map(operator.index, span)
    except (TypeError, ValueError):
        raise InputError(f"a {what} must be two whole numbers, not {shorten(span)}") from None
    if not 0 <= start <= end <= limit:
        raise InputError(f"the {what} {start, end} must run forwards within the {unit} 0 to {limit}")
    return start, end


def check_characters(text: str, what: str) -> None:
    """No tokenizer reads half of a surrogate pair, such as a cut emoji leaves, and no file can hold one."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{what} has half of a surrogate pair at {error.start}, which is not a character") from None


def _entities(mentions: Iterable[Mention]) -> list[Entity]:
    return [Entity([mention]) for mention in sorted(set(mentions))]


def is_list(value: object) -> bool:
    """Arrays count: pandas gives a column of lists as those."""
    return (isinstance(value, Sequence) and not isinstance(value, str | bytes)) or getattr(value, "ndim", 0) > 0
