"""The proper names of a text, and what their spelling tells."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_coref.documents import Document, Mention
from fairseq_coref.languages import Language, Word
from fairseq_coref.languages.base import NAME_PARTICLES, POSSESSIVE_MARKS
from fairseq_coref.languages.naming import Naming

_MAX_NAME_WORDS = 6
_READ_WORDS = 30  # of a mention; its name or head comes long before
_INSIDE_NAMES = NAME_PARTICLES - {"and", "und", "."}
_PLACE_SHARE = 0.6  # of a place's occurrences follow a preposition
_SPEAKER_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{L}[\p{Ll}\p{M}]*")  # of "Ana_Ruiz" or "AnaRuiz" too


class Name(NamedTuple):
    """In lower case, without full stops."""

    title: str  # empty if it has none
    words: tuple[str, ...]

    def is_part_of(self, other: Name) -> bool:
        """Whether `other` has all of its words, in their order."""
        rest = iter(other.words)
        return all(word in rest for word in self.words)

    def has_form_of(self, word: str) -> bool:
        """Whether one of its words is that word, or a short or long form of it, as "Lizzy" is of "Elizabeth"."""
        return any(_is_short_for(own, word) or _is_short_for(word, own) for own in self.words)


class NameReader:
    def __init__(self, document: Document, language: Language, naming: Naming) -> None:
        self._words, self._language, self._naming = document.words, language, naming
        self._counts, self._empty_words = Counter(document.words), document.empty_words
        self._within_sentences = {
            word for before, word in pairwise(document.real_words) if before.islower() or before == ","
        }

    def name_of(self, mention: Mention) -> Name | None:
        """That of a mention which is a name and no more, but for an article and what follows its head."""
        words = self._core(mention)
        if words[-2:-1] == [","] and _plain(words[-1]) in self._naming.generations:
            del words[-2]
        if words and words[0].lower() == self._naming.article:
            words = words[1:]
        return self._parse(words) if words and self._is_name(words) else None

    def name_of_speaker(self, speaker: str) -> Name | None:
        """None unless the text has a name that is part of it, since "A" and "Host" name nobody."""
        name = self._parse(_SPEAKER_WORD.findall(speaker)[:_MAX_NAME_WORDS])
        ends = {name.words, name.words[:1], name.words[-1:]}
        return name if ends & self._spellings else None

    def gender_of(self, mention: Mention) -> str | None:
        """What a pronoun tells, or a noun such as "sister", or the title in "my dear Mr. Bennet"."""
        words, naming = self._core(mention), self._naming
        if len(words) == 1:
            word = words[0].lower()
            return (
                None
                if words[0] == "IT" or self._is_one_of_two(mention.first_word)
                else naming.pronouns.get(word) or naming.nouns.get(word)
            )
        if not words or self._language.and_word in words:
            return None
        end = next((place for place, word in enumerate(words) if place and word in self._language.after_head), None)
        *before, head = words[:end]
        if head[:1].isupper() and before and before[-1][:1].isupper():
            return naming.titles.get(_plain(before[-1]))
        return naming.nouns.get(head)

    def is_two_pronouns(self, mention: Mention) -> bool:
        """As in "told her I would": the network may take them for one mention."""
        if mention.last_word != mention.first_word + 1:
            return False
        first, second = (self._words[word] for word in (mention.first_word, mention.last_word))
        is_personal = second == "I" or second in self._language.replaceable or second in self._language.of_speakers
        return is_personal and second != "mine" and first.lower() in self._language.replaceable

    @cached_property
    def runs(self) -> dict[Mention, Name]:
        """Every longest run of capitalised words that could be a name, be it a mention or not."""
        words, runs, first = self._words, {}, 0
        while first < len(words):
            stop = first + 1
            if self._may_open(words[first]):
                while stop < len(words) and (step := self._step(stop)):
                    stop += step
                if self._is_name(words[first:stop]):
                    runs[Mention.span(first, stop - 1)] = self._parse(words[first:stop])
            first = stop
        return runs

    @cached_property
    def places(self) -> set[Name]:
        """The names that mostly follow a preposition, and more than once one such as "in"."""
        after_any, after_telling = Counter[Name](), Counter[Name]()
        for run, name in self.runs.items():
            if run.first_word and not name.title and self._word_at(run.last_word + 1) not in POSSESSIVE_MARKS:
                before = self._words[run.first_word - 1].lower()
                after_any[name] += before in self._language.prepositions
                after_telling[name] += before in self._naming.before_places
        counts = Counter(self.runs.values())
        return {
            name for name in after_any if after_telling[name] > 1 and after_any[name] >= _PLACE_SHARE * counts[name]
        }

    @cached_property
    def _spellings(self) -> set[tuple[str, ...]]:
        return {name.words for name in self.runs.values()}

    def _parse(self, words: list[str]) -> Name:
        plain, title = [_plain(word) for word in words if word != "."], ""
        while len(plain) > 1 and plain[0] in self._naming.titles and plain[1] not in _INSIDE_NAMES:
            title = plain.pop(0)
        return Name(title, tuple(plain))

    def _may_open(self, word: str) -> bool:
        if not word[:1].isupper():
            return False
        is_common = word not in self._within_sentences and word.lower() in self._counts
        return _plain(word) in self._naming.titles or not (is_common or self._language.is_pro_form(word))

    def _step(self, index: int) -> int:
        """How many words from this one on continue a name."""
        word = self._words[index]
        if word[:1].isupper():
            return int(word.lower() not in self._language.first_person)
        is_stop = word == "." and self._words[index - 1].lower() in self._naming.titles
        return 2 if (word in _INSIDE_NAMES or is_stop) and self._word_at(index + 1)[:1].isupper() else 0

    def _is_one_of_two(self, index: int) -> bool:
        """As each pronoun is in "he or she" and "his/her"."""
        return any(
            self._word_at(index + step).lower() in (self._language.or_word, "/")
            and self._word_at(index + 2 * step).lower() in self._language.gendered
            for step in (-1, 1)
        )

    def _word_at(self, index: int) -> str:
        return self._words[index] if 0 <= index < len(self._words) else ""

    def _core(self, mention: Mention) -> list[str]:
        indices = (index for index in mention.word_indices[:_READ_WORDS] if index not in self._empty_words)
        phrase = [Word(self._words[index]) for index in indices]
        return [word.text for word in self._language.core(phrase)]

    def _is_name(self, words: list[str]) -> bool:
        if len(words) > _MAX_NAME_WORDS or not (self._may_open(words[0]) and words[-1][:1].isupper()):
            return False
        if len(words) > 1:
            return all(word[:1].isupper() or word in _INSIDE_NAMES or word == "." for word in words)
        is_seen = words[0] in self._within_sentences or self._counts[words[0]] > 1
        return is_seen and _plain(words[0]) not in self._naming.titles and _plain(words[0]) not in self._naming.nouns


def _plain(word: str) -> str:
    return word.casefold().rstrip(".")


def _is_short_for(short: str, long: str) -> bool:
    stem = short.removesuffix("ie").removesuffix("y")
    stem = stem[:-1] if stem[-1:] == stem[-2:-1] else stem
    return short in (long, long[:1]) or (len(stem) > 2 and stem in long)
