"""What can be known of a language, and the rules that need no more than its word lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from fairseq_coref.languages.agreement import GENDERS, PLURAL, Agreement
from fairseq_coref.languages.choice import PronounChoice
from fairseq_coref.languages.naming import Naming

POSSESSIVE_MARKS = ("'s", "’s", "'", "’")
NAME_PARTICLES = frozenset("of von van de del den der la las los da di du al bin and und - . &".split())  # names travel
_WORD = re.compile(r"[^\W\d_]{2,}")

Words = frozenset[str]  # in lower case


def word_set(text: str) -> Words:
    return frozenset(text.split())


@dataclass(slots=True)
class Word:
    """A word of the text that is being rewritten."""

    text: str
    space: str = " "  # all between it and the next word
    index: int = -1  # in the document; -1 for a word that a rule made up
    is_sentence_start: bool = False
    modifies_next: bool | None = None  # whether it belongs to a noun on its right, where the annotation tells
    follows_own_subject: bool = False  # a mention of its entity ends two words before, as in "Ana sold her"
    is_in_headline: bool = False  # where capitals tell nothing
    tag: str = ""  # its word class, where the annotation tells

    @property
    def lower(self) -> str:
        return self.text.lower().replace("’", "'")

    @property
    def is_capitalised(self) -> bool:
        return self.text[:1].isupper()


class Text:
    """All words of a document, and what they show of each other."""

    def __init__(self, words: list[Word], language: Language) -> None:
        self.words = words
        starts = [word.index for word in words if word.is_sentence_start]
        for start, stop in pairwise([*starts, len(words)]) if not language.capitalises_nouns else ():
            _mark_headline(words[start:stop], language)
        self.lower_case = {word.text for word in words if word.text.islower()}
        self.capitalised = {word.text for word in words if not (word.is_sentence_start or word.is_in_headline)}
        self.unowning = {word.text for word in words if not self.is_owner(word)}  # seen without a possessive mark

    def is_owner(self, word: Word) -> bool:
        return any(each.lower == "'s" for each in self.words[word.index + 1 : word.index + 2])


def _mark_headline(sentence: list[Word], language: Language) -> None:
    small = language.determiners | language.prepositions | {language.and_word, language.or_word, "'s"}
    has_capitals = sentence[-1].text[-1] not in ".,;" and sum(word.is_capitalised for word in sentence) > 1
    if has_capitals and all(word.lower in small for word in sentence if word.text.islower()):
        for word in sentence:
            word.is_in_headline = True


class Name(NamedTuple):
    """What can stand for a pronoun, spelled as inside a sentence."""

    words: list[Word]
    genders: tuple[str, ...] = (*GENDERS, PLURAL)  # of the pronouns that it can stand for
    is_case_known: bool = True  # if not, it can only open a sentence


Spell = Callable[[list[Word]], str]  # joins a phrase, with the pronouns inside it replaced


@dataclass(frozen=True, kw_only=True, eq=False)
class Language:
    """A list is empty where it is not known."""

    code: str
    common_words: Words = frozenset()  # they tell the language of a text

    replaceable: Words = frozenset()  # the third-person pronouns that a noun phrase can take the place of
    other_personal: Words = frozenset()  # the other personal, possessive and reflexive pronouns
    other_pronouns: Words = frozenset()  # demonstratives, relatives, and those that are often no pronoun
    pro_adverbs: Words = frozenset()  # no pronouns, but they name nothing either
    shared_pronouns: Words = frozenset()  # related languages spell them alike, so they do not tell the language
    first_person: Words = frozenset()  # of the singular
    maybe_first_person: Words = frozenset()  # these are other words too
    second_person: Words = frozenset()  # those that may be singular
    gendered: Words = frozenset()  # the pronouns that are kept for a man or for a woman
    anaphors: Words = frozenset()  # their translation depends on their antecedent; by default, all of `replaceable`
    it: str | None = None  # the one pronoun for all things, in a language whose nouns have no gender
    forms_of_it: Words = frozenset()
    agreement: Agreement | None = None  # in a language whose nouns have a gender
    pronoun_choice: PronounChoice | None = None  # for translating English into such a language
    naming: Naming | None = None

    pronoun_genders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # for each of `replaceable`
    opener_genders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by a name's article or title
    of_speakers: Words = frozenset()  # the pronouns and possessives that depend on who speaks
    openers: Words = frozenset()  # the conjunctions and fillers that may come before a subject
    quantifiers: Words = frozenset()  # a phrase that opens with one names nothing
    acronyms: frozenset[str] = frozenset()  # those that are spelled like a pronoun
    fused: Mapping[tuple[str, str], str | None] = field(default_factory=dict)  # preposition and article; None: unknown
    articles_within: Mapping[str, str] = field(default_factory=dict)  # by the word that fuses one with a preposition
    # Where rewriting cannot change a name's case: by gender, how the first word of a subject ends.
    subject_endings: Mapping[str, re.Pattern[str]] = field(default_factory=dict)

    determiners: Words = frozenset()
    oblique_determiners: Words = frozenset()  # their nouns may have a case ending
    relatives: Words = frozenset()  # they open a relative clause
    prepositions: Words = frozenset()
    and_word: str | None = None
    or_word: str | None = None
    after_head: Words = frozenset()  # they end the part of a noun phrase that its head closes; here, case matters
    capitalises_nouns: bool = False
    lone_capital: str | None = None  # a word of one accented letter that may open a sentence

    def is_pronoun(self, text: str) -> bool:
        """Whether a mention is a lone pronoun, of any kind."""
        word = text.lower()
        return word in self.replaceable or word in self.other_personal or word in self.other_pronouns

    def is_anaphor(self, text: str) -> bool:
        return text.lower() in (self.anaphors or self.replaceable)

    def is_pro_form(self, text: str) -> bool:
        return self.is_pronoun(text) or text.lower() in self.pro_adverbs

    def is_pronominal(self, phrase: list[Word]) -> bool:
        """A pro-form, perhaps with more after it, as "we all" has."""
        if phrase and phrase[0].text in self.acronyms:
            return False
        if self.is_pro_form("".join(word.text for word in phrase)):
            return True
        opens_with_one = bool(phrase) and self.is_pro_form(phrase[0].text) and phrase[0].lower not in self.determiners
        return opens_with_one and not self._is_list(phrase) and bool(self.determiners)

    def head(self, phrase: str) -> str:
        """A noun phrase's last word before any preposition, relative clause or comma."""
        core = self._after_head.split(phrase, maxsplit=1)[0]
        return (_WORD.findall(core) or [phrase])[-1]

    def is_unlike_it(self, phrase: str, previous_word: str) -> bool:
        """Whether a mention looks like nothing that `it` stands for."""
        return False

    def in_usual_case(self, sentence: str) -> str:
        """One that is in capitals, with as many characters. Unchanged where the language's words are not known."""
        return sentence

    def names(self, mention: list[Word], text: Text) -> Iterator[Name]:
        """What a mention offers to stand for a pronoun, the best first."""
        phrase = self._with_its_article(self.core(mention), text)
        first, is_list = phrase[0], self._is_list(phrase)
        if self.is_pronominal(phrase) or first.lower in self.quantifiers or not first.text[0].isalnum():
            return
        words = [replace(word, is_sentence_start=False) for word in phrase]
        may_be_name = words[1].is_capitalised if len(words) > 1 else True
        is_common = first.lower in text.lower_case and not (may_be_name or self.capitalises_nouns)
        if first.is_sentence_start and first.text.istitle() and (first.lower in self.determiners or is_common):
            words[0].text = first.text.lower()
        genders = {**(self.agreement.determiners if self.agreement else {}), **self.opener_genders}.get(first.lower)
        if self.subject_endings:
            genders = tuple(each for each, ending in self.subject_endings.items() if ending.search(first.lower))
            if not (genders and first.is_sentence_start):
                return
        yield Name(words, (*(genders or GENDERS), PLURAL) if is_list or not genders else genders)

    def would_mean_others(self, name: Name, mention: list[Word], pronoun: Word) -> bool:
        """Whether the name, said twice in one sentence, reads as two entities."""
        return False

    def ends_name(self, mark: Word, text: Text) -> bool:
        """Whether a possessive mark is part of the name before it."""
        return False

    def _with_its_article(self, phrase: list[Word], text: Text) -> list[Word]:
        """As "el alcalde" is of "del alcalde", whether or not the mention has the "del"."""
        first = phrase[0]
        if len(phrase) > 1 and (article := self.articles_within.get(first.lower)):
            return [replace(first, text=article, is_sentence_start=False), *phrase[1:]]
        before = text.words[first.index - 1] if first.index > 0 else Word("")
        article = self.articles_within.get(before.lower) if first.lower not in self.determiners else None
        return [replace(before, text=article, is_sentence_start=False), *phrase] if article else phrase

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        """Put `phrase` for the pronoun `words[place]`, and make the words around it agree. Or else change nothing."""
        pair = words[place - 1].lower if place else "", phrase[0].lower
        if pair not in self.fused:
            words[place].text = spell(phrase)
        elif fused := self.fused[pair]:
            before = words[place - 1]
            before.text, before.space = fused.capitalize() if before.is_capitalised else fused, " "
            words[place].text = spell(phrase[1:])

    def core(self, phrase: list[Word]) -> list[Word]:
        """A mention without its relative clause, apposition, brackets and possessive mark."""
        lower = [word.lower for word in phrase]
        is_list = self._is_list(phrase)
        end = len(phrase)
        for place in range(1, len(phrase)):
            opens_clause = phrase[place].text in self.relatives  # not "the WHO"
            follows_name = place > 1 and phrase[place - 2].is_capitalised and not self.capitalises_nouns
            is_apposition = lower[place - 1] == "," and (follows_name or lower[place] in self.determiners)
            is_apposition &= not (is_list or self._is_generation(lower[place : place + 2]))
            is_subsection = lower[place - 1][-1:].isdigit() and len("".join(lower[place : place + 3])) <= 3  # "4(b)"
            if opens_clause or is_apposition or (lower[place] == "(" and not is_subsection):
                end = place
                while end > 1 and lower[end - 1] in self.prepositions:
                    end -= 1
                break
        while end > 1 and lower[end - 1] in (",", *POSSESSIVE_MARKS):
            end -= 1
        return phrase[:end]

    def core_for_person(self, phrase: list[Word]) -> list[Word]:
        """A proper name that stands beside a description, or else the core. "General Motors" must not come here."""
        return self.core(phrase)

    @cached_property
    def _after_head(self) -> re.Pattern[str]:
        return re.compile("|".join(["[,:;(]", *(rf" {re.escape(word)}\b" for word in self.after_head)]))

    def _is_generation(self, words: list[str]) -> bool:
        """As the end of "Bo Lee, Jr." is, and that of "Bo Lee, Sr. Engineer" is not."""
        is_last = not any(word.isalpha() for word in words[1:])
        return is_last and self.naming is not None and words[0].rstrip(".") in self.naming.generations

    def _is_list(self, phrase: list[Word]) -> bool:
        return any(word.lower in (self.and_word, self.or_word, "&") for word in phrase)
