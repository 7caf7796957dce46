"""Giving each pronoun the noun phrase that it most probably stands for, however unsure the resolver is.

A resolver leaves a pronoun alone unless it is fairly sure, and is content to link it to another pronoun. Neither tells
a translator the gender.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping

from fairseq_coref.documents import Document, Entity, Mention
from fairseq_coref.languages import Language

Candidates = Mapping[Mention, Mapping[Mention, float]]

_UNLIKELY = 3.0  # taken from the score of a plural or a verb as the antecedent of "it"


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
            noun = _most_probable(document, chances[pronoun], language)
            entities.setdefault(noun, Entity([noun])).mentions.append(pronoun)
    return document.with_entities([entities[noun] for noun in sorted(entities)])


def _chances(
    document: Document, pronoun: Mention, scores: Mapping[Mention, float], earlier: Candidates, language: Language
) -> dict[Mention, float]:
    """The probability of each noun phrase, be it linked directly or through the `earlier` pronouns."""
    is_it = _text(document, pronoun).lower() in language.forms_of_it
    scores = {
        other: score - _UNLIKELY * (is_it and other not in earlier and _is_unlike_it(document, other, language))
        for other, score in scores.items()
        if other.last_word < pronoun.first_word and (other in earlier or _may_be_noun(_text(document, other), language))
    }
    highest = max(scores.values(), default=0.0)
    total = sum(math.exp(score - highest) for score in scores.values())
    chances: dict[Mention, float] = defaultdict(float)
    for other, score in scores.items():
        for noun, share in earlier.get(other, {other: 1.0}).items():
            chances[noun] += share * math.exp(score - highest) / total
    return chances


def _most_probable(document: Document, chances: Mapping[Mention, float], language: Language) -> Mention:
    """Spans with the same head pool their chances."""
    heads = {noun: language.head(_text(document, noun)).lower() for noun in chances}
    pooled: dict[str, float] = defaultdict(float)
    for noun, chance in chances.items():
        pooled[heads[noun]] += chance
    return max(chances, key=lambda noun: (pooled[heads[noun]], chances[noun]))


def _may_be_noun(text: str, language: Language) -> bool:
    return any(map(str.isalpha, text)) and not language.is_pronoun(text)


def _is_unlike_it(document: Document, mention: Mention, language: Language) -> bool:
    previous = document.words[mention.first_word - 1] if mention.first_word else ""
    return language.is_unlike_it(_text(document, mention), previous)


def _text(document: Document, mention: Mention) -> str:
    return " ".join(document.words[mention.first_word : mention.last_word + 1])
