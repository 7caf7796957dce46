"""What choosing a translation's pronouns needs to know of its language."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple


class Paradigm(NamedTuple):
    """Forms that can take each other's place. The neuter one also serves where there is no noun."""

    english: str  # the word that they translate
    forms: Mapping[str, tuple[str, ...]]  # each with its genders
    never_put: tuple[str, ...] = ()  # forms that may be replaced, but replace no other
    needs_adjective: bool = False  # it holds only for a sentence such as "It is red."


class Probe(NamedTuple):
    """An English sentence about a noun, whose translation tells the noun's gender by how it starts."""

    sentence: str  # `{}` stands for the noun
    starts: Mapping[str, str]  # of its translation, each with the gender that it shows; `{}` stands for the noun

    def starts_with(self, noun: str) -> list[str]:
        """Without a noun, each ends where that would stand."""
        return [start.format(noun) if noun else start.partition(" {}")[0] for start in self.starts]


class Form(NamedTuple):
    """A pronoun in a translation."""

    start_char: int
    end_char: int
    word: str  # as in a `Paradigm`


@dataclass(frozen=True, kw_only=True, eq=False)
class PronounChoice:
    paradigms: Sequence[Paradigm]
    rivals: Mapping[str, frozenset[str]]  # other English words, and the forms that they account for
    pattern: re.Pattern[str]  # any form of those two
    noun: re.Pattern[str]  # its one group may be a noun
    singular_probe: Probe
    plural_probe: Probe | None = None
    later_words_agree: bool  # so that the rest of the sentence is translated again after a change
    # A form's bonus, in nats, is its gender's strength times the belief in that gender, less the threshold.
    # Both are chosen on development text at its natural mix.
    strengths: Mapping[str, float]
    threshold: float

    @cached_property
    def english_pronouns(self) -> frozenset[str]:
        """Those whose translation is chosen."""
        return frozenset(each.english for each in self.paradigms)

    def forms(self, text: str) -> Iterator[Form]:
        return (Form(*found.span(), found[0].lower().replace("’", "'")) for found in self.pattern.finditer(text))

    def forms_for(self, english: str, text: str) -> Iterator[Form]:
        """Those that may translate one of the paradigms' English words."""
        words = {word for paradigm in self.paradigms if paradigm.english == english for word in paradigm.forms}
        return (form for form in self.forms(text) if form.word in words)

    def accounts_for(self, english: str, form: Form, text: str) -> bool:
        """Whether one of the `rivals` may have been translated by a form."""
        return form.word in self.rivals[english]

    def surely_accounts_for(self, english: str, form: Form, text: str) -> bool:
        """The same for a form that is that rival's wherever the two stand."""
        return False

    def nouns_in(self, text: str) -> list[str]:
        """The words that may be nouns, as they would stand in a probe."""
        return self.noun.findall(text)

    def gender_before(self, noun: str, gender: str) -> str:
        """That of a noun after a probe's start of this gender."""
        return gender

    def agreeing(self, text: str) -> str:
        """After a pronoun has changed: with those words mended that a translator leaves in the old gender."""
        return text

    def words_ahead(self, text: str, form: Form) -> int:
        """How many words after a form are scored with it. None of them may have to agree with it."""
        return 2

    def start_with(self, text: str, form: Form, word: str) -> str:
        """The text up to a form, and `word` in its place."""
        return text[: form.start_char] + (word.capitalize() if text[form.start_char].isupper() else word)
