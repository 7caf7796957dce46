"""An English mention without what is no part of a name: marks, nicknames, brackets and amounts."""

import re
from dataclasses import replace
from itertools import pairwise

from fairseq_coref.languages.base import POSSESSIVE_MARKS, Text, Word, word_set
from fairseq_coref.languages.en.lexicon import tag
from fairseq_coref.languages.en.phrases import is_title

_CLOSERS = word_set("\" ' ” ’ ) ]")
_ESTIMATE = re.compile(  # 0 stands for a number
    r"(?:nearly|almost|roughly|about|around|approximately|over|some|up to|close to|at least|(?:more|fewer|less) than"
    r"|as many as|an estimated) (?:a )?(?:(?:0|dozen) )++|(?:tens of )?(?:(?:dozens|hundreds|thousands|millions) of )++"
)
_MEASURES = word_set("cup tablespoon teaspoon tbsp tsp ounce oz gram g ml pint")


def trimmed(mention: list[Word], text: Text) -> list[Word]:
    """Empty if nothing is left that could be a name."""
    return _without_amount(_without_inner_bracket(_without_nickname(_without_marks(mention, text))))


def _without_marks(mention: list[Word], text: Text) -> list[Word]:
    """Without the punctuation around it, and without a possessive mark that is no part of the name."""
    start = next((place for place, word in enumerate(mention) if any(map(str.isalnum, word.text))), len(mention))
    goes_on = any(one.text in _CLOSERS and other.text[0].isalnum() for one, other in pairwise(mention[start:]))
    if start and (mention[start - 1].text in "$#@€£" or goes_on):
        return []
    phrase = mention[start + ([word.lower for word in mention[start:-1][:1]] == ["dear"]) :]
    while phrase and not any(map(str.isalnum, phrase[-1].text)) and not _is_part_of_name(phrase[-1], text):
        phrase = phrase[:-1]
    if phrase and phrase[-1].lower in POSSESSIVE_MARKS and not ends_name(phrase[-1], text):
        return phrase[:-1]
    return phrase


def _is_part_of_name(mark: Word, text: Text) -> bool:
    """As in "C++", and in "Yahoo! was", where the sentence goes on."""
    if mark.text != "!":
        return mark.text in "+#%"
    before, after = text.words[mark.index - 1], text.words[mark.index + 1 : mark.index + 2]
    return before.is_capitalised and not before.space and any(word.text.islower() for word in after)


def ends_name(mark: Word, text: Text) -> bool:
    """As in "McDonald's said": nothing is owned, and the name never comes without it."""
    owner, following = text.words[mark.index - 1], text.words[mark.index + 1 : mark.index + 3]
    if not owner.is_capitalised or owner.text in text.unowning:
        return False
    if len(following) == 2 and (following[0].text in '"“' or following[1].text == "-" or _is_modified(*following)):
        return False
    return not following or tag(following[0]).startswith(("VBD", "VBZ", "MD", "IN", "TO", "CC", "W", "."))


def _is_modified(modifier: Word, noun: Word) -> bool:
    return tag(modifier) == "VBD" and modifier.lower.endswith("ed") and tag(noun) == "NN"  # "reported profit"


def _without_nickname(phrase: list[Word]) -> list[Word]:
    """As in 'Edwin "Buzz" Aldrin'."""
    marks = [place for place, word in enumerate(phrase) if word.text in '"“”']
    is_inside = len(marks) == 2 and marks[0] > 0 and marks[1] + 1 < len(phrase) and is_title(phrase)
    is_inside = is_inside and len(phrase[marks[0] + 1].text) > 1  # not 'Toys "R" Us'
    return phrase[: marks[0]] + phrase[marks[1] + 1 :] if is_inside else phrase


def _without_inner_bracket(phrase: list[Word]) -> list[Word]:
    """As in "a 9-inch (23 cm) pan"."""
    texts = [word.text for word in phrase]
    first, last = (texts.index(mark) if mark in texts else 0 for mark in "()")
    is_inside = 0 < first < last - 1 and phrase[first - 1].space and last + 1 < len(phrase)
    goes_on = is_inside and tag(phrase[last + 1]).startswith(("NN", "CD", "JJ"))
    return phrase[:first] + phrase[last + 1 :] if goes_on else phrase


def _without_amount(phrase: list[Word]) -> list[Word]:
    """With "some" for the start of "nearly 50 homes" or "dozens of homes", and "the" for that of "2 cups sugar"."""
    if len(phrase) > 2 and tag(phrase[0]) == "CD" and phrase[1].lower.removesuffix("s") in _MEASURES:
        return [replace(phrase[0], text="the", tag="DT"), *phrase[2 + (phrase[2].lower == "of") :]]
    opening = "".join(("0" if tag(word) == "CD" else word.lower) + " " for word in phrase[:8])
    found = _ESTIMATE.match(opening)
    rest = phrase[found[0].count(" ") :] if found else []
    return [replace(phrase[0], text="some", tag="DT"), *rest] if rest and rest[0].text.isalpha() else phrase
