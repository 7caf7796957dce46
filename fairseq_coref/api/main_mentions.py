"""The choice of each entity's main mention."""

import math
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from fairseq_coref.api.pronouns import core_of, language_of
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.zeros import spoken_starts
from fairseq_coref.languages.base import NAME_PARTICLES, POSSESSIVE_MARKS, Language, Word

_NAME, _NAME_WITH_ARTICLE, _DESCRIPTION, _BARE_NOUN, _PRONOUN, _UNSPOKEN = range(6)  # the kinds of mention, best first
_READ_WORDS = 40  # of a mention; its kind shows long before
_ABOUT_EQUAL = 0.97
_WEIGHED_PRONOUNS = 50  # of an entity; it keeps the time linear
_Key = TypeVar("_Key")


def main_mentions(
    document: Document, language: Language | None = None, votes: Mapping[Mention, float] | None = None
) -> list[Mention]:
    """For each entity: its commonest name, else its commonest description, else its commonest pronoun, else a zero.

    `votes` says how much each predicted mention counts. Of forms that are about equal, the first is taken.
    """
    language, starts = language or language_of(document), spoken_starts(document)
    mains = []
    for entity in document.entities:
        overt = [mention for mention in entity.mentions if not document.is_zero(mention)]
        forms = _best_forms(document, sorted(overt or entity.mentions), language, starts)
        counts = {mention: 1.0 if votes is None else votes.get(mention, 0.0) for mention in entity.mentions}
        form = _first_of_the_best({text: sum(map(counts.__getitem__, form.all)) for text, form in forms.items()})
        alike = forms[form].plain or forms[form].all
        has_choice = votes and len(alike) > 1
        pronouns = [each for each in overt if _is_third_person(document, each, language)] if has_choice else []
        if pronouns and alike[0] not in pronouns:
            mains.append(_amid(pronouns, alike))
        else:
            mains.append(_first_of_the_best({each: counts[each] for each in alike}))
    return mains


def _is_third_person(document: Document, mention: Mention, language: Language) -> bool:
    is_word = mention.first_word == mention.last_word
    return is_word and document.words[mention.first_word].lower() in language.replaceable


def _amid(pronouns: list[Mention], alike: list[Mention]) -> Mention:
    """Of mentions with the same words, the one nearest to the pronouns. The fewest links lie between it and them."""
    places = [pronoun.first_word for pronoun in pronouns[:: 1 + len(pronouns) // _WEIGHED_PRONOUNS]]
    return min(alike, key=lambda each: sum(math.log1p(abs(place - each.first_word)) for place in places))


class _Form(NamedTuple):
    """The mentions that call an entity by the same words."""

    all: list[Mention]
    plain: list[Mention]  # without a case ending


def _best_forms(document: Document, mentions: list[Mention], language: Language, starts: set[int]) -> dict[str, _Form]:
    """Those of the best kind. One that has only case endings serves only if there is no other."""
    phrases = {}
    for mention in mentions:
        indices = [index for index in mention.word_indices[:_READ_WORDS] if index not in document.empty_words]
        opening = {index for index in indices if index in starts or document.words[index - 1] == ":"}
        phrases[mention] = [Word(_as_written(document, index), is_sentence_start=index in opening) for index in indices]
    cut = core_of(document, mentions, language)
    cores = {mention: cut(phrase) for mention, phrase in phrases.items()}
    nouns = {core[-1].text for core in cores.values() if len(core) > 1 and core[-1].text.islower()}
    kinds = {mention: _kind(core, nouns, language) for mention, core in cores.items()}
    possessives = {_spelled(phrase) + mark for phrase in phrases.values() for mark in ("s", "ns", *POSSESSIVE_MARKS)}
    best_kind, forms = min(kinds.values()), dict[str, _Form]()
    for mention, core in cores.items():
        if kinds[mention] == best_kind:
            form = forms.setdefault(_spelled(core), _Form([], []))
            form.all.append(mention)
            is_oblique = bool(core) and core[0].lower in language.oblique_determiners
            is_oblique |= len(core) == 1 and core[0].lower in language.determiners  # "my" beside "I"
            is_marked = bool(core) and phrases[mention][-1].text in POSSESSIVE_MARKS[:2]
            if not (is_oblique or is_marked) and _spelled(phrases[mention]) not in possessives:
                form.plain.append(mention)
    return {text: form for text, form in forms.items() if form.plain} or forms


def _as_written(document: Document, index: int) -> str:
    """Among words in capitals, a pronoun's tell nothing: "IT" is no acronym there."""
    word = document.words[index]
    is_shouted = word.isupper() and " ".join(document.words[max(0, index - 2) : index + 3]).isupper()
    return word.lower() if is_shouted and len(word) == 2 else word


def _first_of_the_best(values: Mapping[_Key, float]) -> _Key:
    enough = _ABOUT_EQUAL * max(values.values())
    return next(key for key, value in values.items() if value >= enough)


def _spelled(phrase: list[Word]) -> str:
    return "".join(word.lower for word in phrase)


def _kind(phrase: list[Word], nouns: set[str], language: Language) -> int:
    """`nouns` end the entity's descriptions. Beside "the contract", "Contract" has its capital only from its place."""
    if not phrase:
        return _UNSPOKEN
    if language.is_pronominal(phrase):
        return _PRONOUN
    if language.naming and phrase[0].lower == language.naming.article and len(phrase) > 1:
        return _NAME_WITH_ARTICLE if _has_capitals(phrase[1:]) else _DESCRIPTION
    if phrase[0].lower in language.determiners:
        return _DESCRIPTION
    if len(phrase) == 1 and phrase[0].is_sentence_start and phrase[0].lower in nouns:
        return _BARE_NOUN
    if len(phrase) == 1 and phrase[0].is_sentence_start and not language.other_pronouns:
        return _DESCRIPTION  # it may be a pronoun that we do not know
    return _NAME if _has_capitals(phrase) else _DESCRIPTION


def _has_capitals(phrase: list[Word]) -> bool:
    """In every word but the particles within it. They need not come first, as in "eBay"."""
    capitals = [any(map(str.isupper, word.text[:2])) for word in phrase]
    inner = (has_one or word.text in NAME_PARTICLES for has_one, word in zip(capitals, phrase, strict=True))
    return capitals[0] and capitals[-1] and all(inner)
