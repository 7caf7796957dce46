"""The proper name within an English description, as in "her father, Tom Reed" and "police spokesman Tom Reed"."""

from dataclasses import replace

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL
from fairseq_coref.languages.base import Name, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.lexicon import is_noun, lexicon
from fairseq_coref.languages.en.phrases import DEFINITE, ends_of_parts, genders_of, is_title

_PEOPLES = word_set("briton croat dane finn pole scot serb slovak spaniard swede turk")  # their adjectives differ
_EPITHETS = word_set("young late")
_COMPANIONS = word_set("friend colleague neighbor neighbour cousin partner rival chef pilot nurse captain general")
_PERSON_ENDINGS = ("er", "or", "ist", "ian", "man", "ant")


def name_within(phrase: list[Word]) -> Name | None:
    """`phrase` is no list, and has no marks around it."""
    ends = ends_of_parts(phrase)
    head, genders = phrase[: ends[0]], genders_of(phrase[: ends[0]])
    is_office = head[-1].lower in people.OFFICES
    if len(ends) > 1 and phrase[ends[0]].text == "," and (is_office or (head[-1].text.islower() and is_noun(head[-1]))):
        name = phrase[ends[0] + 1 : next((end for end in ends[1:-1] if phrase[end].text == ","), ends[-1])]
        genders = tuple(each for each in genders if each != NEUTER or not is_office)
    else:
        start = next((place for place in reversed(range(1, len(head))) if _opens_a_name(head, place)), len(head))
        name, before = head[start:] if head[0].lower not in ("a", "an") else [], head[start - 1].lower
        persons = tuple(each for each in people.NOUNS.get(before, genders) if each in (MASCULINE, FEMININE))
        genders = (NEUTER,) if before in people.FIRMS else persons
    is_proper = name and name[0].is_capitalised and is_title(name) and not _is_a_kind_of_person(name[-1])
    if is_proper and genders and PLURAL not in genders and name[0].lower not in DEFINITE:
        return Name([replace(word, is_sentence_start=False) for word in name], genders)
    return None


def _opens_a_name(head: list[Word], place: int) -> bool:
    before, is_full_name = head[place - 1], len(head) - place > 1
    if not (head[place].is_capitalised and before.space):
        return False
    if head[place].lower.rstrip(".") in ("mr", "mrs", "ms", "dr"):
        return True
    is_role = before.lower in people.OFFICES or before.lower in people.CALLINGS
    if before.text.islower():
        is_like_one = before.lower.endswith(_PERSON_ENDINGS) and lexicon().get(before.text) == "NN"
        is_listed = any(before.lower in each for each in (people.NOUNS, people.FIRMS, _COMPANIONS))
        return is_role or is_like_one or is_listed or (before.lower in _EPITHETS and head[place].lower not in lexicon())
    if before.text.isdigit():  # "world No. 1 Ana Lee"
        return is_full_name and place > 1 and head[place - 2].lower == "no."
    return (is_role and is_full_name) or (place == 1 and before.lower.endswith("maker"))


def _is_a_kind_of_person(word: Word) -> bool:
    """As the last word of "the veteran Serb" is."""
    is_listed = lexicon().get(word.text) == "JJ" or word.lower in _PEOPLES or word.lower in people.OFFICES
    return is_listed or word.lower.endswith(("chman", "shman", "woman", "queen", "american"))
