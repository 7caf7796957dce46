"""The English nouns that "it" and "they" stand for, found without a parser."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from fairseq_coref.languages.base import word_set
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.languages.en.clauses import presented
from fairseq_coref.languages.en.lexicon import AUXILIARIES, PREPOSITIONS, SUBJECTS, common_tag, lexicon

SINGULAR, PLURAL = ENGLISH.forms_of_it, word_set("they them their theirs themselves")

_DETERMINERS = word_set(
    """the a an this that these those my your his her its our their some any every each no another one all both many
    most two three which what such"""
)
_AFTER_HEAD = (PREPOSITIONS | SUBJECTS | _DETERMINERS | AUXILIARIES - {"can", "will", "being"}).union(
    word_set("who whose whom where when called named here there today tonight yesterday tomorrow itself but or worth")
)
_NO_NOUN = _AFTER_HEAD | SINGULAR | PLURAL | word_set("me us him ones something anything everything nothing")
_AMOUNTS = word_set("lot lots plenty rest half")  # the noun after their "of" is the head
_GROUPS = _AMOUNTS | word_set("couple pair bunch group number dozens hundreds thousands millions kind kinds sort sorts")
_SINGULAR_IN_S = word_set(
    """aesthetics athletics economics ethics genetics gymnastics linguistics logistics mathematics mechanics physics
    politics robotics semantics statistics thermodynamics"""
)
_TOKEN = re.compile(r"['’]s\b|\w[\w-]*(?:[.:/]\w+|['’](?!(?:s|m|re|ve|ll|d)\b)\w+)*|[^\w\s#$*]")
_BEFORE_VERB = re.compile(
    r"(?:\b(?:I|we|you|they|he|she|it|can|could|will|would|should|not)|n['’]t|['’](?:m|re|ve|ll|d)) ?$", re.IGNORECASE
)
_KEPT_WORDS = 3


class _Core(NamedTuple):
    words: list[str]  # from after the determiner to the head
    has_determiner: bool


def noun_for(sentence: str, start_char: int, end_char: int, is_plural: bool) -> str | None:
    """A mention's head with the nouns before it: "his old coffee machine in the hall" gives "coffee machine".

    In "This is a lamp", the mention "this" gives "lamp". None if it is no single noun of that number.
    """
    text = sentence[start_char:end_char]
    if " " not in text and (predicate := presented(sentence, start_char)):
        text = predicate
    elif " " not in text and text.islower() and _BEFORE_VERB.search(sentence[:start_char]):
        return None
    words, has_determiner = _core(_TOKEN.findall(text), _GROUPS if is_plural else _AMOUNTS)
    if not words or words[-1].lower() in _NO_NOUN or not any(map(str.isalpha, words[-1])):
        return None
    if not (_is_plural(words[-1]) if is_plural else _is_singular(words[-1], has_determiner or len(words) > 1)):
        return None
    words = words[-_KEPT_WORDS:]
    noun = " ".join([*dropwhile(_is_modifier, words[:-1]), words[-1]])
    return noun.lower() if sentence.startswith(noun) and noun[1:].islower() else noun


def _core(tokens: Sequence[str], amounts: frozenset[str]) -> _Core:
    """A list has no words, nor has "a new one" or a clause such as "going to the moon"."""
    words: list[str] = []
    has_determiner = False
    if len(tokens) > 1 and tokens[1] in _AFTER_HEAD - {"of"} and common_tag(tokens[0].lower()) == "VBG":
        return _Core([], has_determiner)
    for place, token in enumerate(tokens):
        lower, rest = token.lower(), tokens[place + 1 : place + 3]
        is_word, follows_noun = token[0].isalnum(), bool(words) and _may_be_head(words[-1], has_determiner)
        is_possessive = lower in ("'s", "’s") or (lower in "'’" and follows_noun and words[-1].endswith("s"))
        if is_possessive and any(each[0].isalnum() for each in rest):
            words, has_determiner = [], True
        elif lower == "of" and (not words or words[-1].lower() in amounts):
            words = []
        elif not words and (lower in _DETERMINERS or not is_word):
            has_determiner |= is_word
        elif lower in (",", "and", "but") and not follows_noun:  # between adjectives
            continue
        elif lower in ("and", "one") or (lower in SUBJECTS and not words):
            return _Core([], has_determiner)
        elif not is_word or (words and lower in _AFTER_HEAD) or (follows_noun and _trails(words[-1], token, rest)):
            break
        else:
            words.append(token)
    return _Core(words, has_determiner)


def _is_modifier(word: str) -> bool:
    return word[0].isdigit() or not lexicon().get(word, "NN").startswith("NN")


def _may_be_head(word: str, has_determiner: bool) -> bool:
    return not word[0].isdigit() and (_is_singular(word, has_determiner) or _is_plural(word))


def _trails(noun: str, word: str, rest: Sequence[str]) -> bool:
    """As in "room 12", "the key provided", "a sign saying that" and "the film Argo", but not "machine learning"."""
    following = rest[0] if rest and rest[0][0].isalnum() and rest[0].lower() not in _AFTER_HEAD else None
    if word[0].isdigit():
        return following is None
    if not word.islower():
        return noun.islower() and word.istitle() and not (following and following.islower())
    tag = common_tag(word)
    if tag == "VBG":
        return bool(rest) and not (following and common_tag(following) == "NN") and rest[0] != "of"
    is_modifier = tag in ("VBN", "VBD", "RB") or (tag == "JJ" and not _is_singular(word, has_determiner=False))
    return is_modifier and not (following and common_tag(following.lower()).startswith("NN"))


def _is_plural(word: str) -> bool:
    return (word.endswith("s") and not word.endswith(("ss", "us", "is"))) or lexicon().get(word.lower()) == "NNS"


def _is_singular(word: str, has_determiner: bool) -> bool:
    """A word that is mostly a verb, such as "return", is a noun too after a determiner, or if its plural is known."""
    tag = "NN" if word.lower() in _SINGULAR_IN_S else lexicon().get(word, "NN")
    plurals = (lexicon().get(word + ending) for ending in ("s", "es"))
    return tag in ("NN", "NNP") or (has_determiner and tag in ("VB", "VBP", "VBG")) or "NNS" in plurals
