"""Whether a full stop ends a sentence or belongs to its word. sentencex knows the abbreviations of each language."""

from functools import lru_cache

import regex
import sentencex

from fairseq_coref import languages
from fairseq_coref.documents.cutting.markup import ITEM_NUMBER

_REMEMBERED_WORDS = 10_000
_NO_WORD = "Zzz"
# sentencex ignores case, so it takes these words and names for abbreviations.
_ALSO_WORDS = frozenset(
    "al arc ark art bart btw cal con del ed fed fig hon i id ida ill jan ken la ma mar mass may me miss mm no ok op "
    "ore pa plz ref sec wash wed yahoo yuk yum".split()
)
_BEFORE_NUMBERS = frozenset("ch chap eq eqn eqs figs p para refs sect suppl tab vol vols".split())
_NEVER_LAST = frozenset(
    "Mr Mrs Ms Dr Prof Sgt Capt Lt Col Gen Gov Sen Rep Rev approx cf e.g i.e v viz vs E.g I.e Cf".split()
)
_ALSO_NAMES = frozenset(["great", "new", "will"])
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]{0,11}")
_INITIAL = regex.compile(r"\p{L}\.")
_DOTTED = regex.compile(r"(?:\p{L}{1,3}\.){1,5}\p{L}{1,2}")
_FOLLOWING = regex.compile(r"\s*+(\w{1,40}\.?|.?)")
_ITEM = regex.compile(rf"(?<=(?:\A|[\r\n])[ \t#]{{0,12}}){ITEM_NUMBER}\.[ \t]")


def word_after(text: str, position: int) -> str:
    """The next word with any full stop, or else the next mark."""
    return _FOLLOWING.match(text, position)[1]


def numbers_an_item(text: str, start: int) -> bool:
    """Whether a line starts here with such as `2.` or `2.1.`"""
    return bool(_ITEM.match(text, start))


def is_dotted(word: str) -> bool:
    """As `U.S` and `Ph.D`, whose last stop is always their own."""
    return bool(_DOTTED.fullmatch(word))


def may_be_whole(word: str) -> bool:
    """Whether it is a word or a name even without the stop that makes it an abbreviation."""
    return len(word) == 1 or word.lower() in _ALSO_WORDS


def keeps_stop(word: str, following: str, language: str) -> bool:
    """Whether `word` is an abbreviation or an initial, after whose stop the sentence goes on with `following`."""
    if not following or not _LETTERS.fullmatch(word):
        return False
    if word in _NEVER_LAST:
        return True
    if len(word) == 1 and word.islower() and language != "en" and _INITIAL.fullmatch(following):
        return True  # z. B.
    if following[0].isdigit() and word.lower() in _BEFORE_NUMBERS:
        return True
    if word.lower() in _ALSO_WORDS:
        return following in ",;" or (word == "al" and not following.istitle()) or _numbers(word, following)
    if len(word) == 1 and word.isupper():
        return not ends_after(word, following, language)
    if (word.islower() and following[0].isupper()) or (word.isupper() and following.istitle()):
        return False  # the lists hold ordinary words too; spaCy keeps such as "bzw." whole
    return _is_abbreviation(word, language) and not ends_after(word, following, language)


def ends_after(abbreviation: str, following: str, language: str) -> bool:
    """Whether its stop ends the sentence too, as in `the U.S. She`."""
    if abbreviation in _NEVER_LAST or not following[:1].isupper() or not following.isalpha():
        return False
    is_initial = len(abbreviation) == 1 and abbreviation.isupper()  # as in J. Le Pen
    return opens_sentences(following, "en" if is_initial else language)


@lru_cache(_REMEMBERED_WORDS)
def opens_sentences(word: str, language: str) -> bool:
    """Whether it is a pronoun, an article or the like, with which no name starts."""
    word = word.lower()
    if word in languages.language(language).common_words:
        return True
    if language != "en" or word in _ALSO_NAMES or not _LETTERS.fullmatch(word):
        return False
    return word in ("a", "i") or len(sentencex.segment(language, f"x etc. {word.title()} x")) > 1


def _numbers(word: str, following: str) -> bool:
    return any(map(str.isdigit, following)) and word.lower() in ("art", "fig", "jan", "mar", "no", "op", "ref", "sec")


@lru_cache(_REMEMBERED_WORDS)
def _is_abbreviation(word: str, language: str) -> bool:
    return len(sentencex.segment(language, f"x {word}. {_NO_WORD} x")) == 1
