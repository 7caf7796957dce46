"""English. Rewriting knows possessives, the two uses of "her", and contractions."""

import re

from fairseq_coref.languages.base import Language, Spell, Word, word_set

_PLAIN, _POSSESSIVE = word_set("he him she her it they them"), word_set("his hers its their theirs")
_CONTRACTIONS = {"'re": "are", "'ve": "have", "'ll": "will"}
_DETERMINERS = word_set(
    """a an the this that these those my your his her its our their some any no every each another both all several
    many most such two three four five six seven eight nine ten"""
)
_PREPOSITIONS = word_set(
    """about above across after against along among around as at before behind below beside between by down during for
    from in inside into like near of off on onto out outside over since through to toward towards under until up upon
    with within without"""
)
# What cannot follow a possessive, so that a "her" before it is an object.
_NO_NOUN = _PREPOSITIONS | word_set(
    """a an the this that these those my your his her its our their some any no all another and or but nor so yet
    because if when while though although unless than whether what who whom which where why how i you he she it we they
    me him us them something anything nothing everything is was are were be been has had have do does did would could
    should not n't again away here there now then too either alone anymore always never often ever once twice soon today
    tonight tomorrow yesterday enough well just go come know see say feel think get take make leave speak sing
    everywhere anywhere somewhere"""
)
_ADJECTIVES_IN_LY = word_set(
    "family only early elderly lovely lonely daily weekly monthly yearly friendly curly silly ugly holy belly reply"
)
_CLAUSE_OPENERS = word_set("what whether how why if to")
_GIVING = word_set("give gives gave given giving offer offers offered hand hands handed")
_PLURAL = re.compile(r"[^sui]s$")
_BEFORE_VERBS = word_set("to i you we they he she n't not 'll 'd do did will would can could might must should")


class English(Language):
    def is_unlike_it(self, phrase: str, previous_word: str) -> bool:
        """A plural, or a verb."""
        is_verb = phrase.isalpha() and phrase.islower() and previous_word.lower().replace("’", "'") in _BEFORE_VERBS
        return is_verb or bool(_PLURAL.search(self.head(phrase)))

    def replace(self, words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
        pronoun = words[place]
        if phrase[0].lower in _CLAUSE_OPENERS:
            return
        if len(phrase) > 1 and phrase[0].text in ("a", "an"):  # it is known by now
            phrase[0].text = "the"
        name = spell(phrase)
        if pronoun.lower in _POSSESSIVE or (pronoun.lower == "her" and _her_is_possessive(words, place)):
            name += "'" if pronoun.lower.startswith("their") and name.endswith("s") else "'s"
        pronoun.text = name
        for verb in words[place + 1 : place + 2]:
            if full := _CONTRACTIONS.get(verb.lower.replace("’", "'")):
                pronoun.space, verb.text = " ", full


def _her_is_possessive(words: list[Word], place: int) -> bool:
    if (known := words[place].modifies_next) is not None:
        return known
    if place + 1 == len(words) or words[place + 1].is_sentence_start or (place and words[place - 1].lower in _GIVING):
        return False
    following = words[place + 1].lower
    if following in ('"', "“", "‘"):  # an opening quote leans on the next word
        return bool(words[place].space) and not words[place + 1].space
    if following.endswith("ly") and following not in _ADJECTIVES_IN_LY and not words[place + 1].is_capitalised:
        return False
    return following[:1].isalnum() and following not in _NO_NOUN


ENGLISH = English(
    code="en",
    common_words=word_set("the and of to was he she it that with his her is they you"),
    replaceable=_PLAIN | _POSSESSIVE,
    other_personal=word_set(
        """i me my mine myself we us our ours ourselves you your yours yourself yourselves himself herself itself
        themselves"""
    ),
    other_pronouns=word_set("this that these those who whom whose which 's"),
    pro_adverbs=word_set("there here"),
    first_person=word_set("i me my myself"),
    maybe_first_person=word_set("mine"),
    gendered=word_set("he him his she her"),
    anaphors=word_set("he him his she her it its itself they them their"),
    it="it",
    forms_of_it=word_set("it its itself"),
    determiners=_DETERMINERS,
    relatives=word_set("who whom whose which that where"),
    prepositions=_PREPOSITIONS,
    after_head=word_set(
        "-- of in on at for from with to by about like that which who where called I you he she we they"
    ),
    and_word="and",
    or_word="or",
)
