"""The English nouns that "it" and "they" stand for, found without a parser."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from fairseq_coref.languages.base import word_set
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.languages.en.clauses import presented
from fairseq_coref.languages.en.lexicon import AUXILIARIES, PREPOSITIONS, SUBJECTS, common_tag, lexicon
from fairseq_coref.languages.en.people import NOUNS as PEOPLE
from fairseq_coref.languages.en.phrases import ARTICLES, DEFINITE

SINGULAR, PLURAL = ENGLISH.forms_of_it, word_set("they them their theirs themselves")

_DETERMINERS = ARTICLES | DEFINITE | word_set("some any every each no another all both which what")
_AFTER_HEAD = (PREPOSITIONS | SUBJECTS - {"i"} | AUXILIARIES - {"can", "will", "being"}).union(
    word_set("I that which who whose whom where when called named here there today tonight yesterday tomorrow itself")
)
_AFTER_NOUN = word_set("next last worth such much going coming sitting standing")
_JOINTS = word_set(", and or but yet")
_ENDS = _AFTER_HEAD | _DETERMINERS | _JOINTS
_NO_NOUN = (_ENDS | SINGULAR | PLURAL).union(word_set("i me us him one ones something anything everything nothing"))
_AMOUNTS = word_set("lot lots plenty")  # the noun after their "of" is the head
_GROUPS = _AMOUNTS | word_set(
    "couple pair bunch group number rest half most many several few two three dozens hundreds thousands millions"
)
_ALSO_ADJECTIVES = word_set("light gold silver orange cream sound")  # the lexicon has only a word's commonest class
_ALSO_NOUNS = word_set("key safe remote")
_SINGULAR_IN_S = word_set(
    """aesthetics athletics economics ethics genetics gymnastics linguistics logistics mathematics mechanics physics
    politics robotics semantics statistics thermodynamics"""
)
_TOKEN = re.compile(  # a full stop within a mention is an abbreviation's
    r"['’]s\b|\w[\w%-]*(?:[.:/&]\w+|['’](?!(?:s|m|re|ve|ll|d)\b)\w+)*(?:\.(?= ))?|[^\w\s#$€£*&]"
)
_BEFORE_VERB = re.compile(
    r"(?:\b(?:I|we|you|they|he|she|it|can|could|will|would|should|not)|n['’]t|['’](?:m|re|ve|ll|d)) ?$", re.IGNORECASE
)
_AND = " and "
_KEPT_MODIFIERS, _MOST_ITEMS = 2, 6


class _Core(NamedTuple):
    words: list[str]  # from after the determiner to the head
    has_determiner: bool


def noun_for(sentence: str, start_char: int, end_char: int, is_plural: bool) -> str | None:
    """A mention's head with the nouns before it: "his old coffee machine in the hall" gives "coffee machine".

    In "This is a lamp", the mention "this" gives "lamp". A list is a plural, such as "mother and aunts".
    None if it is no noun of that number.
    """
    text = sentence[start_char:end_char]
    if " " not in text and (predicate := presented(sentence, start_char)):
        text = predicate
    elif " " not in text and text.islower() and _BEFORE_VERB.search(sentence[:start_char]):
        return None
    if (first := re.match(r"[A-Z][a-z]+(?=,? [a-z])", text)) and common_tag(first[0].lower()) == "JJ":
        text = text[0].lower() + text[1:]  # "Fresh, ripe cherries"
    if is_plural and len(items := _items(text)) > 1:
        heads = [_head(item, is_plural=True) or _head(item, is_plural=False) for item in items]
        return _AND.join(filter(None, heads)) if all(heads) else None
    noun = _head(text, is_plural)
    return noun.lower() if noun and sentence.startswith(noun) and noun[1:].islower() else noun


def items_of(noun: str, is_plural: bool) -> list[tuple[str, bool]]:
    """The nouns in what `noun_for` gave, each with whether it is a plural."""
    return [(item, _is_plural(item.split()[-1])) for item in noun.split(_AND)] if _AND in noun else [(noun, is_plural)]


def _items(text: str) -> list[str]:
    """Of a list. "The black and white photos" is none, nor is "firms that sell salt and pepper"."""
    first, *_ = items = re.split(r",? and |, ", text)
    words = _TOKEN.findall(first)
    is_list = _AND in text and len(items) <= _MOST_ITEMS and bool(words) and _AFTER_HEAD.isdisjoint(words[1:])
    return items if is_list and _is_noun(words[-1]) and words[-1] not in _ALSO_ADJECTIVES else [text]


def _head(text: str, is_plural: bool) -> str | None:
    words, has_determiner = _core(_TOKEN.findall(text), _GROUPS if is_plural else _AMOUNTS)
    while any(map(_may_be_noun, words[:-1])) and _only_describes(words[-1]):
        words.pop()
    *before, head = words or [""]
    if head.lower() in _NO_NOUN or not any(map(str.isalpha, head)):
        return None
    if not (_is_plural(head) if is_plural else _is_singular(head, has_determiner or bool(before))):
        return None
    modifiers = list(takewhile(_is_plain_noun, reversed(before[-_KEPT_MODIFIERS:])))
    return " ".join([*reversed(modifiers), head.removesuffix(".")])


def _core(tokens: Sequence[str], amounts: frozenset[str]) -> _Core:
    """A list has no words, nor has a clause such as "going to the moon" or "install the game"."""
    words: list[str] = []
    has_determiner = is_quoted = False
    for place, token in enumerate(tokens):
        word, rest = token.lower() if place == 0 and token != "I" else token, tokens[place + 1 : place + 3]
        follows_noun = bool(words) and _is_noun(words[-1])
        follows_adjective = not follows_noun or words[-1] in _ALSO_ADJECTIVES
        is_possessive = word in ("'s", "’s") or (word in "'’" and follows_noun and words[-1].endswith("s"))
        if is_possessive and any(each[0].isalnum() for each in rest):
            words, has_determiner = [], True
        elif place == 1 and _is_bare_verb(tokens[0].lower(), word):
            return _Core([], False)
        elif word == "of" and (not words or (words[-1].lower() in amounts and not _is_compound(words))):
            words = []
        elif word in _DETERMINERS and not (words and word in _AFTER_HEAD) and not _has_noun(words):  # "only the lid"
            words, has_determiner = [], True
        elif word in '"“”‘' and (is_quoted or not follows_noun):
            is_quoted = not is_quoted
        elif word in _JOINTS and follows_adjective and _ENDS.isdisjoint(rest[:1]):
            continue
        elif word == "and":
            return _Core([], False)
        elif word in PREPOSITIONS and not words:  # "the inside pocket"
            continue
        elif (
            word in _ENDS
            or not word[0].isalnum()
            or (follows_noun and not is_quoted and _trails(words[-1], word, rest))
        ):
            break
        else:
            words.append(token)
    return _Core(words, has_determiner)


def _trails(noun: str, word: str, rest: Sequence[str]) -> bool:
    """Whether a word opens what follows a head, as in "a sign saying no" and "the film Argo".

    Not so in "the machine learning model", "a battery powered drill" and "the default setting for it".
    """
    following = rest[0] if rest and rest[0][0].isalnum() and rest[0] not in _ENDS else ""
    goes_on = following.islower() and _may_be_noun(following)
    if word.istitle():
        return noun.islower() and not goes_on
    if word in _AFTER_NOUN:
        return True
    if _tag(word) not in ("VBG", "VBN", "VBD") or not rest:
        return False
    if following:
        return _is_plural(noun) or noun in PEOPLE or not goes_on
    return not (_tag(word) == "VBG" and (rest[0] == "of" or (_has_plural(word) and rest[0] in PREPOSITIONS)))


def _only_describes(word: str) -> bool:
    """As the last word of "room 12", "the key provided" and "the seats available"."""
    return _tag(word) in ("CD", "JJ", "JJR", "RB", "VBD", "VBN") and not _has_plural(word)


def _is_bare_verb(word: str, following: str) -> bool:
    if following in _AFTER_HEAD:
        return following != "of" and _tag(word) == "VBG"
    return following in _DETERMINERS and _tag(word) in ("VB", "VBG", "VBZ")


def _is_compound(words: Sequence[str]) -> bool:
    return any(map(_is_plain_noun, words[:-1]))


def _has_noun(words: Sequence[str]) -> bool:
    return any(_tag(word.lower()).startswith("NN") for word in words)


def _is_plain_noun(word: str) -> bool:
    return word[0].isalpha() and word[-1] != "." and lexicon().get(word, "NN").startswith("NN")


def _is_noun(word: str) -> bool:
    return _may_be_noun(word) and _tag(word) not in ("JJ", "VBG", "VBN")


def _may_be_noun(word: str) -> bool:
    return _tag(word).startswith("NN") or _has_plural(word)


def _tag(word: str) -> str:
    if word[0].isdigit():
        return "CD"
    if not word.islower():
        return "NNP"
    return "NN" if word in _ALSO_NOUNS else common_tag(word)


def _has_plural(word: str) -> bool:
    return "NNS" in (lexicon().get(word + "s"), lexicon().get(word + "es"))


def _is_plural(word: str) -> bool:
    return (word.endswith("s") and not word.endswith(("ss", "us", "is"))) or lexicon().get(word.lower()) == "NNS"


def _is_singular(word: str, has_determiner: bool) -> bool:
    """A word that is mostly a verb, such as "return", is a noun too after a determiner, or if its plural is known."""
    tag = "NN" if word.lower() in _SINGULAR_IN_S or word in _ALSO_NOUNS else lexicon().get(word, "NN")
    return tag in ("NN", "NNP") or (has_determiner and tag in ("VB", "VBP", "VBG")) or _has_plural(word)
