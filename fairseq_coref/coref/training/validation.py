"""Coreference scores in validation. Workers sum counts, and the scores follow from the sums at the end."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.decoding import attach
from fairseq_coref.documents import Document, Entity
from fairseq_coref.metrics import Settings, Tally, count


class _Tallies(NamedTuple):
    official: Tally
    with_singletons: Tally
    without_singletons: Tally


_SCORES: dict[str, Callable[[_Tallies], float]] = {
    "muc_f1": lambda tallies: tallies.official["muc"].f1,
    "bcub_f1": lambda tallies: tallies.official["bcub"].f1,
    "ceafe_f1": lambda tallies: tallies.official["ceafe"].f1,
    "conll_f1": lambda tallies: tallies.official.conll,
    "with_singletons_f1": lambda tallies: tallies.with_singletons.conll,
    "without_singletons_f1": lambda tallies: tallies.without_singletons.conll,
    "mention_recall": lambda tallies: tallies.official["mentions"].recall,
}
_CORPUS_SCORES = ("conll_f1", "with_singletons_f1", "without_singletons_f1")


def score_names(corpus_names: Sequence[str]) -> dict[str, tuple[str, Sequence[str]]]:
    """What is logged, with its score and corpora: macro averages, and each corpus's own if there are several."""
    names = {score: (score, corpus_names) for score in _SCORES}
    if len(corpus_names) > 1:
        names |= {f"{corpus}/{score}": (score, [corpus]) for corpus in corpus_names for score in _CORPUS_SCORES}
    return names


def count_batch(
    predictions: Sequence[list[Entity]], sample: Mapping[str, Any], corpus_names: Sequence[str]
) -> dict[str, Tensor]:
    """Counts for every corpus, as all workers must log the same keys."""
    shape = len(_Tallies._fields), len(Tally().counts)
    counts = {name: torch.zeros(shape, dtype=torch.float64) for name in corpus_names}
    for name, key, entities in zip(sample["corpus_names"], sample["documents"], predictions, strict=True):
        counts[name] += torch.tensor([tally.counts for tally in _count(key, entities)], dtype=torch.float64)
    return counts


def _count(key: Document, entities: list[Entity]) -> _Tallies:
    response, settings = attach(key, entities), replace(Settings.official(key), missing_heads="tree")
    kept = count(key, response, replace(settings, singletons="keep"))
    dropped = count(key, response, replace(settings, singletons="drop"))
    return _Tallies(kept if settings.singletons == "keep" else dropped, kept, dropped)


def macro_average(score: str, counts: Sequence[Tensor]) -> float:
    """A score's mean over those corpora that had any document, from the summed counts of each."""
    corpora = [_Tallies(*(Tally(tuple(row)) for row in each.tolist())) for each in counts]
    return round(fmean([_SCORES[score](tallies) for tallies in corpora if tallies.official.documents] or [0.0]), 3)
