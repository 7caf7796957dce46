"""Giving back the letters that a translator's vocabulary lacks, such as T5's Ä and Ö, where the word tells them."""

from collections.abc import Iterable
from functools import cached_property
from itertools import product

import regex

from fairseq_coref import languages
from fairseq_coref.augment.subwords.models import UNKNOWN_MARK, Tokenizer
from fairseq_coref.languages.word_lists import is_word

_WORD = regex.compile(rf"[\p{{L}}\p{{M}}{UNKNOWN_MARK}]+")
_LETTERS = [
    letter for letter in map(chr, [*range(0xC0, 0x17F), *range(0x218, 0x21C), *range(0x386, 0x460)]) if letter.isalpha()
]
_MAX_GUESSES = 2000  # for one word
_MIN_STEM = 4  # letters


class Speller:
    """For the target side of a model."""

    def __init__(self, tokenizer: Tokenizer, language: str) -> None:
        self._tokenizer, self._language = tokenizer, language

    def decode(self, ids: Iterable[int], source: str = "") -> str:
        return self.respell(self._tokenizer.decode(ids), source)

    def respell(self, text: str, source: str = "") -> str:
        """Replace each mark of an unknown subword that a word of the source, or one word of the language, explains."""
        if (opener := languages.language(self._language).lone_capital) and not self._tokenizer.spells(opener):
            text = regex.sub(rf"^{UNKNOWN_MARK}(?= \w)", opener, text)
        return _WORD.sub(lambda word: self._word(word[0], source), text) if UNKNOWN_MARK in text else text

    def _word(self, word: str, source: str) -> str:
        parts = word.split(UNKNOWN_MARK)
        if len(parts) == 1 or not any(parts):
            return word
        shape = regex.compile(r"(\X+?)".join(parts))
        copied = {
            found[0]
            for found in map(shape.fullmatch, _WORD.findall(source))
            if found and not any(map(self._tokenizer.spells, found.groups()))
        }
        if len(copied) == 1:
            return copied.pop()
        for letters in self._lacking:
            if len(letters) ** (len(parts) - 1) > _MAX_GUESSES:
                break
            choices = product(letters, repeat=len(parts) - 1)
            guesses = ["".join(map(str.__add__, parts, [*choice, ""])) for choice in choices]
            if best := self._best([guess for guess in guesses if _is_well_cased(guess)], word.rindex(UNKNOWN_MARK)):
                if len({guess.lower() for guess in best}) > 1:
                    break
                return max(best)  # of two cases, the small letter
        return word

    def _best(self, guesses: list[str], last_mark: int) -> list[str]:
        """The words among them, or else the compounds with the longest start that is a word."""
        length = len(guesses[0]) if guesses else 0
        for stop in range(length, last_mark, -1):
            found = [guess for guess in guesses if is_word(guess[:stop], self._language)]
            rest = guesses[0][stop:]
            is_compound = stop >= _MIN_STEM or (stop > 1 and len(rest) >= _MIN_STEM and is_word(rest, self._language))
            if found and (not rest or is_compound):
                return found
        return []

    @cached_property
    def _lacking(self) -> tuple[list[str], list[str]]:
        """First the capitals of letters that the vocabulary has, which are the likeliest; then all others."""
        lacking = [letter for letter in _LETTERS if not self._tokenizer.spells(letter)]
        capitals = [letter for letter in lacking if self._tokenizer.spells(letter.lower())]
        return capitals, [letter for letter in lacking if letter not in capitals]


def _is_well_cased(word: str) -> bool:
    return word.isupper() or word[1:] == word[1:].lower()
