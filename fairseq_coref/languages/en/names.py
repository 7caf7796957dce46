"""What an English mention offers to stand for a pronoun: a noun phrase, cut short and made definite, or nothing."""

from collections.abc import Iterator
from dataclasses import replace

from fairseq_coref.languages.agreement import FEMININE, GENDERS, MASCULINE, NEUTER, PLURAL
from fairseq_coref.languages.base import NAME_PARTICLES, POSSESSIVE_MARKS, Name, Text, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.lexicon import (
    AUXILIARIES,
    PREPOSITIONS,
    SUBJECTS,
    is_noun,
    lexicon,
    may_be_noun,
    may_be_verb,
    tag,
)

MAX_WORDS = 8  # of a name that has a preposition or is a list
_CLOSERS = word_set("\" ' ” ’ ) ]")
_FILLERS = word_set("uh um er")
_ARTICLES = word_set("a an the")
_POSSESSIVES = word_set("my your his her its our their")
_DEFINITE = _POSSESSIVES | word_set("the this that these those")
_SOME = word_set("some many several various numerous certain")  # "some dogs" are "these dogs" from then on
_QUANTIFIERS = word_set(
    """no none not any every each either neither all most few fewer little less more much such another enough only even
    just half one what whatever which whichever whoever whose how why whether if when where"""
)
_NO_HEAD = word_set(
    """nobody nothing none anybody anyone anything everybody everyone everything somebody someone something one ones
    other others else latter former thing things stuff self"""
)
_AMOUNTS = word_set(
    """lot lots bit number numbers couple kind kinds sort sorts type types bunch majority minority rest percent plenty
    amount dozens hundreds thousands millions billions tons variety range handful portion proportion"""
)
_EITHER_NUMBER = word_set("series species means sheep fish deer aircraft offspring data media headquarters politics")
_AS_NAMES = word_set("mom mum mommy mama dad daddy papa grandma grandpa")
_PLURALS = word_set("police cattle clergy folk personnel youth")
_IN_TITLES = NAME_PARTICLES | _ARTICLES | word_set("for in on to upon 's '")
_BEFORE_VERBS = SUBJECTS | AUXILIARIES | word_set("n't not who which")


def names(mention: list[Word], text: Text) -> Iterator[Name]:
    """The fullest first. The last has no preposition if that can be, since a possessive must follow the head."""
    phrase = _without_marks(mention, text)
    if not phrase or _is_clause(phrase, text):
        return
    head_end = _end_of_noun_phrase(phrase, 0)
    ends, is_list = [head_end], False
    while (start := _start_of_next(phrase, ends[-1])) is not None:
        is_list |= phrase[ends[-1]].lower in ("and", "&", ",") and all(_is_joint(phrase, end) for end in ends)
        ends.append(_end_of_noun_phrase(phrase, start))
    head, stop = phrase[:head_end], [word.lower for word in phrase[ends[-1] : ends[-1] + 1]]
    if any(word.lower in ("or", "nor") for word in phrase[: ends[-1] + 1]) or (stop == ["and"] and len(ends) == 1):
        return
    if is_list and any(phrase[end].lower in ("and", "&") for end in ends[:-1]):
        whole = phrase[: ends[-1]]
        may_be_apposition = phrase[head_end].text == "," and head[0].lower in _DEFINITE and _genders(head) == (PLURAL,)
        if ends[-1] <= MAX_WORDS and not may_be_apposition and all(_is_head(phrase[end - 1]) for end in ends):
            genders = (PLURAL, NEUTER) if _is_title(whole) else (PLURAL,)  # "Marks and Spencer"
            yield from _named(whole, genders, text, is_cut=False)
        if phrase[head_end].text == "," and PLURAL not in _genders(head):  # "Ana, a judge and mother"
            yield from _named(head, _genders(head), text, is_cut=False)
        return
    is_amount = head[-1].lower in _AMOUNTS and head_end < len(phrase) and phrase[head_end].lower == "of"
    if is_amount or not _is_head(head[-1], head[:-1]):
        return
    whole_end = next((end for end in ends if end < len(phrase) and phrase[end].text == ","), ends[-1])
    has_and = any(phrase[end].lower == "and" for end in ends if end < whole_end)
    if head_end < whole_end <= MAX_WORDS and _is_head(phrase[whole_end - 1]):
        is_cut = _is_restricted(phrase, whole_end)
        if not is_cut or _is_title(phrase[:whole_end]):
            genders = _genders(head)
            if _is_title(head) and head[0].lower not in _DEFINITE and phrase[head_end].lower != "of":
                genders = tuple(each for each in genders if each in (NEUTER, PLURAL))  # not "Ana Lee from Acme"
            yield from _named(phrase[:whole_end], genders, text, is_cut)
    genders = _genders(head)
    if head_end < whole_end and _is_title(phrase[:whole_end]) and head[0].lower not in _DEFINITE:
        genders = tuple(each for each in genders if each in (MASCULINE, FEMININE))  # not "Game" for "Game of Thrones"
    if not has_and or PLURAL in genders or whole_end > MAX_WORDS:
        yield from _named(head, genders, text, _is_restricted(phrase, head_end))


def _without_marks(mention: list[Word], text: Text) -> list[Word]:
    """Without the punctuation around it, and without a possessive mark that is no part of the name."""
    start = next((place for place, word in enumerate(mention) if any(map(str.isalnum, word.text))), len(mention))
    if start and (mention[start - 1].text in "$#@€£" or any(word.text in _CLOSERS for word in mention[start:-2])):
        return []
    phrase = mention[start + ([word.lower for word in mention[start:-1][:1]] == ["dear"]) :]
    while phrase and not any(map(str.isalnum, phrase[-1].text)) and phrase[-1].text not in "+#%":
        phrase = phrase[:-1]
    if phrase and phrase[-1].lower in POSSESSIVE_MARKS and not _ends_name(phrase[-1], text):
        return phrase[:-1]
    return phrase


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
    end = _end_of_noun_phrase(phrase, 0)
    if end < len(phrase) and tag(phrase[end]).startswith(("VB", "MD")):
        is_participle = tag(phrase[end]) in ("VBN", "VBG", "VBD") and end + 1 < len(phrase)
        if phrase[end].lower in AUXILIARIES or not is_participle:
            return True
    is_open = first.text.islower() or (first.is_sentence_start and first.text.istitle())
    if end > 1 or not is_open or not may_be_verb(replace(first, text=first.lower)):
        return False
    if any(tag(word) in ("DT", "PRP", "PRP$", "CD") for word in text.words[first.index + 1 : first.index + 2]):
        return tag(first) != "NNS"  # it has an object
    if first.is_capitalised:
        return tag(first).startswith("VB") and lexicon().get(first.text) != "NNP" and first.text not in text.capitalised
    before = [word for word in text.words[max(0, first.index - 3) : first.index] if tag(word) != "RB"]
    if not before or first.tag:
        return bool(first.tag)
    if before[-1].lower in ("to", "and", "or"):
        return tag(first) != "NNS"
    return before[-1].lower in _BEFORE_VERBS - word_set("has have had are were") or is_noun(before[-1])


def _end_of_noun_phrase(phrase: list[Word], start: int) -> int:
    """Where the determiner, the modifiers and the head end."""
    for place in range(start + 1, len(phrase)):
        before, word, after = phrase[place - 1], phrase[place], phrase[place + 1 : place + 2]
        kind, follows_noun = tag(word), is_noun(before) or (tag(before) == "CD" and place > start + 1)
        is_glued = not before.space and word.text in "-‐/.+#&" and (not word.space or word.text in "+#.")
        if is_glued or before.text in "-‐/&" or word.lower in POSSESSIVE_MARKS or word.text == "-":
            if word.text == "-" and before.space and word.space and not all(each.space for each in phrase[:-1]):
                return place  # a dash
        elif word.is_capitalised and word.text != "I":
            continue
        elif word.lower in (",", "and") and tag(before).startswith("JJ") and after and tag(after[0]) in ("JJ", "VBN"):
            continue  # "a big, old dog"
        elif word.lower in NAME_PARTICLES - {"of", "and", "&", "."} or word.lower == "the":
            if not (before.is_capitalised or before.lower in NAME_PARTICLES) or not _is_title(
                phrase[start : place + 2]
            ):
                return place
        elif kind[0] in "NC" and kind != "CC":
            if follows_noun and before.is_capitalised and not after and word.text.islower() and place == 1:
                continue
        elif kind.startswith(("JJ", "VBG", "VBN", "VBD")):
            if follows_noun and not (kind[0] == "J" and after and may_be_noun(after[0])):
                return place
        elif kind.startswith("RB"):
            if follows_noun or not after:
                return place
        elif not (kind in ("VB", "VBP", "VBZ", "FW") and (not follows_noun or may_be_noun(word))):
            return place
        elif word.lower in AUXILIARIES:
            return place
    return len(phrase)


def _start_of_next(phrase: list[Word], end: int) -> int | None:
    """Where the noun phrase starts that a preposition, a comma or "and" joins to the one before `end`."""
    start = end + 1 + ([word.lower for word in phrase[end : end + 2]] == [",", "and"])
    if start >= len(phrase) or phrase[end].lower not in PREPOSITIONS | {"and", "&", ","}:
        return None
    opens_one = tag(phrase[start]).startswith(("NN", "JJ", "CD", "PRP$")) or phrase[start].lower in _ARTICLES
    return start if opens_one else None


def _is_joint(phrase: list[Word], end: int) -> bool:
    return phrase[end].lower in ("and", "&", ",")


def _is_restricted(phrase: list[Word], end: int) -> bool:
    """Whether the words from `end` on narrow down what is meant, as in "people who smoke"."""
    return end < len(phrase) and phrase[end].text[0].isalnum()


def _is_head(word: Word, before: list[Word] | None = None) -> bool:
    if word.lower in _NO_HEAD and (word.is_sentence_start or not word.is_capitalised):
        return False
    if word.is_capitalised and word.is_sentence_start and lexicon().get(word.text, "NNP").startswith("NN"):
        return True
    if word.lower in POSSESSIVE_MARKS or word.text in "+#" or tag(word) == "CD":
        return before is None or any(each.is_capitalised and is_noun(each) for each in before[-2:])
    has_determiner = bool(before) and (before or [])[0].lower in _DEFINITE | _ARTICLES
    is_verb_too = tag(word) in ("VB", "VBP", "VBZ", "VBG") and word.lower not in AUXILIARIES and not word.tag
    return is_noun(word) or (has_determiner and is_verb_too) or (word.is_capitalised and word.lower in ("will", "may"))


def _is_title(phrase: list[Word]) -> bool:
    """Whether it has capitals wherever a title or a name would."""
    inner = all(not word.text[0].islower() or word.lower in _IN_TITLES for word in phrase)
    return inner and not phrase[-1].text[0].islower()


def _genders(head: list[Word]) -> tuple[str, ...]:
    """Of a noun phrase that ends with its head."""
    first, last = head[0], head[-1]
    if last.lower in _EITHER_NUMBER:
        return NEUTER, PLURAL
    is_proper = not last.text.islower() and not (len(head) == 1 and _is_common(last))
    if not is_proper:
        if tag(last) in ("NNS", "VBZ") or last.lower in _PLURALS:
            return (PLURAL,)
        if len(head) == 1 and last.text.islower() and last.lower not in _AS_NAMES:  # "water" is a phrase, "mayor" none
            return () if last.lower in people.NOUNS else (NEUTER,)
        return people.NOUNS.get(last.lower, GENDERS)
    titles = [people.TITLES.get(word.lower.rstrip(".")) for word in head[:-1] if word.is_capitalised]
    if titles and titles[0] and titles[0] == people.TITLES.get(first.lower.rstrip(".")):
        return (*titles[0], NEUTER) if first.lower in ("king", "queen", "prince", "lord") else titles[0]
    if len(head) == 1 or (len(head) == 2 and first.lower == "the"):
        if gender := people.NOUNS.get(last.lower) if last.lower not in ("king", "lord", "pope") else None:
            return gender
    if lexicon().get(last.text) == "NNPS" and (len(head) == 1 or first.lower == "the"):
        return NEUTER, PLURAL  # "the United States"
    is_plural = lexicon().get(last.text) in ("NNS", "NNPS") or lexicon().get(last.lower) == "NNS"
    may_be_plural = last.text.endswith("s") and (first.lower in _DEFINITE or last.text not in lexicon())
    return (*GENDERS, PLURAL) if is_plural or may_be_plural or last.tag == "NNPS" else GENDERS


def _is_common(word: Word) -> bool:
    """A lone word that has its capital only from its place."""
    return word.is_sentence_start and tag(word) == "NNS" and lexicon().get(word.text) != "NNP"


def _named(phrase: list[Word], genders: tuple[str, ...], text: Text, is_cut: bool) -> Iterator[Name]:
    """With the determiner and the capitals that it has when it is named again, inside a sentence."""
    first, *rest = words = [replace(word, is_sentence_start=False) for word in phrase]
    opens_sentence = phrase[0].is_sentence_start
    if any(word.text.islower() and word.lower in SUBJECTS | {"me", "him", "them", "us"} for word in rest):
        return
    if any(word.text in _FILLERS or (word.text[0].isalpha() and word.text.endswith("-")) for word in words):
        return  # broken speech
    if first.is_capitalised and rest and _is_title(phrase) and not opens_sentence:
        yield Name(words, genders)
    elif first.lower in _QUANTIFIERS and not (first.is_capitalised and rest and _is_title(phrase)):
        return
    elif first.lower in ("a", "an") and rest:
        if first.is_capitalised and len(rest) > 1 and _is_title(phrase):
            if any(word.text.islower() for word in rest):  # "A Tale of Two Cities"; "A Toyota Corolla" may be either
                yield Name(words, (NEUTER,))
        elif rest[0].lower not in _QUANTIFIERS:
            yield Name([replace(first, text="the"), *rest], genders)
    elif first.lower in _SOME and rest:
        if PLURAL in genders:
            yield Name([replace(first, text="these"), *rest], (PLURAL,))
    elif first.lower in _DEFINITE | {"both"} and rest and not (len(first.text) > 1 and first.text.isupper()):
        yield Name([replace(first, text=first.lower), *rest], genders)
    else:
        yield from _bare(words, phrase[0], genders, text, is_cut)


def _bare(words: list[Word], first: Word, genders: tuple[str, ...], text: Text, is_cut: bool) -> Iterator[Name]:
    """A phrase without a determiner. `first` is its first word as the text has it."""
    if words[-1].is_capitalised and words[-1].text not in text.unowning and text.is_owner(words[-1]):
        is_surely_whole = words[-1].text.isupper() or lexicon().get(words[-1].lower) is not None
        genders = genders if is_surely_whole else tuple(each for each in genders if each != NEUTER)  # "Wendy's menu"
    persons = tuple(each for each in genders if each in (MASCULINE, FEMININE))
    if first.is_sentence_start and first.text.istitle() and _is_title(words) and persons:
        yield Name(words, persons)  # a person is not called by a bare noun: "Rose" and "Will" are names
    is_known = True
    if first.is_sentence_start and first.text.istitle():
        is_lower = _is_lower_case(first, words, genders, text)
        is_known = is_lower is not None
        if is_lower:
            words = [replace(words[0], text=first.text.lower()), *words[1:]]
    if tag(first) == "CD" and genders == (PLURAL,) and not any(word.text in "%$" for word in words):
        words = [Word("the"), *words]
    elif is_cut and words[-1].text.islower():
        words = [Word("these" if genders == (PLURAL,) else "this"), *words]
    elif words[0].text.islower() and words[-1].text.islower() and len(words) > 1 and len(genders) == len(GENDERS):
        if not any(word.lower in POSSESSIVE_MARKS for word in words):
            genders = (NEUTER,)  # "former mayor" lacks its article
    yield Name(words, genders, is_known)


def _is_lower_case(first: Word, words: list[Word], genders: tuple[str, ...], text: Text) -> bool | None:
    """Whether the word that opens a sentence would lose its capital inside one. None if nothing tells."""
    if first.tag:
        return not first.tag.startswith("NNP") and lexicon().get(first.text) != "JJ" or first.lower in text.lower_case
    is_seen_lower, is_seen_capital = first.lower in text.lower_case, first.text in text.capitalised
    if len(words) > 1 and (words[1].is_capitalised or words[1].text[0].isdigit()):  # "Figure 2"
        return False
    if len(words) > 1 and _is_title(words):  # "Ghost in the Shell", but "Member of Congress"
        return False if is_seen_capital or first.lower not in lexicon() else None
    if is_seen_lower != is_seen_capital:
        return is_seen_lower
    lower, capital = lexicon().get(first.lower), lexicon().get(first.text)
    if lower is None or lower.startswith("NNP") or capital == "NNPS":
        return None if capital is None and first.lower.endswith("s") and PLURAL in genders else False
    if capital is None or not capital.startswith("NNP") or (lower == "NNS" and PLURAL in genders):
        return True
    return None
