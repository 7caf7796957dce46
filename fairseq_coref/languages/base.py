"""What can be known of a language, and the rules that need no more than its word lists."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from fairseq_coref.languages.agreement import Agreement
from fairseq_coref.languages.choice import PronounChoice

POSSESSIVE_MARKS = ("'s", "’s", "'", "’")
NAME_PARTICLES = frozenset("of von van de der la da di du al bin and und - . &".split())  # names travel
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

    @property
    def lower(self) -> str:
        return self.text.lower()

    @property
    def is_capitalised(self) -> bool:
        return self.text[:1].isupper()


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
    gendered: Words = frozenset()  # the pronouns that are kept for a man or for a woman
    anaphors: Words = frozenset()  # their translation depends on their antecedent; by default, all of `replaceable`
    it: str | None = None  # the one pronoun for all things, in a language whose nouns have no gender
    forms_of_it: Words = frozenset()
    agreement: Agreement | None = None  # in a language whose nouns have a gender
    pronoun_choice: PronounChoice | None = None  # for translating English into such a language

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

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        """Put `phrase` for the pronoun `words[place]`, and make the words after it agree."""
        words[place].text = spell(phrase)

    def core(self, phrase: list[Word]) -> list[Word]:
        """A mention without its relative clause, apposition, brackets and possessive mark."""
        lower = [word.lower for word in phrase]
        is_list = self._is_list(phrase)
        end = len(phrase)
        for place in range(1, len(phrase)):
            opens_clause = lower[place] in self.relatives
            is_apposition = lower[place - 1] == "," and lower[place] in self.determiners and not is_list
            if opens_clause or is_apposition or lower[place] == "(":
                end = place
                while end > 1 and lower[end - 1] in self.prepositions:
                    end -= 1
                break
        while end > 1 and lower[end - 1] in (",", *POSSESSIVE_MARKS):
            end -= 1
        return phrase[:end]

    @cached_property
    def _after_head(self) -> re.Pattern[str]:
        return re.compile("|".join(["[,:;(]", *(rf" {re.escape(word)}\b" for word in self.after_head)]))

    def _is_list(self, phrase: list[Word]) -> bool:
        return any(word.lower in (self.and_word, self.or_word, "&") for word in phrase)
