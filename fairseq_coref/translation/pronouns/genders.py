"""Asking the translator which gender it gives a noun."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from fairseq_coref.languages.agreement import FEMININE, MASCULINE
from fairseq_coref.languages.choice import PronounChoice
from fairseq_coref.languages.en.nouns import items_of
from fairseq_coref.translation.engine import Engine

_LEAST_PROBABILITY = 0.008  # of a word, for it to count as the noun's translation
_MOST_WORDS = 16  # of one sentence, that are tried as such


class Question(NamedTuple):
    noun: str
    is_plural: bool
    words: tuple[str, ...]  # that may be its translation

    @classmethod
    def of(cls, noun: str, is_plural: bool, translation: str, choice: PronounChoice) -> "Question":
        """`translation` is that of the sentence in which the noun stands."""
        return cls(noun, is_plural, tuple(dict.fromkeys(choice.nouns_in(translation)))[:_MOST_WORDS])


def genders_of(
    questions: Iterable[Question], choice: PronounChoice, engine: Engine
) -> dict[Question, dict[str, float]]:
    """Each gender's probability. A list of nouns is feminine if all of them are, and else masculine."""
    items = {each: [Question(*item, each.words) for item in items_of(each.noun, each.is_plural)] for each in questions}
    probed = _probed(chain.from_iterable(items.values()), choice, engine)

    def of_list(own: list[Question]) -> dict[str, float]:
        feminine = math.prod(probed[item].get(FEMININE, 0.0) for item in own)
        return {FEMININE: feminine, MASCULINE: 1 - feminine}

    return {question: probed[question] if own == [question] else of_list(own) for question, own in items.items()}


def _probed(questions: Iterable[Question], choice: PronounChoice, engine: Engine) -> dict[Question, dict[str, float]]:
    """By how the translation of a probe such as "The table is new." would begin.

    A pronoun must agree with the word that the real translation has. So each of its nouns is tried after each article,
    and the likeliest noun decides: "Der Tisch", though "Die Tabelle" may be likelier still. If none of them fits, the
    article alone does.
    """
    asked = list(dict.fromkeys(questions))
    probes = [(each.is_plural and choice.plural_probe) or choice.singular_probe for each in asked]
    words = [["", *each.words] for each in asked]
    scores = engine.score_starts(
        [probe.sentence.format(each.noun) for each, probe in zip(asked, probes, strict=True)],
        [
            [start for word in own for start in probe.starts_with(word)]
            for probe, own in zip(probes, words, strict=True)
        ],
    )
    genders = {}
    for question, probe, own, row in zip(asked, probes, words, map(iter, scores), strict=True):
        alone, *with_nouns = by_word = [Counter[str]() for _ in own]
        for word, chances in zip(own, by_word, strict=True):
            for gender in probe.starts.values():
                chances.update({choice.gender_before(word, gender): math.exp(next(row))})
        best = max(with_nouns, key=Counter.total, default=alone)
        best = best if best.total() >= _LEAST_PROBABILITY else alone
        genders[question] = {gender: chance / (best.total() or 1) for gender, chance in best.items()}
    return genders
