"""Gender from parallel text alone: of the pronoun that translates "it", and of a noun's translation."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from fairseq_coref.languages.agreement import FEMININE, NEUTER, PLURAL, Agreement

MAX_LEXICON_PAIRS = 500_000

_WORD = re.compile(r"[^\W\d_]+")
_LEAST_DICE = 0.1


class Pronoun(NamedTuple):
    start_char: int
    end_char: int
    gender: str


def translation_of_it(english: str, target: str, agreement: Agreement) -> Pronoun | None:
    """The pronoun that must stand for a sentence's only "it", as no other word can account for it."""
    words = Counter(_WORD.findall(english.lower()))
    if words["it"] != 1:
        return None
    found = []
    for word in agreement.pronoun.finditer(target):
        gender, rivals = agreement.pronouns.get(word[0]) or agreement.pronouns[word[0].lower()]
        if rivals.isdisjoint(words) and not agreement.is_polite(word):
            found.append(Pronoun(*word.span(), gender))
    return found[0] if len(found) == 1 else None


def may_have_gendered_it(english: str, target: str, agreement: Agreement) -> bool:
    """Whether "it" meets a masculine or feminine pronoun, whatever that translates."""
    genders = (agreement.pronouns[word.lower()][0] for word in agreement.pronoun.findall(target))
    return "it" in _WORD.findall(english.lower()) and any(gender != NEUTER for gender in genders)


class NounLexicon:
    """Genders by the determiners that nouns take, and translations by the sentences that words share."""

    def __init__(self, pairs: Iterable[tuple[str, str]], agreement: Agreement) -> None:
        """Learn from the first `MAX_LEXICON_PAIRS` English sentences and their translations."""
        self.agreement = agreement
        english_lines: dict[str, array[int]] = defaultdict(lambda: array("i"))
        noun_lines: dict[str, array[int]] = defaultdict(lambda: array("i"))
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for line, (english, target) in enumerate(islice(pairs, MAX_LEXICON_PAIRS)):
            for word in set(_WORD.findall(english.lower())):
                english_lines[word].append(line)
            for noun in set(agreement.noun.findall(target)):
                noun_lines[noun].append(line)
            for determiner, noun in agreement.noun_phrase.findall(target):
                votes[noun].update(agreement.determiners.get(determiner.lower(), ()))
        self._english_lines, self._noun_lines = dict(english_lines), dict(noun_lines)
        self._genders = {noun: gender for noun, counts in votes.items() if (gender := _elect(counts))}
        self._shares: dict[tuple[str, str], float] = {}

    def gender(self, noun: str) -> str | None:
        """`None` for a plural, or where the text does not tell."""
        parts = self.agreement.gender_givers(noun)
        gender = next((self._genders[part] for part in parts if part in self._genders), None)
        return None if gender == PLURAL else gender

    def genders_in(self, target: str) -> set[str]:
        """Those of the sentence's singular nouns that have a determiner."""
        return {gender for _, noun in self.agreement.noun_phrase.findall(target) if (gender := self.gender(noun))}

    def translation(self, word: str, target: str) -> str | None:
        """The noun of a translated sentence that translates an English word, if one does."""
        best = max(self.agreement.noun.findall(target), key=lambda noun: self.association(word, noun), default=None)
        return best if best and self.association(word, best) >= _LEAST_DICE else None

    def association(self, word: str, noun: str) -> float:
        """Dice's coefficient of the sentence pairs that hold the English word and the noun."""
        key = word.lower(), noun
        if key not in self._shares:
            first, second = self._english_lines.get(key[0], ()), self._noun_lines.get(noun, ())
            shared = len(np.intersect1d(first, second, assume_unique=True))
            self._shares[key] = 2 * shared / max(1, len(first) + len(second))
        return self._shares[key]


def _elect(votes: Counter[str]) -> str | None:
    """The gender that fits most of a noun's determiners. One seen only with the German "die" is feminine."""
    best = {gender for gender, count in votes.items() if count == max(votes.values())}
    if best == {FEMININE, PLURAL}:
        return FEMININE
    return best.pop() if len(best) == 1 else None
