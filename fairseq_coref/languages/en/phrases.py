"""English noun phrases without a parser: where one ends, what may head it, and its number and gender."""

from fairseq_coref.languages.agreement import GENDERS, NEUTER, PLURAL
from fairseq_coref.languages.base import NAME_PARTICLES, POSSESSIVE_MARKS, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.lexicon import AUXILIARIES, PREPOSITIONS, is_noun, lexicon, may_be_noun, tag

ARTICLES = word_set("a an the")
_POSSESSIVES = word_set("my your his her its our their")
DEFINITE = _POSSESSIVES | word_set("the this that these those")
_NO_HEAD = word_set(
    """nobody nothing none anybody anyone anything everybody everyone everything somebody someone something one ones
    other others else latter former thing things stuff self today tonight tomorrow yesterday"""
)
_EITHER_NUMBER = word_set("series species means sheep fish deer aircraft offspring data media headquarters politics")
AS_NAMES = word_set("mother father mom mum mommy mama dad daddy papa grandma grandpa")
_PLURALS = word_set("police cattle clergy folk personnel youth")
_WITHIN_NAMES = NAME_PARTICLES - {"of", "and", "&", "."} | {"the", "v", "v.", "vs", "vs."}
_BEFORE_GENERAL = word_set("attorney secretary surgeon inspector solicitor consul governor director")
_AFTER_NAMES = word_set("inc ltd llc")
_IN_TITLES = NAME_PARTICLES | ARTICLES | word_set("for in on to upon 's ' v v. vs vs.")


def ends_of_parts(phrase: list[Word]) -> list[int]:
    """Of each simple noun phrase that a preposition, a comma or "and" joins to the first."""
    ends = [_end_of_noun_phrase(phrase, 0)]
    while (start := _start_of_next(phrase, ends[-1])) is not None:
        ends.append(_end_of_noun_phrase(phrase, start))
    return ends


def _end_of_noun_phrase(phrase: list[Word], start: int) -> int:
    """Where the determiner, the modifiers and the head end."""
    return next((place for place in range(start + 1, len(phrase)) if not _goes_on(phrase, start, place)), len(phrase))


def _goes_on(phrase: list[Word], start: int, place: int) -> bool:
    """Whether the word at `place` still belongs to the noun phrase that opens at `start`."""
    before, word, after = phrase[place - 1], phrase[place], phrase[place + 1 : place + 2]
    kind, follows_noun = tag(word), is_noun(before) or (tag(before) == "CD" and place > start + 1)
    is_numeral = before.is_capitalised and not any(tag(each).startswith(("VB", "MD", "RB")) for each in after)
    if not before.space and (before.text + word.text == "()" or (word.text == "(" and after and after[0].text == ")")):
        return True  # "the print() function"
    if word.text == "-":  # a hyphen or a dash; in a text of spaced words, nothing tells
        return not (before.space and word.space) or all(each.space for each in phrase[:-1])
    is_glued = not before.space and word.text in "‐–/.+#&" and (not word.space or word.text in "+#.")
    if (
        is_glued
        or (word.text == "!" and before.is_capitalised and not before.space)
        or word.text in "™®"
        or before.text in "-‐/&"
        or (before.text == "–" and not before.space)
        or (word.text == "general" and before.lower in _BEFORE_GENERAL)
        or word.lower in POSSESSIVE_MARKS
        or (word.is_capitalised and (word.text != "I" or is_numeral))
    ):
        return True
    if word.text in "$€£%":  # "the $5 million grant", "a 10% discount"
        return tag(before) == "CD" if word.text == "%" else not follows_noun
    if word.text == "#":  # "order #12"
        return bool(after) and after[0].text.isdigit()
    if word.text == "," and after and after[0].lower.rstrip(".") in ("jr", "sr"):
        return not any(each.is_capitalised for each in phrase[place + 2 : place + 3])  # not ", Sr. Engineer"
    if word.lower in (",", "and"):  # "a big, old dog"
        return tag(before).startswith("JJ") and bool(after) and tag(after[0]) in ("JJ", "VBN")
    if word.text == ":":  # "Mission: Impossible"
        return is_title(phrase[start:])
    if word.lower in _WITHIN_NAMES:
        goes_on = bool(after) and (after[0].is_capitalised or after[0].lower in _WITHIN_NAMES)
        return goes_on and (before.is_capitalised or before.lower in NAME_PARTICLES)
    if kind.startswith(("JJ", "VBG", "VBN", "VBD")):
        if not follows_noun or not after:
            return not follows_noun or kind == "JJ"  # "the fire chief"
        return may_be_noun(after[0]) if kind[0] == "J" else _may_be_compound(before, phrase[place + 1 : place + 3])
    if kind.startswith("RB"):
        return not follows_noun and bool(after)
    if kind in ("VB", "VBP", "VBZ", "FW"):
        return word.lower not in AUXILIARIES and (not follows_noun or may_be_noun(word))
    return kind.startswith(("NN", "CD"))


def _may_be_compound(noun: Word, after_participle: list[Word]) -> bool:
    """As "a machine learning model" is, and "the man wearing glasses" is not."""
    following = [word for word in after_participle if tag(word) != "JJ" or word.lower in ("last", "next")][:1]
    is_thing = noun.lower not in people.NOUNS and tag(noun) != "NNS"
    return is_thing and any(word.text.islower() and is_noun(word) and word.lower not in _NO_HEAD for word in following)


def may_end_at(phrase: list[Word], end: int) -> bool:
    """False if the head may be still to come, as in "a Dayton, Ohio, man", or a name goes on, as in "Rule 12(b)"."""
    if end + 1 >= len(phrase) or phrase[end].text not in ",(":
        return True
    last, following = phrase[end - 1], phrase[end + 1]
    if phrase[end].text == "(":
        return bool(last.space)
    if phrase[0].lower not in DEFINITE | ARTICLES:
        return not tag(last) == tag(following) == "NNS"  # "apples, pears, plums"
    if following.lower in DEFINITE | ARTICLES or tag(following).startswith(("W", "VB", "RB", "IN")):
        return True
    is_plain_noun = (
        is_noun(last) and "-" not in phrase[end - 2].text and (last.text.islower() or last.lower in people.OFFICES)
    )
    is_name_or_age = following.is_capitalised or following.text.isdigit()
    is_role = is_noun(following) and any(word.lower == "of" for word in phrase[end + 2 : end + 4])  # ", mother of two"
    return (is_plain_noun and is_name_or_age) or is_role or following.lower.rstrip(".") in _AFTER_NAMES


def _start_of_next(phrase: list[Word], end: int) -> int | None:
    """Where the noun phrase starts that a preposition, a comma or "and" joins to the one before `end`."""
    start = end + 1 + ([word.lower for word in phrase[end : end + 2]] == [",", "and"])
    if start >= len(phrase) or phrase[end].lower not in PREPOSITIONS | {"and", "&", ","}:
        return None
    opens_one = tag(phrase[start]).startswith(("NN", "JJ", "CD", "PRP$")) or phrase[start].lower in ARTICLES
    return start if opens_one else None


def is_restricted(phrase: list[Word], end: int) -> bool:
    """Whether the words from `end` on narrow down what is meant, as in "people who smoke"."""
    return end < len(phrase) and phrase[end].text[0].isalnum()


def is_head(word: Word, before: list[Word] | None = None) -> bool:
    if word.lower == "the" or (word.lower in _NO_HEAD and (word.is_sentence_start or not word.is_capitalised)):
        return False
    if word.is_capitalised and word.is_sentence_start and lexicon().get(word.text, "NNP").startswith("NN"):
        return True
    if word.lower in POSSESSIVE_MARKS or word.text in "+#!I" or tag(word) == "CD":
        return before is None or any(not each.text.islower() and is_noun(each) for each in before[-2:])
    has_determiner = bool(before) and (before or [])[0].lower in DEFINITE | ARTICLES
    is_verb_too = tag(word) in ("VB", "VBP", "VBZ", "VBG") and word.lower not in AUXILIARIES and not word.tag
    if before and tag(word) == "JJ" and is_noun(before[-1]):
        return may_be_noun(word)
    return is_noun(word) or (has_determiner and is_verb_too) or (word.is_capitalised and word.lower in ("will", "may"))


def is_title(phrase: list[Word]) -> bool:
    """Whether it has capitals wherever a title or a name would."""
    inner = all(not word.text[0].islower() or word.lower in _IN_TITLES for word in phrase)
    return inner and not phrase[-1].text[0].islower()


def genders_of(head: list[Word]) -> tuple[str, ...]:
    """Of a noun phrase that ends with its head."""
    first, last = head[0], head[-1]
    if last.lower in _EITHER_NUMBER:
        return NEUTER, PLURAL
    is_proper = not last.text.islower() and not (len(head) == 1 and _is_common(last))
    if not is_proper:
        if tag(last) in ("NNS", "VBZ") or last.lower in _PLURALS:
            return (PLURAL,)
        if len(head) == 1 and last.text.islower() and last.lower not in AS_NAMES:  # "water" is a phrase, "mayor" none
            return () if last.lower in people.NOUNS else (NEUTER,)
        return people.NOUNS.get(last.lower, GENDERS)
    titles = [people.TITLES.get(word.lower.rstrip(".")) for word in head[:-1] if word.is_capitalised]
    if titles and titles[0] and titles[0] == people.TITLES.get(first.lower.rstrip(".")):
        return titles[0] if first.lower.rstrip(".") in people.SURE_TITLES else (*titles[0], NEUTER)  # "Duke Energy"
    is_lone_noun = len(head) == 1 or (len(head) == 2 and first.lower == "the")
    if is_lone_noun and last.lower in people.NOUNS and last.lower not in ("king", "lord", "pope"):  # surnames too
        return people.NOUNS[last.lower]
    if lexicon().get(last.text) == "NNPS" and (len(head) == 1 or first.lower == "the"):
        return NEUTER, PLURAL  # "the United States"
    is_plural = lexicon().get(last.text) in ("NNS", "NNPS") or lexicon().get(last.lower) == "NNS"
    may_be_plural = last.text.endswith("s") and (first.lower in DEFINITE or last.text not in lexicon())
    return (*GENDERS, PLURAL) if is_plural or may_be_plural or last.tag == "NNPS" else GENDERS


def _is_common(word: Word) -> bool:
    """A lone word that has its capital only from its place."""
    return word.is_sentence_start and tag(word) == "NNS" and lexicon().get(word.text) != "NNP"
