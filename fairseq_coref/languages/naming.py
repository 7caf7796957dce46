"""How a language names people, and which of its words tell a man, a woman and a thing apart."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True, eq=False)
class Naming:
    """All words are in lower case, and titles lack their full stop."""

    titles: Mapping[str, str | None]  # each with its gender, if it has one
    vague_titles: frozenset[str]  # their bearer may go by another title too, as "Ms." may be "Mrs."
    sure_titles: frozenset[str]  # they open no thing's name, as others do in "King County"
    generations: frozenset[str]  # after a name, they tell namesakes apart
    pronouns: Mapping[str, str]  # the singular ones of the third person, with their genders
    nouns: Mapping[str, str]  # those for a man, for a woman, or for a thing that may bear a person's name
    before_places: frozenset[str]  # prepositions that seldom stand before a person
    article: str  # the one that a name may have
