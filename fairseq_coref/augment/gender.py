"""German gender from parallel text alone: of the pronoun that translates "it", and of a noun's translation."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

GENDERS = MASCULINE, FEMININE, NEUTER = "masculine", "feminine", "neuter"
MAX_LEXICON_PAIRS = 500_000

_PLURAL = "plural"
_WORD = re.compile(r"[^\W\d_]+")
_NOUN = re.compile(r"\b[A-ZÄÖÜ][a-zäöüß]+\b")
# Each German pronoun's gender, and the English words other than "it" that it may translate.
_PRONOUNS = {
    "er": (MASCULINE, {"he", "him", "his"}),
    "ihn": (MASCULINE, {"he", "him"}),
    "sie": (FEMININE, {"she", "her", "they", "them", "their", "those", "these"}),
    "Sie": (FEMININE, {"she", "her", "they", "them", "their", "those", "these", "you", "your"}),
    "es": (NEUTER, {"there"}),
}
_DETERMINERS = {
    word: genders
    for words, genders in {
        "der dieser jeder": (MASCULINE, FEMININE, _PLURAL),
        "die diese meine deine seine ihre unsere keine": (FEMININE, _PLURAL),
        "das ins ans aufs dieses jedes": (NEUTER,),
        "den diesen meinen deinen seinen ihren unseren keinen": (MASCULINE, _PLURAL),
        "dem des im am vom zum beim ein einem eines diesem mein dein kein unser meinem seinem": (MASCULINE, NEUTER),
        "eine einer zur jede": (FEMININE,),
        "einen jeden": (MASCULINE,),
        "viele alle zwei drei einige": (_PLURAL,),
    }.items()
    for word in words.split()
}
_NOUN_PHRASE = re.compile(rf"\b((?i:{'|'.join(_DETERMINERS)})) (?:[a-zäöüß]+e[mnrs]? ){{0,2}}({_NOUN.pattern})(?!-)")
_SHORTEST_COMPOUND_HEAD = 4
_LEAST_DICE = 0.1


class Pronoun(NamedTuple):
    start_char: int
    end_char: int
    gender: str


def translation_of_it(english: str, german: str) -> Pronoun | None:
    """The er, ihn, sie or es that must stand for a sentence's only "it", as no other word can account for it."""
    words = Counter(_WORD.findall(english.lower()))
    if words["it"] != 1:
        return None
    found = []
    for word in _WORD.finditer(german):
        if word.group() == "Sie" and german[: word.start()].rstrip(' "„“')[-1:] not in ("", *".!?:"):
            continue  # the polite "you"
        known = _PRONOUNS.get(word.group()) or _PRONOUNS.get(word.group().lower())
        if known and known[1].isdisjoint(words):
            found.append(Pronoun(*word.span(), gender=known[0]))
    return found[0] if len(found) == 1 else None


def may_have_gendered_it(english: str, german: str) -> bool:
    """Whether "it" meets er, ihn or sie, whatever they translate."""
    return "it" in _WORD.findall(english.lower()) and not {"er", "ihn", "sie"}.isdisjoint(_WORD.findall(german.lower()))


class NounLexicon:
    """Genders by the determiners that German nouns take, and translations by the sentences that words share."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Learn from the first `MAX_LEXICON_PAIRS` English and German sentences."""
        english_lines: dict[str, array[int]] = defaultdict(lambda: array("i"))
        noun_lines: dict[str, array[int]] = defaultdict(lambda: array("i"))
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for line, (english, german) in enumerate(islice(pairs, MAX_LEXICON_PAIRS)):
            for word in set(_WORD.findall(english.lower())):
                english_lines[word].append(line)
            for noun in set(_NOUN.findall(german)):
                noun_lines[noun].append(line)
            for determiner, noun in _NOUN_PHRASE.findall(german):
                votes[noun].update(_DETERMINERS.get(determiner.lower(), ()))
        self._english_lines, self._noun_lines = dict(english_lines), dict(noun_lines)
        self._genders = {noun: gender for noun, counts in votes.items() if (gender := _elect(counts))}
        self._shares: dict[tuple[str, str], float] = {}

    def gender(self, noun: str) -> str | None:
        """`None` for a plural, or where the text does not tell. A compound has the gender of its last part."""
        parts = (noun[start:].capitalize() for start in range(max(1, len(noun) - _SHORTEST_COMPOUND_HEAD + 1)))
        gender = next((self._genders[part] for part in parts if part in self._genders), None)
        return None if gender == _PLURAL else gender

    def genders_in(self, german: str) -> set[str]:
        """Those of the sentence's singular nouns that have a determiner."""
        return {gender for _, noun in _NOUN_PHRASE.findall(german) if (gender := self.gender(noun))}

    def translation(self, word: str, german: str) -> str | None:
        """The noun of a German sentence that translates an English word, if one does."""
        best = max(_NOUN.findall(german), key=lambda noun: self.association(word, noun), default=None)
        return best if best and self.association(word, best) >= _LEAST_DICE else None

    def association(self, word: str, noun: str) -> float:
        """Dice's coefficient of the sentence pairs that hold the English word and the German noun."""
        key = word.lower(), noun
        if key not in self._shares:
            first, second = self._english_lines.get(key[0], ()), self._noun_lines.get(noun, ())
            shared = len(np.intersect1d(first, second, assume_unique=True))
            self._shares[key] = 2 * shared / max(1, len(first) + len(second))
        return self._shares[key]


def _elect(votes: Counter[str]) -> str | None:
    """The one gender that fits most of a noun's determiners. A noun that is only seen with "die" is feminine."""
    best = {gender for gender, count in votes.items() if count == max(votes.values())}
    if best == {FEMININE, _PLURAL}:
        return FEMININE
    return best.pop() if len(best) == 1 else None
