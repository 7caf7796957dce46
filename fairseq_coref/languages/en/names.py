"""What an English mention offers to stand for a pronoun: a noun phrase, cut short and made definite, or nothing."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL
from fairseq_coref.languages.base import POSSESSIVE_MARKS, Name, Text, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.inner_names import name_within
from fairseq_coref.languages.en.lexicon import (
    AUXILIARIES,
    PREPOSITIONS,
    SUBJECTS,
    is_noun,
    lexicon,
    may_be_verb,
    tag,
)
from fairseq_coref.languages.en.phrases import (
    ARTICLES,
    AS_NAMES,
    DEFINITE,
    ends_of_parts,
    genders_of,
    is_head,
    is_restricted,
    is_title,
    may_end_at,
)

MAX_WORDS = 8  # of a name that has a preposition or is a list
_CLOSERS = word_set("\" ' ” ’ ) ]")
_FILLERS = word_set("uh um er")
_SOME = word_set("some many several various numerous certain")  # "some dogs" are "these dogs" from then on
_ESTIMATE = re.compile(  # 0 stands for a number
    r"(?:nearly|almost|roughly|about|around|approximately|over|some|up to|close to|at least|(?:more|fewer|less) than"
    r"|as many as|an estimated) (?:a )?(?:(?:0|dozen) )++|(?:tens of )?(?:(?:dozens|hundreds|thousands|millions) of )++"
)
_QUANTIFIERS = word_set(
    """no none not any every each either neither all most few fewer little less more much such another enough only even
    too so just half one what whatever which whichever whoever whose how why whether if when where"""
)
_AMOUNTS = word_set(
    """lot lots bit number numbers couple kind kinds sort sorts type types bunch majority minority rest percent plenty
    amount dozens hundreds thousands millions billions tons variety range handful portion proportion"""
)
_PARTY_ENDINGS = ("crats", "ists")
_ABSTRACT_ENDINGS = ("ion", "ment", "ity", "ness", "ing", "ism", "nce", "gy")
_MEASURES = word_set("cup tablespoon teaspoon tbsp tsp ounce oz gram g ml pint")
_PEOPLES = frozenset(
    "Afghan French Polish Republican Democratic Western Orthodox".split()
)  # the lexicon has these without a capital too
_BEFORE_VERBS = SUBJECTS | AUXILIARIES | word_set("n't not who which")


def names(mention: list[Word], text: Text) -> Iterator[Name]:
    """The fullest first. The last has no preposition if that can be, since a possessive must follow the head."""
    phrase = _without_amount(_without_inner_bracket(_without_nickname(_without_marks(mention, text))))
    if not phrase or _is_clause(phrase, text) or _is_an_alternative(phrase, text):
        return
    ends = ends_of_parts(phrase)
    joints = [phrase[end].lower for end in ends if end < len(phrase)]
    if "or" in joints or "nor" in joints or (joints == ["and"] and len(ends) == 1):
        return
    if phrase[0].lower == "the" and is_title(phrase) and ("," in joints or len(phrase) > MAX_WORDS):
        is_person = phrase[ends[0] - 1].lower in people.OFFICES
        if not is_person and ends[-1] == len(
            phrase
        ):  # no part of "the Bureau of Alcohol, Tobacco and Firearms" will do
            yield from _named(phrase, (NEUTER, PLURAL) if "and" in joints else (NEUTER,), text, is_cut=False)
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
        yield from _named(
            whole, (PLURAL, NEUTER) if is_title(whole) else (PLURAL,), text, is_restricted(phrase, len(whole))
        )
    may_end_with_name = whole[-1].is_capitalised and phrase[ends[0] + 1].lower not in ARTICLES | DEFINITE
    if (
        has_comma and PLURAL not in genders and not may_end_with_name and may_end_at(phrase, ends[0])
    ):  # "Ana, a judge and mother"
        yield from _named(first, genders, text, is_cut=False)


def _of_head(phrase: list[Word], ends: list[int], text: Text) -> Iterator[Name]:
    """With its prepositional phrases, and then without."""
    head, joint = phrase[: ends[0]], phrase[ends[0]].lower if ends[0] < len(phrase) else ""
    if (
        (joint in ("of", "upon") and head[-1].lower in _AMOUNTS)
        or not is_head(head[-1], head[:-1])
        or not may_end_at(phrase, ends[0])
    ):
        return
    whole = phrase[: next((end for end in ends[:-1] if phrase[end].text == ","), ends[-1])]
    genders, is_bare_name = genders_of(head), is_title(head) and head[0].lower not in DEFINITE
    persons = tuple(each for each in genders if each in (MASCULINE, FEMININE))
    is_longer, is_cut = len(whole) > len(head), is_restricted(phrase, len(whole))
    if is_longer and len(whole) <= MAX_WORDS and is_head(whole[-1]) and (not is_cut or is_title(whole)):
        things = tuple(each for each in genders if each not in persons)  # not "Ana Lee from Acme"
        yield from _named(whole, things if is_bare_name and joint != "of" else genders, text, is_cut)
    if is_longer and is_bare_name and is_title(whole):
        genders = persons  # not "Game" for "Game of Thrones"
    may_be_list = len(whole) <= MAX_WORDS and any(word.lower == "and" for word in whole[len(head) :])
    if not may_be_list or PLURAL in genders:
        yield from _named(head, genders, text, is_restricted(phrase, len(head)))


def _without_marks(mention: list[Word], text: Text) -> list[Word]:
    """Without the punctuation around it, and without a possessive mark that is no part of the name."""
    start = next((place for place, word in enumerate(mention) if any(map(str.isalnum, word.text))), len(mention))
    goes_on = any(one.text in _CLOSERS and other.text[0].isalnum() for one, other in pairwise(mention[start:]))
    if start and (mention[start - 1].text in "$#@€£" or goes_on):
        return []
    phrase = mention[start + ([word.lower for word in mention[start:-1][:1]] == ["dear"]) :]
    while phrase and not any(map(str.isalnum, phrase[-1].text)) and phrase[-1].text not in "+#%":
        phrase = phrase[:-1]
    if phrase and phrase[-1].lower in POSSESSIVE_MARKS and not _ends_name(phrase[-1], text):
        return phrase[:-1]
    return phrase


def _without_nickname(phrase: list[Word]) -> list[Word]:
    """As in 'Edwin "Buzz" Aldrin'."""
    marks = [place for place, word in enumerate(phrase) if word.text in '"“”']
    is_inside = len(marks) == 2 and marks[0] > 0 and marks[1] + 1 < len(phrase) and is_title(phrase)
    return phrase[: marks[0]] + phrase[marks[1] + 1 :] if is_inside else phrase


def _without_inner_bracket(phrase: list[Word]) -> list[Word]:
    """As in "a 9-inch (23 cm) pan"."""
    texts = [word.text for word in phrase]
    first, last = (texts.index(mark) if mark in texts else 0 for mark in "()")
    is_inside = 0 < first < last - 1 and phrase[first - 1].space and last + 1 < len(phrase)
    goes_on = is_inside and tag(phrase[last + 1]).startswith(("NN", "CD", "JJ"))
    return phrase[:first] + phrase[last + 1 :] if goes_on else phrase


def _without_amount(phrase: list[Word]) -> list[Word]:
    """With "some" for the start of "nearly 50 homes" or "dozens of homes", and "the" for that of "2 cups sugar"."""
    if len(phrase) > 2 and tag(phrase[0]) == "CD" and phrase[1].lower.removesuffix("s") in _MEASURES:
        return [replace(phrase[0], text="the", tag="DT"), *phrase[2 + (phrase[2].lower == "of") :]]
    opening = "".join(("0" if tag(word) == "CD" else word.lower) + " " for word in phrase[:8])
    found = _ESTIMATE.match(opening)
    rest = phrase[found[0].count(" ") :] if found else []
    return [replace(phrase[0], text="some", tag="DT"), *rest] if rest and rest[0].text.isalpha() else phrase


def _is_an_alternative(phrase: list[Word], text: Text) -> bool:
    """As each name is in "Tom or Ben"."""
    first, last = phrase[0].index, phrase[-1].index
    pairs = text.words[max(0, first - 2) : first][::-1], text.words[last + 1 : last + 3]
    return phrase[0].is_capitalised and any(
        len(pair) == 2 and pair[0].lower in ("or", "nor") and pair[1].is_capitalised for pair in pairs
    )


def _ends_name(mark: Word, text: Text) -> bool:
    """As in "McDonald's said": nothing is owned, and the name never comes without it."""
    owner, following = text.words[mark.index - 1], text.words[mark.index + 1 : mark.index + 2]
    if not owner.is_capitalised or owner.text in text.unowning:
        return False
    return not following or tag(following[0]).startswith(("VBD", "VBZ", "MD", "IN", "TO", "CC", "W", "."))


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


def _named(phrase: list[Word], genders: tuple[str, ...], text: Text, is_cut: bool) -> Iterator[Name]:
    """With the determiner and the capitals that it has when it is named again, inside a sentence."""
    first, *rest = words = [replace(word, is_sentence_start=False) for word in phrase]
    opens_sentence = phrase[0].is_sentence_start
    if any(word.text.islower() and word.lower in SUBJECTS | {"me", "him", "them", "us"} for word in rest):
        return
    if any(word.text in _FILLERS or (word.text[0].isalpha() and word.text.endswith("-")) for word in words):
        return  # broken speech
    is_quoted = first.index > 0 and text.words[first.index - 1].text in '"“' and not text.words[first.index - 1].space
    is_quoted &= any(word.text in '"”' for word in text.words[phrase[-1].index + 1 : phrase[-1].index + 2])
    if first.is_capitalised and rest and is_title(phrase) and (is_quoted or not opens_sentence):
        yield Name(words, genders)
    elif first.lower == "another" and rest and PLURAL not in genders:
        yield Name([replace(first, text="this"), *rest], genders)
    elif first.lower in _QUANTIFIERS and not (first.is_capitalised and rest and is_title(phrase)):
        return
    elif first.lower in ("a", "an") and rest:
        if first.is_capitalised and len(rest) > 1 and is_title(phrase):
            if any(word.text.islower() for word in rest):  # "A Tale of Two Cities"; "A Toyota Corolla" may be either
                yield Name(words, (NEUTER,))
        elif rest[0].lower not in _QUANTIFIERS or (rest[0].lower == "little" and rest[-1].lower in people.NOUNS):
            yield Name([replace(first, text="the"), *rest], genders)
    elif first.text == "1" and rest and rest[0].text.islower() and PLURAL not in genders:  # "Add 1 egg"
        yield Name([replace(first, text="the"), *rest], genders)
    elif first.lower in _SOME and rest:
        if PLURAL in genders:
            yield Name([replace(first, text="these"), *rest], (PLURAL,))
    elif first.lower in DEFINITE | {"both"} and rest and not (len(first.text) > 1 and first.text.isupper()):
        is_part = is_cut and genders == (PLURAL,) and _is_only_a_part(phrase, text)
        yield Name([replace(first, text="these" if is_part else first.lower), *rest], genders)
    else:
        yield from _bare(words, phrase[0], genders, text, is_cut)


def _is_only_a_part(phrase: list[Word], text: Text) -> bool:
    """Whether the words that were cut off leave only some of them, as in "the users who left"."""
    joint = text.words[phrase[-1].index + 1].lower
    is_plain = phrase[-1].text.islower() and not any(
        word.lower in ("both", "and", *POSSESSIVE_MARKS) for word in phrase
    )
    return is_plain and (joint not in PREPOSITIONS or (joint != "of" and phrase[0].lower == "the"))


def _bare(words: list[Word], first: Word, genders: tuple[str, ...], text: Text, is_cut: bool) -> Iterator[Name]:
    """A phrase without a determiner. `first` is its first word as the text has it."""
    if len(words) == 1 and first.lower in people.ADDRESSES and first.lower not in AS_NAMES:
        return
    has_owner = any(word.lower in POSSESSIVE_MARKS for word in words[:-1])
    if words[-1].is_capitalised and words[-1].text not in text.unowning and text.is_owner(words[-1]):
        is_surely_whole = words[-1].text.isupper() or lexicon().get(words[-1].lower) is not None
        genders = genders if is_surely_whole else tuple(each for each in genders if each != NEUTER)  # "Wendy's menu"
    persons = tuple(each for each in genders if each in (MASCULINE, FEMININE))
    if first.is_sentence_start and first.text.istitle() and is_title(words) and persons:
        yield Name(words, persons)  # a person is not called by a bare noun: "Rose" and "Will" are names
    is_plural_noun = (
        len(words) == 1 and lexicon().get(first.lower) == "NNS" and not first.lower.endswith(_PARTY_ENDINGS)
    )
    if is_cut and first.is_sentence_start and is_plural_noun:  # "Women who smoke"
        yield Name([Word("these"), replace(words[0], text=first.lower)], (PLURAL,))
        return
    if tag(first) == "CD" and PLURAL in genders and len(words) > 1 and not any(word.text in "%$" for word in words):
        yield Name([Word("the"), replace(words[0], text=first.text.lower()), *words[1:]], (PLURAL,))
        genders = tuple(each for each in genders if each != PLURAL)
    is_known = True
    if first.is_sentence_start and first.text.istitle():
        is_lower = _is_lower_case(first, words, genders, text)
        is_known = is_lower is not None
        if is_lower:
            words = [replace(words[0], text=first.text.lower()), *words[1:]]
    if is_cut and len(words) == 1 and lexicon().get(words[0].text) == "NNPS":  # "Americans who vote"
        words, genders = [Word("these"), *words], (PLURAL,)
    elif is_cut and words[-1].text.islower() and not has_owner:
        if PLURAL in genders:
            yield Name([Word("these"), *words], (PLURAL,), is_known)
        words, genders = [Word("this"), *words], tuple(each for each in genders if each != PLURAL)
    elif len(words) > 1 and not has_owner and all(word.text.islower() for word in words):
        genders = tuple(each for each in genders if each not in persons)  # "former mayor" lacks its article
    yield Name(words, genders, is_known)


def _is_lower_case(first: Word, words: list[Word], genders: tuple[str, ...], text: Text) -> bool | None:
    """Whether the word that opens a sentence would lose its capital inside one. None if nothing tells."""
    if first.text in _PEOPLES or (len(words) == 1 and first.lower in people.PARTIES):
        return False
    if first.tag:
        return not first.tag.startswith("NNP") and (first.tag != "JJ" or first.lower in lexicon())
    is_seen_lower, is_seen_capital = first.lower in text.lower_case, first.text in text.capitalised
    if len(words) > 1 and words[1].text[0].isdigit():  # "Figure 2", but "Exactly 50 homes"
        return tag(first).startswith(("RB", "IN", "JJ"))
    if len(words) > 1 and words[1].is_capitalised:
        return False
    if len(words) > 1 and is_title(words):  # "Ghost in the Shell", but "Member of Congress"
        return False if is_seen_capital or first.lower not in lexicon() else None
    if is_seen_lower != is_seen_capital:
        return is_seen_lower
    lower, capital = lexicon().get(first.lower), lexicon().get(first.text)
    if lower == "NNS" and capital == "NNPS" and len(words) == 1:  # "Males", or "Giants"
        return False if first.lower.endswith(_PARTY_ENDINGS) else None
    if lower is None or lower.startswith("NNP") or capital == "NNPS":
        return None if capital is None and first.lower.endswith("s") and PLURAL in genders else False
    may_be_a_brand = len(words) == 1 and lower == "NN" and not first.lower.endswith(_ABSTRACT_ENDINGS)
    if may_be_a_brand or lower in ("VB", "VBP"):  # "Alphabet said", "React components"
        return None
    if capital is None or not capital.startswith("NNP") or (lower == "NNS" and PLURAL in genders):
        return True
    return True if lower == "JJ" and len(words) > 1 and words[1].text.islower() else None
