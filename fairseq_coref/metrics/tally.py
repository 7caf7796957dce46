"""Summable counts, and the scores that follow from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

SPECIAL_MENTIONS = ("zero_parent", "zero_relation", "discontinuous")  # how well kinds that few corpora have are found
METRICS = ("muc", "bcub", "ceafe", "ceafm", "blanc", "lea", "mentions", "mor", "zero", *SPECIAL_MENTIONS)


class Score(NamedTuple):
    """From 0 to 100."""

    recall: float
    precision: float
    f1: float


class Fractions(NamedTuple):
    """The numerators and denominators of one recall and one precision."""

    recalled: float
    in_key: float
    correct: float
    in_response: float

    @property
    def score(self) -> Score:
        """As in the official scorers, 0/0 is 0."""
        recall = 100 * self.recalled / self.in_key if self.in_key else 0.0
        precision = 100 * self.correct / self.in_response if self.in_response else 0.0
        return Score(recall, precision, 2 * recall * precision / (recall + precision) if recall + precision else 0.0)


# BLANC is the mean over those kinds of link that occur. Only the sum over a corpus tells which do, so each kind has one
# more count, `evidence`, which is positive if it does.
LINK_KINDS = ("blanc_links", "blanc_non_links")
_FRACTIONS = (*(metric for metric in METRICS if metric != "blanc"), *LINK_KINDS)
COUNT_NAMES = (
    *(f"{name}_{part}" for name in _FRACTIONS for part in Fractions._fields),
    *(f"{kind}_evidence" for kind in LINK_KINDS),
    "documents",
)
_POSITIONS = {name: position for position, name in enumerate(COUNT_NAMES)}


@dataclass(frozen=True)
class Tally:
    """The counts behind every metric, for any number of documents. `Tally()` is empty, and tallies add with `+`.

    `tally["muc"]` is a `Score`; the other names are in `METRICS`.
    """

    counts: tuple[float, ...] = (0.0,) * len(COUNT_NAMES)

    @classmethod
    def from_dict(cls, counts: Mapping[str, float]) -> Tally:
        """The inverse of `to_dict`. Other keys are ignored."""
        return cls(tuple(float(counts[name]) for name in COUNT_NAMES))

    def to_dict(self) -> dict[str, float]:
        """Always the same keys. The sum of such dictionaries is the dictionary of the sum."""
        return dict(zip(COUNT_NAMES, self.counts, strict=True))

    def __add__(self, other: Tally) -> Tally:
        return Tally(tuple(ours + theirs for ours, theirs in zip(self.counts, other.counts, strict=True)))

    def __getitem__(self, metric: str) -> Score:
        if metric != "blanc":
            return self.fractions(metric).score
        kinds = [self.fractions(kind).score for kind in LINK_KINDS if self.counts[_POSITIONS[f"{kind}_evidence"]]]
        return mean_score(kinds) if kinds else Score(0.0, 0.0, 0.0)

    def fractions(self, name: str) -> Fractions:
        """The raw counts of a metric. BLANC has two: `blanc_links` and `blanc_non_links`."""
        start = _POSITIONS[f"{name}_recalled"]
        return Fractions(*self.counts[start : start + len(Fractions._fields)])

    @property
    def conll(self) -> float:
        """The mean F1 of MUC, B³ and CEAF-e."""
        return (self["muc"].f1 + self["bcub"].f1 + self["ceafe"].f1) / 3

    @property
    def documents(self) -> int:
        return round(self.counts[_POSITIONS["documents"]])


def mean_score(scores: list[Score]) -> Score:
    return Score(*(sum(values) / len(scores) for values in zip(*scores, strict=True)))
