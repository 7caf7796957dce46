"""Fitting a resolver's probabilities to how often it is right on held-out documents."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fairseq_coref.api.confidence import UNCALIBRATED, cues_of
from fairseq_coref.api.resolver import Resolver
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.zeros import with_nodes_as
from fairseq_coref.errors import InputError

MIN_CASES = 50

Case = tuple[list[float], bool, float]  # the cues, the truth, and how much the case counts


class Key:
    """What an annotated document says of predicted mentions."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._entities = {mention: entity for entity in document.entities for mention in entity.mentions}
        self._by_head: dict[int, list[Mention]] = {}
        for mention in self._entities if document.parents else ():
            self._by_head.setdefault(document.head_of(mention), []).append(mention)

    def corefer(self, mention: Mention, other: Mention) -> bool:
        first, second = self._match(mention), self._match(other)
        return first is not None and second is not None and self._entities[first] is self._entities[second]

    def is_silent_on(self, mention: Mention, other: Mention) -> bool:
        """Whether it leaves `other` unmarked, though it has the very same words in the entity of `mention`."""
        own, words = self._match(mention), self._words(other)
        if own is None or self._match(other) is not None:
            return False
        return any(self._words(each) == words for each in self._entities[own].mentions)

    def has_antecedent(self, word: int) -> bool:
        pronoun = Mention.span(word, word)
        return pronoun in self._entities and min(self._entities[pronoun].mentions) != pronoun

    def _words(self, mention: Mention) -> list[str]:
        return [self._document.words[word] for word in mention.word_indices]

    def _match(self, mention: Mention) -> Mention | None:
        """The same span, or else where there is a tree, the closest span with the same head."""
        if mention in self._entities:
            return mention
        words, head = set(mention.word_indices), self._document.head_of(Mention(mention.word_ranges))
        return min(self._by_head.get(head, ()), key=lambda each: len(words ^ set(each.word_indices)), default=None)


def calibrate(resolver: Resolver, documents: Sequence[Document]) -> dict[str, list[float]]:
    """An entity's mentions are right or wrong together, so n of them count as the root of n.

    The probabilities are those of the network's links, so it is they that are counted, with no regrouping.
    The documents' own empty nodes are given, and no other is added, so that every word keeps its index.
    """
    cases: dict[str, list[Case]] = {kind: [] for kind in UNCALIBRATED}
    documents = [with_nodes_as(document, added=False) for document in documents]
    predictions = resolver.predict(documents, {"regroup": False, "zeros": False})
    for key, prediction in zip(map(Key, documents), predictions, strict=True):
        cues = cues_of(prediction)
        sizes = Counter(main for _, main in cues.coreference)
        for (mention, main), values in cues.coreference.items():
            if not key.is_silent_on(mention, main):
                cases["coreference"].append((values, key.corefer(mention, main), sizes[main] ** -0.5))
        cases["antecedent"] += [(values, key.has_antecedent(word), 1) for word, values in cues.antecedent.items()]
    if (found := len(cases["coreference"])) < MIN_CASES or not any(document.entities for document in documents):
        raise InputError(
            f"calibrating needs annotated text in which the model links {MIN_CASES} mentions; it linked {found}"
        )
    return {kind: fit(rows, UNCALIBRATED[kind]) for kind, rows in cases.items() if len(rows) >= MIN_CASES}


def fit(cases: Sequence[Case], prior: Sequence[float]) -> list[float]:
    """A logistic regression, drawn a little toward `prior` so that a cue that never varies keeps its weight."""
    values, is_right, counts = (np.array(column, dtype=float) for column in zip(*cases, strict=True))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, offset = values @ weights, weights - prior
        total = counts @ (np.logaddexp(0, logits) - is_right * logits) + offset @ offset / 2
        return total, values.T @ (counts * (expit(logits) - is_right)) + offset

    return minimize(loss, np.array(prior), jac=True).x.round(4).tolist()
