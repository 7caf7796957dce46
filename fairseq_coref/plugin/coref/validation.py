"""Coreference scores in validation. Workers sum counts, and the scores follow from the sums at the end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from statistics import fmean
from typing import Any

from fairseq.logging import metrics

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.decoding import attach, decode
from fairseq_coref.coref.network import Ranking
from fairseq_coref.metrics import Settings, Tally, count

_SCORES: dict[str, Callable[[Tally], float]] = {
    "muc_f1": lambda tally: tally["muc"].f1,
    "bcub_f1": lambda tally: tally["bcub"].f1,
    "ceafe_f1": lambda tally: tally["ceafe"].f1,
    "conll_f1": attrgetter("conll"),
    "mention_recall": lambda tally: tally["mentions"].recall,
}
SCORE_NAMES = tuple(_SCORES)


def count_batch(
    ranking: Ranking, batch: Batch, sample: Mapping[str, Any], singletons: bool, corpus_names: Sequence[str]
) -> dict[str, float]:
    """Counts for every corpus, as all workers must log the same keys. fairseq hides keys that begin with _."""
    tallies = dict.fromkeys(corpus_names, Tally())
    for name, key, entities in zip(
        sample["corpus_names"], sample["documents"], decode(ranking, batch, singletons), strict=True
    ):
        tallies[name] += count(key, attach(key, entities), replace(Settings.official(key), missing_heads="tree"))
    return {f"_{name}:{key}": value for name, tally in tallies.items() for key, value in tally.to_dict().items()}


def log_scores(sums: Mapping[str, float]) -> None:
    counts = {key: value for key, value in sums.items() if key.startswith("_")}
    for key, value in counts.items():
        metrics.log_scalar_sum(key, value)
    corpus_names = list(dict.fromkeys(key[1:].rpartition(":")[0] for key in counts))
    if corpus_names:
        for score_name in _SCORES:
            metrics.log_derived(score_name, partial(_macro_average, score_name, corpus_names))


def _macro_average(score_name: str, corpus_names: Sequence[str], meters: Any) -> float:
    tallies = [
        Tally.from_dict({key: meters[f"_{name}:{key}"].sum for key in Tally().to_dict()}) for name in corpus_names
    ]
    return round(fmean([_SCORES[score_name](tally) for tally in tallies if tally.documents] or [0.0]), 3)
