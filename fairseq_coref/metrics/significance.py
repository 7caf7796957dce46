"""How far a score depends on which documents happen to be in the test set.

Every function takes, for each corpus, the tallies of its documents. The score is the mean of the corpora's scores, and
documents are drawn within their own corpus.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_coref.metrics.tally import COUNT_NAMES, LINK_KINDS, METRICS, Fractions, Tally

Corpora = Sequence[Sequence[Tally]]
Interval = tuple[float, float]

SCORE_NAMES = (*METRICS, "conll")
LEVEL_PERCENT = 95
_CELLS_AT_ONCE = 1_000_000  # of a (draws, documents) matrix
_ROUNDING = 1e-9  # differences closer than this are equal


@dataclass(frozen=True)
class Comparison:
    """A system's F1 against a baseline's."""

    baseline: float
    difference: float
    interval: Interval  # of the difference
    p_value: float  # two-sided


def confidence_intervals(corpora: Corpora, resamples: int, seed: int) -> dict[str, Interval]:
    """The percentile bootstrap of each F1."""
    return dict(zip(SCORE_NAMES, _intervals(_bootstrap(corpora, resamples, seed)), strict=True))


def compare(system: Corpora, baseline: Corpora, resamples: int, seed: int) -> dict[str, Comparison]:
    """The paired bootstrap of each difference in F1, with the p-value of a paired randomisation test."""
    baseline_scores = _observed(baseline)
    observed = _observed(system) - baseline_scores
    intervals = _intervals(_bootstrap(system, resamples, seed) - _bootstrap(baseline, resamples, seed))  # same draws
    p_values = _randomisation_test(system, baseline, observed, resamples, seed)
    columns = zip(baseline_scores.tolist(), observed.tolist(), intervals, p_values.tolist(), strict=True)
    return {name: Comparison(*values) for name, values in zip(SCORE_NAMES, columns, strict=True)}


def _counts(tallies: Sequence[Tally]) -> np.ndarray:
    return np.array([tally.counts for tally in tallies])  # (documents, counts)


def _f1(totals: np.ndarray) -> np.ndarray:
    """(draws, counts) -> (draws, scores). These are the formulas of `Tally`, for all draws at once."""
    counts = dict(zip(COUNT_NAMES, totals.T, strict=True))

    def f1(name: str) -> np.ndarray:
        recalled, in_key, correct, in_response = (counts[f"{name}_{part}"] for part in Fractions._fields)
        recall, precision = _ratio(100 * recalled, in_key), _ratio(100 * correct, in_response)
        return _ratio(2 * recall * precision, recall + precision)

    scores = {metric: f1(metric) for metric in METRICS if metric != "blanc"}
    occurs = np.array([counts[f"{kind}_evidence"] > 0 for kind in LINK_KINDS])  # (kinds, draws)
    scores["blanc"] = _ratio((occurs * np.array(list(map(f1, LINK_KINDS)))).sum(axis=0), occurs.sum(axis=0))
    scores["conll"] = (scores["muc"] + scores["bcub"] + scores["ceafe"]) / 3
    return np.stack([scores[name] for name in SCORE_NAMES], axis=1)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator != 0)


def _observed(corpora: Corpora) -> np.ndarray:
    return _f1(np.array([_counts(tallies).sum(axis=0) for tallies in corpora])).mean(axis=0)


def _intervals(samples: np.ndarray) -> list[Interval]:
    tail = (100 - LEVEL_PERCENT) / 2
    return [(low, high) for low, high in np.percentile(samples, [tail, 100 - tail], axis=0).T.tolist()]


def _batches(draws: int, documents: int) -> Iterator[np.ndarray]:
    size = max(1, _CELLS_AT_ONCE // documents)
    return (np.arange(start, min(draws, start + size)) for start in range(0, draws, size))


def _bootstrap(corpora: Corpora, resamples: int, seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    samples = np.zeros((resamples, len(SCORE_NAMES)))
    for counts in map(_counts, corpora):
        documents = len(counts)
        for draws in _batches(resamples, documents):
            times_drawn = random.multinomial(documents, np.full(documents, 1 / documents), size=len(draws))
            samples[draws] += _f1(times_drawn @ counts) / len(corpora)
    return samples


def _randomisation_test(
    system: Corpora, baseline: Corpora, observed: np.ndarray, resamples: int, seed: int
) -> np.ndarray:
    """How often the systems differ as much as observed when they swap their answers on random documents.

    If there are no more ways to swap than `resamples`, each is tried once, and the result is exact.
    """
    random = np.random.default_rng(seed)
    sizes = [len(tallies) for tallies in system]
    documents = sum(sizes)
    is_exact = 2**documents <= resamples
    trials = 2**documents if is_exact else resamples
    counts = [(_counts(ours), _counts(theirs)) for ours, theirs in zip(system, baseline, strict=True)]
    as_extreme = np.zeros(len(SCORE_NAMES))
    for draws in _batches(trials, documents):
        if is_exact:
            swaps = draws[:, None] >> np.arange(documents) & 1
        else:
            swaps = random.integers(2, size=(len(draws), documents))
        differences = [
            _f1((1 - swap) @ ours + swap @ theirs) - _f1(swap @ ours + (1 - swap) @ theirs)
            for swap, (ours, theirs) in zip(np.split(swaps, np.cumsum(sizes)[:-1], axis=1), counts, strict=True)
        ]
        as_extreme += (np.abs(np.mean(differences, axis=0)) >= np.abs(observed) - _ROUNDING).sum(axis=0)
    return as_extreme / trials if is_exact else (as_extreme + 1) / (trials + 1)
