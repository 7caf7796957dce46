"""The determiner and the capitals that an English noun phrase has when it is named again, inside a sentence."""

from collections.abc import Iterator
from dataclasses import replace

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL
from fairseq_coref.languages.base import POSSESSIVE_MARKS, Name, Text, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.lexicon import PREPOSITIONS, SUBJECTS, lexicon, tag
from fairseq_coref.languages.en.phrases import AS_NAMES, DEFINITE, is_title

_FILLERS = word_set("uh um er")
_SOME = word_set("some many several various numerous certain")  # "some dogs" are "these dogs" from then on
_QUANTIFIERS = word_set(
    """no none not any every each either neither all most few fewer little less more much such another enough only even
    too so just half one what whatever which whichever whoever whose how why whether if when where"""
)
_PARTY_ENDINGS = ("crats", "ists")
_ABSTRACT_ENDINGS = ("ion", "ment", "ity", "ness", "ing", "ism", "nce", "gy")
_PEOPLES = word_set("afghan french polish republican democratic western orthodox")  # the lexicon has them small too


def named_again(phrase: list[Word], genders: tuple[str, ...], text: Text, is_cut: bool) -> Iterator[Name]:
    """`is_cut` says that words which narrowed it down were left out."""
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
        elif rest[0].lower not in _QUANTIFIERS | {"certain"} or (
            rest[0].lower == "little" and rest[-1].lower in people.NOUNS
        ):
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
    if first.lower in _PEOPLES or (len(words) == 1 and first.lower in people.PARTIES):
        return False
    if first.tag:
        return not first.tag.startswith("NNP") and (first.tag != "JJ" or first.lower in lexicon())
    is_seen_lower, is_seen_capital = first.lower in text.lower_case, first.text in text.capitalised
    if len(words) > 1 and words[1].text[0].isdigit():  # "Figure 2", but "Exactly 50 homes"
        return tag(first).startswith(("RB", "IN", "JJ"))
    if len(words) > 1 and words[1].is_capitalised:
        return False
    if words[-1].is_capitalised and len(words) > 3 and not any(word.space for word in words[:-1]):
        return False  # "Chick-fil-A"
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
