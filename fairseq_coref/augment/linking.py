"""Giving each pronoun the noun phrase that it stands for, and none to an "it" that may stand for nothing.

A resolver's entities are content to link a pronoun to another pronoun, or to a clause. Neither tells a translator the
gender.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.languages import Language

Candidates = Mapping[Mention, Mapping[Mention, float]]  # what a pronoun's probabilities lack of 1 is for no antecedent

LEAST_CHANCE = 0.7  # of the noun of an "it"; in development text, a less likely noun seldom has the pronoun's gender


def with_relatives(pronouns: Collection[str], language: Language) -> frozenset[str]:
    """Also the pronouns through which a chain may lead from these to their noun."""
    return frozenset(pronouns).union(() if language.forms_of_it.isdisjoint(pronouns) else language.forms_of_it)


def link_pronouns(document: Document, candidates: Candidates, language: Language) -> Document:
    """The document with one entity for each noun phrase that is some pronoun's best."""
    chances: dict[Mention, dict[Mention, float]] = {}
    entities: dict[Mention, Entity] = {}
    for pronoun in sorted(candidates):
        chances[pronoun] = _chances(document, pronoun, candidates[pronoun], chances, language)
        if chances[pronoun]:
            noun, chance = _most_probable(document, chances[pronoun], language)
            if chance >= LEAST_CHANCE or not _is_it(document, pronoun, language):
                entities.setdefault(noun, Entity([noun])).mentions.append(pronoun)
    return document.with_entities([entities[noun] for noun in sorted(entities)])


def _chances(
    document: Document, pronoun: Mention, links: Mapping[Mention, float], earlier: Candidates, language: Language
) -> dict[Mention, float]:
    """The probability of each noun phrase, be it linked directly or through the `earlier` pronouns."""
    is_it = _is_it(document, pronoun, language)
    chances: dict[Mention, float] = defaultdict(float)
    for other, probability in links.items():
        if other in earlier:
            for noun, share in earlier[other].items():
                chances[noun] += share * probability
        elif other.last_word < pronoun.first_word and _may_be_noun(document, other, is_it, language):
            chances[other] += probability
    return chances


def _most_probable(document: Document, chances: Mapping[Mention, float], language: Language) -> tuple[Mention, float]:
    """Spans with the same head pool their chances."""
    heads = {noun: language.head(_text(document, noun)).lower() for noun in chances}
    pooled: dict[str, float] = defaultdict(float)
    for noun, chance in chances.items():
        pooled[heads[noun]] += chance
    best = max(chances, key=lambda noun: (pooled[heads[noun]], chances[noun]))
    return best, pooled[heads[best]]


def _is_it(document: Document, pronoun: Mention, language: Language) -> bool:
    return _text(document, pronoun).lower() in language.forms_of_it


def _may_be_noun(document: Document, mention: Mention, for_it: bool, language: Language) -> bool:
    text, previous = _text(document, mention), document.words[mention.first_word - 1] if mention.first_word else ""
    if for_it and language.is_unlike_it(text, previous):
        return False
    return any(map(str.isalpha, text)) and not language.is_pro_form(text)


def _text(document: Document, mention: Mention) -> str:
    return " ".join(document.words[word] for word in mention.word_indices)
