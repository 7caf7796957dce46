"""Finds words and sentences in any language, with no model to download.

Scripts that are written without spaces are cut into characters, so that no mention's edge falls inside a word.
All others go through spaCy's rules for the language.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

import regex

from fairseq_coref.documents.builder import compose

log = logging.getLogger(__name__)

_ANY_LANGUAGE = "xx"
_NEED_DOWNLOADS = {"ja", "ko", "th", "vi", "zh"}  # spaCy's tokenizers for these are separate segmenters
_LONGEST_CHUNK = 200  # spaCy's time grows with the square of a chunk's length
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Yi}\p{Javanese}\p{Balinese}"
_MARKS = r"\u3001-\u3003\u3008-\u3011\u3014-\u301f\u30fb！（），：；？\u0589\u1361-\u1368"  # CJK, Armenian, Ethiopic
_CHUNK = regex.compile(
    rf"(?P<whole>[{_UNSPACED}{_MARKS}]\p{{M}}*|\p{{Katakana}}[\p{{Katakana}}ーｰﾞﾟ\p{{M}}]*)"
    rf"|[^\s\x1c-\x1f{_UNSPACED}{_MARKS}\p{{Katakana}}]+"
)
_PLAIN_WORD = regex.compile(r"\w+|\X")
_GRAPHEME = regex.compile(r"\X")
_TERMINAL = regex.compile(r"[\p{Sentence_Terminal}…།]+")
_CLOSER = regex.compile(r"[\p{Pe}\p{Pf}\p{Pi}\"']+")
_OPENER = regex.compile(r"[“‘]")
_BLANK_LINE = regex.compile(r"(?>\r\n|\n|\r)[^\r\n]*[\r\n]|[\f\u2029]")
_COMMON_WORDS = {
    "en": "the and of to was he she it that with his her is they you",
    "de": "der die das und ist nicht ein eine sie er mit den sich auf ich",
    "fr": "le les et est une des du elle dans pas qui pour au je sur",
    "es": "el los las y por una con para su pero fue como más ella está",
    "ca": "els amb és va per seva són més però aquest també",
    "it": "di che è della gli non per sono nel anche lei lui",
    "pt": "não uma os em com ao ele ela foi são seu",
    "nl": "het een van niet zij hij zijn op voor ik dat",
    "pl": "się nie jest że na przez oraz był jego",
    "cs": "že se na jsem byl jako pro který také",
    "ru": "и в не на что он она с как это",
}


def find_words(text: str, language: str | None) -> list[tuple[int, int]]:
    """The words' spans, which cover all but white space."""
    cut = cache(_chunk_cutter(language or guess_language(text)))
    spans = []
    for match in _CHUNK.finditer(text):
        if match["whole"]:
            spans.append(match.span())
        else:
            start = offset = match.start()
            for end in cut(match[0]):
                spans.append((start, offset + end))
                start = offset + end
    return spans


def find_sentences(text: str, spans: list[tuple[int, int]]) -> list[int]:
    """A sentence starts after a blank line, or after a final mark and its closing quotes unless lower case follows."""
    starts = []
    has_ended, previous_end = False, 0
    for index, (start, end) in enumerate(spans):
        word, gap = text[start:end], text[previous_end:start]
        is_terminal = not word.isalnum() and bool(_TERMINAL.fullmatch(word))
        closes = has_ended and _closes(word, gap, text[end : end + 1])
        starts_anew = has_ended and not (is_terminal or closes or word[0].islower() or word in ",;:，、")
        if index == 0 or starts_anew or (len(gap) > 1 and _BLANK_LINE.search(gap)):
            starts.append(index)
        has_ended, previous_end = is_terminal or closes, end
    return starts


def _closes(word: str, gap: str, following: str) -> bool:
    """The quotes that close in German open in Chinese, where no space shows which way they lean."""
    if gap:
        return word == "»" and not following.strip()  # French sets it off on both sides
    return bool(_CLOSER.fullmatch(word)) and not (_OPENER.match(word) and following.isalnum())


def guess_language(text: str) -> str:
    """Enough of a guess to choose the rules for abbreviations and clitics."""
    counts = Counter(compose(text[:20_000]).lower().split())
    hits = {language: sum(counts[word] for word in words.split()) for language, words in _COMMON_WORDS.items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] or text.isascii() else _ANY_LANGUAGE


def _chunk_cutter(language: str) -> Callable[[str], list[int]]:
    """A function from text without spaces to the offsets at which its words end."""
    tokenize = _spacy_tokenizer(language)

    def word_ends(chunk: str) -> Iterator[int]:
        if len(chunk) > _LONGEST_CHUNK or any("\ud800" <= each <= "\udfff" for each in chunk):
            return (match.end() for match in _PLAIN_WORD.finditer(chunk))
        return accumulate(map(len, tokenize(chunk)))

    def cut(chunk: str) -> list[int]:
        if chunk.isascii():
            return list(word_ends(chunk))
        # Accents are composed for the rules' sake, and no word ends inside a letter with its accents or an emoji.
        letters = _GRAPHEME.findall(chunk)
        composed = list(map(compose, letters))
        places = dict(zip(accumulate(map(len, composed)), accumulate(map(len, letters)), strict=True))
        return [places[end] for end in word_ends("".join(composed)) if end in places]

    return cut


@cache
def _spacy_tokenizer(code: str) -> Callable[[str], list[str]]:
    import spacy

    try:
        tokenizer = spacy.blank(_ANY_LANGUAGE if code in _NEED_DOWNLOADS else code).tokenizer
    except (ImportError, AttributeError):
        log.info("spaCy has no rules for the language %r; using its rules for any language", code)
        tokenizer = spacy.blank(_ANY_LANGUAGE).tokenizer
    return lambda chunk: [token.text for token in tokenizer(chunk)]
