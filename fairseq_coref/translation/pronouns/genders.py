"""Asking the translator which gender it gives a noun."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fairseq_coref.languages.choice import PronounChoice
from fairseq_coref.translation.engine import Engine


class Question(NamedTuple):
    noun: str
    is_plural: bool
    sentence: str  # in which the noun stands
    translation: str  # of that sentence


def genders_of(
    questions: Collection[Question], choice: PronounChoice, engine: Engine
) -> dict[Question, dict[str, float]]:
    """Each gender's probability, by the first word of a probe's translation.

    The probe is put twice: alone, and after the noun's sentence and its translation, which holds the very word that
    the translator chose. The answer is the geometric mean.
    """
    asked: dict[Question, list[tuple[str, tuple[str, ...]]]] = {}
    probes = {False: choice.singular_probe, True: choice.plural_probe or choice.singular_probe}
    for question in questions:
        sentence, words = probes[question.is_plural]
        source = sentence.format(question.noun)
        in_context = f"{question.sentence} {source}", tuple(f"{question.translation} {word}" for word in words)
        asked[question] = [each for each in ((source, tuple(words)), in_context) if engine.fits(each[0])]
    distinct = list(dict.fromkeys(each for own in asked.values() for each in own))
    answers = engine.score_starts([source for source, _ in distinct], [starts for _, starts in distinct])
    log_probabilities = dict(zip(distinct, answers, strict=True))

    genders: dict[Question, dict[str, float]] = {}
    for question, own in asked.items():
        by_gender: dict[str, np.ndarray] = defaultdict(lambda: np.array(-np.inf))
        by_word = zip(*(log_probabilities[each] for each in own), strict=True)
        for gender, scores in zip(probes[question.is_plural].first_words.values(), by_word, strict=False):
            by_gender[gender] = np.logaddexp(by_gender[gender], scores)
        means = [scores.mean() for scores in by_gender.values()]
        genders[question] = dict(zip(by_gender, softmax(means).tolist(), strict=True)) if means else {}
    return genders
