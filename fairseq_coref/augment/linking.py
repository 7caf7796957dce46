"""Giving each pronoun the noun phrase that it most probably stands for, however unsure the resolver is.

A resolver leaves a pronoun alone unless it is fairly sure, and is content to link it to another pronoun. Neither tells
a translator the gender.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Mapping

from fairseq_coref.augment.pronouns import english_head, is_pronoun
from fairseq_coref.documents import Document, Entity, Mention

Candidates = Mapping[Mention, Mapping[Mention, float]]

_IT = frozenset({"it", "its", "itself"})
_PLURAL = re.compile(r"[^sui]s$")
_BEFORE_VERBS = frozenset(
    "to i you we they he she n't not 'll 'd do did will would can could might must should".split()
)
_UNLIKELY = 3.0  # taken from the score of a plural or a verb as the antecedent of "it"


def with_relatives(pronouns: Collection[str]) -> frozenset[str]:
    """Also the pronouns through which a chain may lead from these to their noun."""
    return frozenset(pronouns) | (_IT if _IT.intersection(pronouns) else frozenset())


def link_pronouns(document: Document, candidates: Candidates) -> Document:
    """The document with one entity for each noun phrase that is some pronoun's best."""
    chances: dict[Mention, dict[Mention, float]] = {}
    entities: dict[Mention, Entity] = {}
    for pronoun in sorted(candidates):
        chances[pronoun] = _chances(document, pronoun, candidates[pronoun], chances)
        if chances[pronoun]:
            noun = _most_probable(document, chances[pronoun])
            entities.setdefault(noun, Entity([noun])).mentions.append(pronoun)
    return document.with_entities([entities[noun] for noun in sorted(entities)])


def _chances(
    document: Document, pronoun: Mention, scores: Mapping[Mention, float], earlier: Candidates
) -> dict[Mention, float]:
    """The probability of each noun phrase, be it linked directly or through the `earlier` pronouns."""
    is_it = _text(document, pronoun).lower() in _IT
    scores = {
        other: score - _UNLIKELY * (is_it and other not in earlier and _is_plural_or_verb(document, other))
        for other, score in scores.items()
        if other.last_word < pronoun.first_word and (other in earlier or _may_be_noun(_text(document, other)))
    }
    highest = max(scores.values(), default=0.0)
    total = sum(math.exp(score - highest) for score in scores.values())
    chances: dict[Mention, float] = defaultdict(float)
    for other, score in scores.items():
        for noun, share in earlier.get(other, {other: 1.0}).items():
            chances[noun] += share * math.exp(score - highest) / total
    return chances


def _most_probable(document: Document, chances: Mapping[Mention, float]) -> Mention:
    """Spans with the same head pool their chances."""
    heads = {noun: english_head(_text(document, noun)).lower() for noun in chances}
    pooled: dict[str, float] = defaultdict(float)
    for noun, chance in chances.items():
        pooled[heads[noun]] += chance
    return max(chances, key=lambda noun: (pooled[heads[noun]], chances[noun]))


def _may_be_noun(text: str) -> bool:
    return any(map(str.isalpha, text)) and not is_pronoun(text)


def _is_plural_or_verb(document: Document, mention: Mention) -> bool:
    text = _text(document, mention)
    previous = document.words[mention.first_word - 1].lower().replace("’", "'") if mention.first_word else ""
    return bool(_PLURAL.search(english_head(text))) or (text.isalpha() and text.islower() and previous in _BEFORE_VERBS)


def _text(document: Document, mention: Mention) -> str:
    return " ".join(document.words[mention.first_word : mention.last_word + 1])
