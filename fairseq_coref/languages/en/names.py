"""What an English mention offers to stand for a pronoun: a noun phrase, cut short and made definite, or nothing."""

from collections.abc import Iterator
from dataclasses import replace

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL
from fairseq_coref.languages.base import Name, Text, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.determiners import named_again
from fairseq_coref.languages.en.inner_names import name_within
from fairseq_coref.languages.en.lexicon import AUXILIARIES, PREPOSITIONS, SUBJECTS, is_noun, lexicon, may_be_verb, tag
from fairseq_coref.languages.en.phrases import (
    ARTICLES,
    DEFINITE,
    ends_of_parts,
    genders_of,
    is_head,
    is_restricted,
    is_title,
    may_end_at,
)
from fairseq_coref.languages.en.trimming import trimmed

MAX_WORDS = 8  # of a name that has a preposition or is a list
_AMOUNTS = word_set(
    """lot lots bit number numbers couple kind kinds sort sorts type types bunch majority minority rest percent plenty
    amount dozens hundreds thousands millions billions tons variety range handful portion proportion"""
)
_BEFORE_VERBS = SUBJECTS | AUXILIARIES | word_set("n't not who which")


def names(mention: list[Word], text: Text) -> Iterator[Name]:
    """The fullest first. The last has no preposition if that can be, since a possessive must follow the head."""
    phrase = trimmed(mention, text)
    if not phrase or _is_clause(phrase, text) or _is_an_alternative(phrase, text):
        return
    ends = ends_of_parts(phrase)
    joints = [phrase[end].lower for end in ends if end < len(phrase)]
    if "or" in joints or "nor" in joints or (joints == ["and"] and len(ends) == 1):
        return
    is_long_title = is_title(phrase) and ends[-1] == len(phrase) and ("," in joints or len(phrase) > MAX_WORDS)
    if is_long_title and phrase[0].lower == "the" and phrase[ends[0] - 1].lower not in people.OFFICES:
        # No part of "the Bureau of Alcohol, Tobacco and Firearms" will do.
        yield from named_again(phrase, (NEUTER, PLURAL) if "and" in joints else (NEUTER,), text, is_cut=False)
        return
    is_list = joints[:1] in (["and"], ["&"], [","]) and not {"and", "&"}.isdisjoint(joints[: len(ends) - 1])
    is_roles = is_list and not any(word.lower in DEFINITE | ARTICLES for word in phrase)  # "singer and actor Bo Lee"
    if (is_roles or not is_list) and (inner := name_within(phrase[ends[-2] + 1 :] if is_roles else phrase)):
        yield inner
    yield from _of_list(phrase, ends, text) if is_list else _of_head(phrase, ends, text)


def _of_list(phrase: list[Word], ends: list[int], text: Text) -> Iterator[Name]:
    first, whole = phrase[: ends[0]], phrase[: ends[-1]]
    has_comma, genders = phrase[ends[0]].text == ",", genders_of(first)
    may_be_apposition = has_comma and first[0].lower in DEFINITE and genders == (PLURAL,)  # "the boys, Tom and Bo"
    if len(whole) <= MAX_WORDS and not may_be_apposition and all(is_head(phrase[end - 1]) for end in ends):
        yield from named_again(
            whole, (PLURAL, NEUTER) if is_title(whole) else (PLURAL,), text, is_restricted(phrase, len(whole))
        )
    may_end_with_name = whole[-1].is_capitalised and phrase[ends[0] + 1].lower not in ARTICLES | DEFINITE
    is_apposition = has_comma and not may_end_with_name and may_end_at(phrase, ends[0])  # "Ana, a judge and mother"
    if is_apposition and PLURAL not in genders:
        yield from named_again(first, genders, text, is_cut=False)


def _of_head(phrase: list[Word], ends: list[int], text: Text) -> Iterator[Name]:
    """With its prepositional phrases, and then without."""
    head, joint = phrase[: ends[0]], phrase[ends[0]].lower if ends[0] < len(phrase) else ""
    is_amount = joint in ("of", "upon") and head[-1].lower in _AMOUNTS
    if is_amount or not is_head(head[-1], head[:-1]) or not may_end_at(phrase, ends[0]):
        return
    whole = phrase[: next((end for end in ends[:-1] if phrase[end].text == ","), ends[-1])]
    genders, is_bare_name = genders_of(head), is_title(head) and head[0].lower not in DEFINITE
    persons = tuple(each for each in genders if each in (MASCULINE, FEMININE))
    whole = head if [word.lower for word in whole[-2:]] == ["of", "mine"] else whole
    is_longer, is_cut = len(whole) > len(head), is_restricted(phrase, len(whole))
    if is_longer and len(whole) <= MAX_WORDS and is_head(whole[-1]) and (not is_cut or is_title(whole)):
        things = tuple(each for each in genders if each not in persons)  # not "Ana Lee from Acme"
        yield from named_again(whole, things if is_bare_name and joint != "of" else genders, text, is_cut)
    if is_longer and is_bare_name and is_title(whole):
        genders = persons  # not "Game" for "Game of Thrones"
    may_be_list = len(whole) <= MAX_WORDS and any(word.lower == "and" for word in whole[len(head) :])
    if not may_be_list or PLURAL in genders:
        yield from named_again(head, genders, text, is_restricted(phrase, len(head)))


def _is_an_alternative(phrase: list[Word], text: Text) -> bool:
    """As each name is in "Tom or Ben"."""
    first, last = phrase[0].index, phrase[-1].index
    pairs = text.words[max(0, first - 2) : first][::-1], text.words[last + 1 : last + 3]
    return phrase[0].is_capitalised and any(
        len(pair) == 2 and pair[0].lower in ("or", "nor") and pair[1].is_capitalised for pair in pairs
    )


def _is_clause(phrase: list[Word], text: Text) -> bool:
    """A verb, or what has one of its own. Resolvers link "it" to those too."""
    first = phrase[0]
    if first.lower in SUBJECTS | PREPOSITIONS and not (len(first.text) > 1 and first.text.isupper()):
        return True
    end = ends_of_parts(phrase)[0]
    if end < len(phrase) and tag(phrase[end]).startswith(("VB", "MD")):
        is_participle = tag(phrase[end]) in ("VBN", "VBG", "VBD") and end + 1 < len(phrase)
        if phrase[end].lower in AUXILIARIES or not is_participle:
            return True
    is_open = first.text.islower() or (first.is_sentence_start and first.text.istitle())
    if end > 1 or not is_open:
        return False
    has_object = any(tag(word) in ("DT", "PRP$", "CD") for word in text.words[first.index + 1 : first.index + 2])
    if has_object and tag(first) not in ("NNS", "NNP") and lexicon().get(first.text) != "NNP":
        return True
    if not may_be_verb(replace(first, text=first.lower)):
        return False
    if first.is_capitalised:
        return tag(first).startswith("VB") and lexicon().get(first.text) != "NNP" and first.text not in text.capitalised
    before = [word for word in text.words[max(0, first.index - 3) : first.index] if tag(word) != "RB"]
    if not before or first.tag:
        return bool(first.tag)
    if before[-1].lower in ("to", "and", "or"):
        return tag(first) != "NNS"
    return before[-1].lower in _BEFORE_VERBS - word_set("has have had are were") or is_noun(before[-1])
