"""The probabilities of a result: that a mention corefers with its main mention, and that a pronoun has an antecedent.

Each is a logistic regression over a few numbers, of which the first is the network's own log odds. A model that was
not calibrated gives that number all the weight.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_coref.api.main_mentions import main_mentions
from fairseq_coref.api.pronouns import language_of, pronoun_words
from fairseq_coref.coref.decoding import Evidence
from fairseq_coref.coref.prediction import Prediction
from fairseq_coref.documents import Mention
from fairseq_coref.errors import FormatError

UNCALIBRATED = {"coreference": [1.0] + [0.0] * 8, "antecedent": [1.0] + [0.0] * 4}
_SUREST = 9.0  # log odds; beyond them the network's differences mean nothing


class Cues(NamedTuple):
    """The inputs of the two regressions for one document."""

    coreference: dict[tuple[Mention, Mention], list[float]]  # by mention and main mention
    antecedent: dict[int, list[float]]  # by the pronoun's word


class Confidence:
    def __init__(self, calibration: Mapping[str, Sequence[float]], path: Path) -> None:
        self._weights = {**UNCALIBRATED, **calibration}
        for kind, weights in self._weights.items():
            if len(weights) != len(UNCALIBRATED.get(kind, ())) or not all(map(math.isfinite, weights)):
                raise FormatError(path, None, f"its calibration of {kind!r} is faulty")

    def __call__(self, prediction: Prediction) -> tuple[dict[Mention, float], dict[int, float]]:
        """Each mention's score, and each pronoun's probability of an antecedent.

        A main mention has the best score of its entity, and a singleton its probability of being a mention.
        """
        cues, scores = cues_of(prediction), {}
        for (mention, main), values in cues.coreference.items():
            scores[mention] = self._probability("coreference", values)
            scores[main] = max(scores.get(main, 0.0), scores[mention])
        for mention, logit in prediction.evidence.mention_logits.items():
            scores.setdefault(mention, _sigmoid(logit))
        return scores, {word: self._probability("antecedent", values) for word, values in cues.antecedent.items()}

    def _probability(self, kind: str, values: Sequence[float]) -> float:
        return _sigmoid(sum(weight * value for weight, value in zip(self._weights[kind], values, strict=True)))


def cues_of(prediction: Prediction) -> Cues:
    document, evidence = prediction.document, prediction.evidence
    language = language_of(document)
    is_third = {
        word: document.words[word].lower() in language.replaceable for word in pronoun_words(document, language)
    }

    def is_third_person(mention: Mention) -> bool | None:
        """None for what is no pronoun."""
        return is_third.get(mention.first_word) if mention.first_word == mention.last_word else None

    coreference = {}
    for entity, main in zip(document.entities, main_mentions(document, language), strict=True):
        for mention, chance in _chances_of_meeting(entity.mentions, main, evidence).items():
            own, is_third_pronoun = _logit(chance), is_third_person(mention) is True
            coreference[mention, main] = [
                own,
                1.0,
                _bounded(evidence.mention_logits[main]),
                float(is_third_pronoun),
                own * is_third_pronoun,
                float(is_third_pronoun and document.words[mention.first_word].lower() in language.gendered),
                float(is_third_person(mention) is False),
                float(is_third_person(main) is not None),
                math.log1p(abs(mention.first_word - main.first_word)),
            ]
    antecedent = {}
    for word, third in is_third.items():
        own, is_it = _bounded(evidence.anaphor_logits.get(word, -_SUREST)), document.words[word].lower() == language.it
        antecedent[word] = [own, 1.0, float(third), float(is_it), own * is_it]
    return Cues(coreference, antecedent)


def _chances_of_meeting(mentions: Sequence[Mention], main: Mention, evidence: Evidence) -> dict[Mention, float]:
    """If each mention drew its antecedent by the network's probabilities, how often it would join the main mention.

    A mention before the main one counts as joined when the links of both lead to the entity's first mention.
    """
    first, *rest = sorted(mentions)
    chances = {first: 1.0}
    for mention in rest:
        chances[mention] = sum(share * chances.get(other, 0.0) for other, share in evidence.links[mention].items())
        if mention == main:
            chances = {other: chance * chances[main] for other, chance in chances.items()} | {main: 1.0}
    del chances[main]
    return chances


def _bounded(logit: float) -> float:
    return max(-_SUREST, min(_SUREST, logit))


def _logit(probability: float) -> float:
    return _bounded(math.log(max(probability, 1e-9) / max(1 - probability, 1e-9)))


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 50)))
