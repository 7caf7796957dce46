"""The English nouns that "it" and "they" stand for, found without a parser."""

import re
from itertools import dropwhile

from fairseq_coref.languages.base import word_set
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.languages.en.lexicon import common_tag, lexicon

SINGULAR, PLURAL = ENGLISH.forms_of_it, word_set("they them their theirs themselves")

_NO_NOUN = word_set(
    """i me my we us our you your he him his she her this that these those which what who one ones something anything
    everything nothing all some both there here is are was were be been do does did have has had"""
).union(SINGULAR, PLURAL)
_AFTER_HEAD = re.compile(
    r"[,:;?!.]\W|\(| (?:--|of|in|on|at|for|from|with|to|by|about|like|that|which|who|where|called|named"
    r"|I|you|he|she|we|they|here|there)\b"
)
_UP_TO_DETERMINER = re.compile(
    r"^.*(?:\b(?:the|an?|this|that|these|those|my|your|his|her|its|our|their|some|any|every|each|no|another|one|all"
    r"|both|many|most|two|three)|['’]s|s['’]) ",
    re.IGNORECASE,
)
_BEFORE_VERB = re.compile(
    r"(?:\b(?:I|we|you|they|he|she|it|can|could|will|would|should|not)|n['’]t|['’](?:m|re|ve|ll|d)) ?$", re.IGNORECASE
)
_IT_IS = (
    r"it(?: ?['’]s| is| was|['’]ll be| will be| would be)(?:n['’]t)?"
    r"(?: (?:not|just|also|really|actually|still|only|all|like|kind of|sort of|very|too|so|quite))*"
)
_IDENTIFYING = re.compile(
    rf"{_IT_IS} (?:an?|the|my|your|our|his|her|their|this|that|one|about|what|when|where|because|something|\d+)\b"
    r"|(?:(?<=\bis )|(?<=\bwas ))it (?:an?|the|something)\b"
    r"|(?:(?<=\bwhat )|(?<=\bwho )|(?<=\bhere )|(?<=\bthere ))it (?:is|was)\b"
    r"|(?:(?<=\bdo )|(?<=\bdid )|(?<=\bdoes )|(?<=\bdoing )|(?<=\bdone ))it\b",
    re.IGNORECASE,
)
_DESCRIBING = re.compile(
    rf"{_IT_IS} (\w+)(?: ?[.!]|,? (?:and|but)\b|, so\b|$| (?:for|today|now|enough|than)\b(?!.*\b(?:to|that)\b))",
    re.IGNORECASE,
)
_PRESENTING = re.compile(
    r"(?:this|that)(?: is| was| ?['’]s) ((?:an?|the|my|your|our|his|her|their) [\w'’ -]+)", re.IGNORECASE
)
_KEPT_WORDS = 3


def noun_for(pronoun: str, sentence: str, start_char: int, end_char: int) -> str | None:
    """A mention's head with the nouns before it: "his old coffee machine in the hall" gives "coffee machine".

    In "This is a lamp", the mention "this" gives "lamp". None if it is no single noun that the pronoun can stand for.
    """
    text = sentence[start_char:end_char]
    if text.lower() in ("this", "that") and (presented := _PRESENTING.match(sentence, start_char)):
        text = presented[1]
    if " " not in text and text.islower() and _BEFORE_VERB.search(sentence[:start_char]):
        return None
    core = re.sub(r"['’]s$", "", _AFTER_HEAD.split(text, maxsplit=1)[0])
    words = re.findall(r"\w[\w'’-]*", _UP_TO_DETERMINER.sub("", core))
    if len(words) > 1 and common_tag(words[-1]) in ("VBN", "VBD") and _has_number(words[-2], pronoun in PLURAL):
        words.pop()  # "the key provided"
    if not words or words[-1].lower() in _NO_NOUN or (pronoun in PLURAL and " and " in core):
        return None
    if not _has_number(words[-1], is_plural=pronoun in PLURAL, has_determiner=bool(_UP_TO_DETERMINER.match(core))):
        return None
    words = words[-_KEPT_WORDS:]
    noun = " ".join([*dropwhile(lambda word: not lexicon().get(word, "NN").startswith("NN"), words[:-1]), words[-1]])
    return noun.lower() if sentence.startswith(noun) and noun[1:].islower() else noun


def identifies(sentence: str, start_char: int) -> bool:
    """Whether a pronoun stands as in "It is a lamp" or "Do it", where it seldom agrees with a noun."""
    return bool(_IDENTIFYING.match(sentence, start_char))


def describes(sentence: str, start_char: int) -> bool:
    """Whether it is the subject of a clause like "It is red"."""
    found = _DESCRIBING.match(sentence, start_char)
    return found is not None and common_tag(found[1].lower()) in ("JJ", "VBN")


def _has_number(word: str, is_plural: bool, has_determiner: bool = False) -> bool:
    """A word that is mostly a verb, such as "return", is a noun too after a determiner, or if its plural is known."""
    if is_plural:
        return word.endswith("s") or common_tag(word.lower()) == "NNS"
    tag = lexicon().get(word, "NN")
    plurals = (lexicon().get(word + ending) for ending in ("s", "es"))
    return tag in ("NN", "NNP") or (has_determiner and tag in ("VB", "VBP")) or "NNS" in plurals
