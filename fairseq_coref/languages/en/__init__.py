"""English. For rewriting, `names.py` finds what can stand for a pronoun, and `places.py` puts it there."""

import re
from collections.abc import Iterator

from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, PLURAL, by_word
from fairseq_coref.languages.base import POSSESSIVE_MARKS, Language, Name, Spell, Text, Word, word_set
from fairseq_coref.languages.en.capitals import in_usual_case
from fairseq_coref.languages.en.inner_names import name_within
from fairseq_coref.languages.en.lexicon import PREPOSITIONS
from fairseq_coref.languages.en.names import names
from fairseq_coref.languages.en.people import NAMING
from fairseq_coref.languages.en.places import put
from fairseq_coref.languages.en.trimming import ends_name

_GENDERS = by_word(
    {"he him his": (MASCULINE,), "she her hers": (FEMININE,), "it its": (NEUTER,), "they them their theirs": (PLURAL,)}
)
_DETERMINERS = word_set(
    """a an the this that these those my your his her its our their some any no every each another both all several
    many most such two three four five six seven eight nine ten"""
)
_PLURAL = re.compile(r"[^sui]s$")
_BEFORE_VERBS = word_set("to i you we they he she n't not 'll 'd do did will would can could might must should")


class English(Language):
    def is_unlike_it(self, phrase: str, previous_word: str) -> bool:
        """A plural, or a verb."""
        is_verb = phrase.isalpha() and phrase.islower() and previous_word.lower().replace("’", "'") in _BEFORE_VERBS
        return is_verb or bool(_PLURAL.search(self.head(phrase)))

    def in_usual_case(self, sentence: str) -> str:
        return in_usual_case(sentence)

    def core_for_person(self, phrase: list[Word]) -> list[Word]:
        has_capital = any(word.is_capitalised for word in phrase[1:]) and not self._is_list(phrase)
        inner = name_within(phrase[:-1] if phrase[-1].text in POSSESSIVE_MARKS else phrase) if has_capital else None
        return inner.words if inner else self.core(phrase)

    def names(self, mention: list[Word], text: Text) -> Iterator[Name]:
        return names(mention, text)

    def would_mean_others(self, name: Name, mention: list[Word], pronoun: Word) -> bool:
        """As in "Users can delete users' accounts" and "Another man said this man left"."""
        first = name.words[0]
        is_generic = first.text.islower() and first.lower not in _DETERMINERS - {"both"}
        return (is_generic and pronoun.lower == "their") or mention[0].lower == "another"

    def ends_name(self, mark: Word, text: Text) -> bool:
        return ends_name(mark, text)

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        put(words, place, phrase, spell)


ENGLISH = English(
    code="en",
    common_words=word_set("the and of to was he she it that with his her is they you"),
    replaceable=frozenset(_GENDERS),
    pronoun_genders=_GENDERS,
    of_speakers=word_set("i me my mine we us our ours you your yours"),
    openers=word_set("and but so well yeah yes no oh okay now um uh know mean"),
    acronyms=frozenset({"US", "IT", "WHO"}),
    other_personal=word_set(
        """i me my mine myself we us our ours ourselves you your yours yourself yourselves himself herself itself
        themselves"""
    ),
    other_pronouns=word_set("this that these those who whom whose which 's 'em ’em em ya y'all"),
    pro_adverbs=word_set("there here"),
    first_person=word_set("i me my myself"),
    maybe_first_person=word_set("mine"),
    second_person=word_set("you your yours yourself"),
    gendered=word_set("he him his she her"),
    anaphors=word_set("he him his she her it its itself they them their"),
    it="it",
    forms_of_it=word_set("it its itself"),
    naming=NAMING,
    determiners=_DETERMINERS,
    relatives=word_set("who whom whose which that where"),
    prepositions=PREPOSITIONS,
    after_head=word_set(
        "-- of in on at for from with to by about like that which who where called I you he she we they"
    ),
    and_word="and",
    or_word="or",
)
