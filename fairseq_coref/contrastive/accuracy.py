"""Contrastive accuracy as ContraPro defines it, the generative test, and a paired test of two systems."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_coref.contrastive.sets import UNKNOWN, ContrastiveExample

_WORD = re.compile(r"\w+")
_Z_95 = 1.959964


class Accuracy(NamedTuple):
    correct: int
    total: int

    @property
    def fraction(self) -> float:
        return self.correct / self.total


class Comparison(NamedTuple):
    """A system against a baseline on the same examples. Differences are fractions of all examples."""

    baseline_correct: int
    wins: int  # examples that only the system gets right
    losses: int
    difference: float
    interval: tuple[float, float]  # 95%, by Agresti and Min (2005)
    p_value: float  # McNemar's exact test, two-sided


def prefers_correct(costs: Sequence[float]) -> bool:
    """Whether the first candidate costs strictly less than every other. A tie is wrong, and so is any NaN."""
    return all(costs[0] < cost for cost in costs[1:])


def is_lost_to_tie(costs: Sequence[float]) -> bool:
    return not prefers_correct(costs) and all(costs[0] <= cost for cost in costs[1:])


def has_expected_words(example: ContrastiveExample, translation: str) -> bool:
    """The generative test, ignoring case.

    An example that names no words expects those that its correct translation has more often than every wrong one.
    """
    if example.expected is not None:
        expected = _words(example.expected)
    else:
        expected, *wrong = map(_words, example.candidates)
        telling = {word: count for word, count in expected.items() if all(count > other[word] for other in wrong)}
        if not telling:  # they differ in order, case or punctuation, or the wrong ones only add words
            return translation.split() == example.candidates[0].split()
        expected = Counter(telling)
    return expected <= _words(translation)


def break_down(examples: Sequence[ContrastiveExample], outcomes: Sequence[bool]) -> dict[str, dict[str, Accuracy]]:
    """The accuracy for each value of each tag."""
    breakdowns = {}
    for tag in dict.fromkeys(tag for example in examples for tag in example.tags):
        values = [example.tags.get(tag, UNKNOWN) for example in examples]
        totals = Counter(values)
        correct = Counter(value for value, outcome in zip(values, outcomes, strict=True) if outcome)
        breakdowns[tag] = {value: Accuracy(correct[value], totals[value]) for value in sorted(totals, key=_natural)}
    return breakdowns


def compare(system: Sequence[bool], baseline: Sequence[bool]) -> Comparison:
    from scipy.special import bdtr

    pairs = Counter(zip(system, baseline, strict=True))
    wins, losses = pairs[True, False], pairs[False, True]
    p_value = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5))) if wins + losses else 1.0
    total = len(system) + 2  # the method adds half an example to each of the four cells
    centre = (wins - losses) / total
    margin = _Z_95 * math.sqrt(wins + losses + 1 - (wins - losses) ** 2 / total) / total
    interval = max(-1.0, centre - margin), min(1.0, centre + margin)
    return Comparison(sum(baseline), wins, losses, (wins - losses) / len(system), interval, p_value)


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.casefold()))


def _natural(value: str) -> tuple[bool, int, str]:
    """Numbers by size, then words, then the unknown."""
    return value == UNKNOWN, len(value) if value.isdecimal() else 1 << 30, value
