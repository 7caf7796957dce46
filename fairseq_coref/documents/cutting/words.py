"""Words, cut as in GUM and OntoNotes.

Scripts that are written without spaces are cut into characters, so that no mention's edge falls inside a word.
All others are cut at the marks that no word holds, and then by spaCy's rules for the language.
"""

import logging
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

import regex

from fairseq_coref.documents.builder import compose
from fairseq_coref.documents.cutting import markup, stops
from fairseq_coref.documents.cutting.guessing import ANY_LANGUAGE

log = logging.getLogger(__name__)

_NEED_DOWNLOADS = {"ja", "ko", "th", "vi", "zh"}  # spaCy's tokenizers for these are separate segmenters
_LONGEST_FRAGMENT = 200  # spaCy's time grows with the square of a fragment's length
_REMEMBERED_WORDS = 20_000  # a tokenizer keeps every word that it has seen, so it is then made anew
_REMEMBERED_CHUNKS = 50_000
_SPACE = r"\s\x1c-\x1f"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}\p{Javanese}\p{Balinese}"
_MARKS = r"\u3001-\u3003\u3008-\u3011\u3014-\u301f\u30fb！（），：；？\u0589\u1361-\u1368"  # CJK, Armenian, Ethiopic
_CHUNK = regex.compile(
    rf"(?P<whole>[{_UNSPACED}{_MARKS}]\p{{M}}*|\p{{Katakana}}[\p{{Katakana}}ーｰﾞﾟ\p{{M}}]*)"
    rf"|[^{_SPACE}{_UNSPACED}{_MARKS}\p{{Katakana}}]+"
)
_TAG = regex.compile(markup.TAG)
_PART_OF_TAG = regex.compile(rf"[^{_SPACE}]+")
_IN_URL = r"""(?:[^()\[\]<>"“”«»—|*`.,;:!?'’-]|-(?!-\W)|\([^()]{0,99}\))"""
_APART = regex.compile(
    "|".join(
        [
            rf"(?:https?://|www\.)(?:[.,;:!?']{{0,3}}{_IN_URL})++",
            markup.ENTITY,
            r"-{2,}|\.{3,}|`+|~~|''|\*{2,}|(?<!\w)\*|\*(?!\w)",
            r"""[()\[\]{}<>|“”„«»‹›–—―…!?;¡¿†‡•\0\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]|(?<!\d),|,(?!\d)|(?<!\p{Hebrew})"|"(?!\p{Hebrew})""",
            r"(?![\x00-\x7f])\p{Terminal_Punctuation}",
            r"(?<![\w-])-(?=\p{L}{2})",
            rf"(?<=\p{{L}}{{3}}|[.,]){markup.SUPERSCRIPT}|(?<=\p{{L}}{{3}}\.|\)\.){markup.BARE_NOTES}$",  # footnotes
        ]
    )
)
_EMOTICON = regex.compile(r"[:;=]['-]?(?:[()]+|[DPp])|<3+")
_ENGLISH_PREFIX = regex.compile(
    r"(?i)anti|bi|co|counter|cross|de|e|eco|ex|extra|inter|intra|macro|micro|mid|mini|mis|multi|neo|non|pre|pro|pseudo"
    r"|quasi|re|semi|socio|sub|tri|u|uh|ultra|un"
)
_ENGLISH_ENDING = regex.compile(r"(?i)(?<=\w)(?:n['’]t|['’](?:s|m|re|ve|ll|d))$|(?<=^wan)na$")
_ORDINAL = regex.compile(r"(?:\d{1,2}\.)*\d{1,3}")  # with a stop, where spaCy's rules say so
_PLAIN_WORD = regex.compile(r"\w+|\X")
_GRAPHEME = regex.compile(r"\X")


def word_spans(text: str, language: str) -> list[tuple[int, int]]:
    """They cover all but white space."""
    spans: list[tuple[int, int]] = []
    for start, end in _cut_text(text, language):
        if text[start:end] == "." and spans and spans[-1][1] == start and _owns_stop(text, *spans[-1], language):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _owns_stop(text: str, start: int, end: int, language: str) -> bool:
    word = compose(text[start:end])
    return (
        stops.is_dotted(word)
        or stops.numbers_an_item(text, start)
        or (word == "etc" and language == "en")
        or stops.keeps_stop(word, stops.word_after(text, end + 1), language)
    )


def _cut_text(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Each chunk is cut alone, so a full stop that depends on its context is still apart."""
    position = 0
    for tag in [*_TAG.finditer(text), None]:
        for chunk in _CHUNK.finditer(text, position, tag.start() if tag else len(text)):
            start = offset = chunk.start()
            for end in [len(chunk[0])] if chunk["whole"] else _remembered_ends(chunk[0], language):
                yield start, offset + end
                start = offset + end
        if tag:
            yield from (part.span() for part in _PART_OF_TAG.finditer(text, *tag.span()))
            position = tag.end()


def _remembered_ends(chunk: str, language: str) -> list[int]:
    return (_word_ends if len(chunk) <= _LONGEST_FRAGMENT else _word_ends.__wrapped__)(chunk, language)


@lru_cache(_REMEMBERED_CHUNKS)
def _word_ends(chunk: str, language: str) -> list[int]:
    """The offsets at which the words of a text without spaces end."""
    if chunk.isascii():
        return list(accumulate(map(len, _cut_chunk(chunk, language))))
    # Accents are composed for the rules' sake, and no word ends inside a letter with its accents or an emoji.
    letters = _GRAPHEME.findall(chunk)
    composed = list(map(compose, letters))
    places = dict(zip(accumulate(map(len, composed)), accumulate(map(len, letters)), strict=True))
    return [places[end] for end in accumulate(map(len, _cut_chunk("".join(composed), language))) if end in places]


def _cut_chunk(chunk: str, language: str) -> Iterator[str]:
    if _EMOTICON.fullmatch(chunk):
        yield chunk
        return
    position = 0
    for apart in _APART.finditer(chunk):
        yield from _cut_fragment(chunk[position : apart.start()], language)
        yield apart[0]
        position = apart.end()
    yield from _cut_fragment(chunk[position:], language)


def _cut_fragment(fragment: str, language: str) -> list[str]:
    if not fragment or len(fragment) > _LONGEST_FRAGMENT or any("\ud800" <= each <= "\udfff" for each in fragment):
        return _PLAIN_WORD.findall(fragment)
    if len((tokenizer := _spacy_tokenizer(language)).vocab) > _REMEMBERED_WORDS:
        _spacy_tokenizer.cache_clear()
    words = []
    for word in (token.text for token in tokenizer(fragment)):
        stem = word.removesuffix(".")
        is_listed = word in tokenizer.rules and not (stem.isascii() and stops.may_be_whole(stem))
        is_whole = stem == word or not stem.strip(".") or is_listed or _ORDINAL.fullmatch(stem)
        words += [word] if is_whole else [stem, "."]
    return _as_in_english_corpora(words) if language == "en" else words


def _as_in_english_corpora(words: list[str]) -> list[str]:
    """A prefix keeps its hyphen, and a clitic is apart whatever its host and its case."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] == ["-"] and len(joined) > 1 and word[0].isalpha() and _ENGLISH_PREFIX.fullmatch(joined[-2]):
            word = "".join([*joined[-2:], word])
            del joined[-2:]
        elif joined and _is_cut_too_far(joined, word):
            word = joined.pop() + word
        ending = _ENGLISH_ENDING.search(word)
        joined += [word[: ending.start()], ending[0]] if ending else [word]
    return joined


def _is_cut_too_far(before: list[str], word: str) -> bool:
    if before[-1] in ("'", "’"):
        return len(before) > 1 and bool(_ENGLISH_ENDING.search("".join([*before[-2:], word])))
    return word == "d" and before[-1].lower() in ("we", "i")  # spaCy finds a pronoun in "wed" and "id"


@cache
def _spacy_tokenizer(code: str) -> Any:
    import spacy

    try:
        return spacy.blank(ANY_LANGUAGE if code in _NEED_DOWNLOADS else code).tokenizer
    except (ImportError, AttributeError):
        log.info("spaCy has no rules for the language %r; using its rules for any language", code)
        return spacy.blank(ANY_LANGUAGE).tokenizer
