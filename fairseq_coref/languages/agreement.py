"""How a language shows the gender of things: in its pronouns for the English "it", and in its determiners."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

GENDERS = MASCULINE, FEMININE, NEUTER = "masculine", "feminine", "neuter"
PLURAL = "plural"


@dataclass(frozen=True, kw_only=True, eq=False)
class Agreement:
    # Each pronoun's gender, and the other English words that it may translate. In lower case, unless a capital matters.
    pronouns: Mapping[str, tuple[str, frozenset[str]]]
    determiners: Mapping[str, tuple[str, ...]]  # the genders that each may stand before, or `PLURAL`
    pronoun: re.Pattern[str]  # one of `pronouns`
    noun: re.Pattern[str]  # its one group is a noun
    noun_phrase: re.Pattern[str]  # its groups are one of `determiners`, and its noun

    def is_polite(self, pronoun: re.Match[str]) -> bool:
        """Whether it addresses someone."""
        return False

    def gender_givers(self, noun: str) -> Iterable[str]:
        """The nouns whose gender this one has, the surest first."""
        return [noun]


def by_word(table: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    """From a table whose keys list several words."""
    return {word: genders for words, genders in table.items() for word in words.split()}
