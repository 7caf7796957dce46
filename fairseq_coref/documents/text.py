"""Raw text, cut into words and sentences that know their place in it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from itertools import pairwise

from fairseq_coref.documents.builder import compose
from fairseq_coref.documents.document import Document
from fairseq_coref.errors import InputError
from fairseq_coref.languages import language_code

CharSpan = tuple[int, int]

NO_TURNS = "no line starts with a speaker, as in 'Ana: Hello', so it cannot be read as a transcript"


def document_from_text(text: str, name: str = "text", language: str | None = None) -> Document:
    """A document without entities, whose `char_spans` count the code points of `text`."""
    char_spans, sentence_starts = segment(text, language)
    words = [compose(text[start:end]) for start, end in char_spans]
    return Document(name, words, sentence_starts, language=language, text=text, char_spans=char_spans)


def segment_input(
    text: str, language: str | None, is_transcript: bool, cuts: Collection[int] = ()
) -> tuple[list[CharSpan], list[int], list[str] | None]:
    """As `segment`, and each word's speaker if it is a transcript in which someone speaks."""
    from fairseq_coref.documents.transcripts import as_turns, find_labels, without_labels  # slow, as in `segment`

    if not (labels := find_labels(text) if is_transcript else []):
        return *segment(text, language, cuts), None
    char_spans, starts = segment(without_labels(text, labels), language, cuts)
    return char_spans, *as_turns(labels, char_spans, starts)


def segment(
    text: str, language: str | None, cuts: Collection[int] = (), has_own_lines: bool = True
) -> tuple[list[CharSpan], list[int]]:
    """The words' spans, none of which runs over an offset in `cuts`, and each sentence's first word."""
    from fairseq_coref.documents.cutting import guessing, sentences, words  # slow, and most corpora come tokenised

    code = checked_language_code(language) if language else guessing.guess_language(text)
    char_spans = words.word_spans(text, code)
    if ordered := sorted(cuts):
        char_spans = [
            piece
            for start, end in char_spans
            for piece in pairwise([start, *ordered[bisect_right(ordered, start) : bisect_left(ordered, end)], end])
        ]
    return char_spans, sentences.find_sentences(text, char_spans, code, has_own_lines)


def checked_language_code(language: str) -> str:
    if code := language_code(language):
        return code
    raise InputError(f"the language {language!r} is not a code such as en, de or zh")


def align_words(text: str, words: list[str]) -> list[CharSpan] | None:
    """Each word's span, or None unless the words spell out the whole text, or all but a transcript's labels."""
    if (char_spans := _aligned(text, words)) is not None:
        return char_spans
    from fairseq_coref.documents.transcripts import find_labels, without_labels

    return _aligned(without_labels(text, find_labels(text)), words)


def _aligned(text: str, words: list[str]) -> list[CharSpan] | None:
    char_spans, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        position = start + len(word)
        char_spans.append((start, position))
    return None if text[position:].strip() else char_spans


def covering_words(char_spans: list[CharSpan], start_char: int, end_char: int) -> tuple[int, int]:
    """The first and the last word that overlap the characters. If none does, the last comes before the first."""
    first_word = bisect_right(char_spans, start_char, key=lambda span: span[1])
    return first_word, bisect_left(char_spans, end_char, key=lambda span: span[0]) - 1
