"""Putting a name in the place of an English pronoun: possessives, contractions, and where no name can stand."""

from itertools import pairwise

from fairseq_coref.languages.base import POSSESSIVE_MARKS, Spell, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.following import noun_phrase, sentence_after
from fairseq_coref.languages.en.her import TIMES, her_is_possessive
from fairseq_coref.languages.en.lexicon import (
    AUXILIARIES,
    PREPOSITIONS,
    SUBJECTS,
    common_tag,
    is_noun,
    lexicon,
    may_be_noun,
    may_be_verb,
    tag,
    verb_forms,
)

POSSESSIVE = word_set("his hers its their theirs")
_CONTRACTIONS = {"'re": "are", "'ve": "have", "'ll": "will"}
_NAMING = word_set("is was 's are were 're be been name names named call calls called calling known")
_PARTS = word_set("all both each some many most none any either neither few several one half rest")
_WITH_EMPTY_IT = word_set("make makes made making face damn blew blown")
_MAKING_WAY = verb_forms("make made find found work push pick feel felt lose lost get got fight fought")
_HONOURS = word_set("majesty highness holiness excellency honor honour grace lordship ladyship eminence")
_STATES = word_set("called supposed based located")
_MOSTLY_PERFECT = word_set("broken built changed chosen done finished found lost met reached seen taken won written")
_MEASURES = TIMES | word_set("bit lot little few way mile")
_AFTER_PASSIVES = word_set("as at by for from in on to under with")
_DONE_TO_THINGS = word_set(
    """built cached created deleted designed disabled enabled encrypted installed intended licensed made maintained
    owned published recommended required sent sold stored supported used written"""
)
_SAME_IN_THE_PAST = word_set("come become run put set let cut hit hurt shut quit read cost spread split bet beat")


def put(words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
    """Nothing changes if the outcome is in doubt."""
    pronoun, after = words[place], sentence_after(words, place)
    is_possessive = her_is_possessive(words, place) if pronoun.lower == "her" else pronoun.lower in POSSESSIVE
    if is_possessive is None or _is_fixed(words, place, after) or _is_being_named(words, place, phrase):
        return
    if is_possessive and not _takes_a_mark(phrase):
        return
    if pronoun.lower == "them" and place and words[place - 1].lower in ("of", "among") and _opens_a_noun_phrase(after):
        return  # "many of them children"
    if pronoun.lower == "them" and place > 1 and words[place - 1].lower == "of" and _is_part(words[place - 2]):
        if words[place - 3].lower == "the" or any(word.lower == "and" for word in phrase):
            return
        if tag(phrase[0]) not in ("DT", "PRP$") and not any(word.lower in POSSESSIVE_MARKS for word in phrase):
            phrase.insert(0, Word("the"))
    if after and after[0].lower in ("'s", "'d", *_CONTRACTIONS):
        verb = _in_full(pronoun, after)
        if verb is None:
            return
        pronoun.space, after[0].text = " ", verb
    name = spell(phrase)
    if is_possessive and phrase[-1].lower not in POSSESSIVE_MARKS:
        is_plural = pronoun.lower.startswith("their") or lexicon().get(phrase[-1].text) == "NNPS"
        name += "'" if is_plural and name.endswith("s") else "'s"
    pronoun.text = name


def _is_fixed(words: list[Word], place: int, after: list[Word]) -> bool:
    """The turns of phrase that take only a pronoun."""
    pronoun = words[place].lower
    before = ["", "", "", *(word.lower for word in words[:place])]
    first, second, *_ = [*(word.lower for word in after[:2]), "", ""]
    if first == "own":  # "on its own", "a room of her own"
        return not noun_phrase(after[1:])[1]
    if first in ("or", "/") and second in ("she", "her", "he", "him", "his", "hers"):
        return True
    if before[-1] in ("or", "/") and before[-2] in ("she", "her", "he", "him", "his", "hers"):
        return True
    if first in ("all", "both") and (pronoun in ("them", "it") or before[-1] in AUXILIARIES):
        return True
    if pronoun == "it" and before[-1] in _WITH_EMPTY_IT and first in (".", "!", "?", ",", "", "to", "through", "home"):
        return True
    if (before[-1], first) == ("for", "part") and second != "in":
        return True
    if before[-1] == "bless" or (before[-1] in _MAKING_WAY and first == "way"):
        return True
    if before[-1] == "," and pronoun in SUBJECTS and first in AUXILIARIES and second in (".", "!"):  # "..., he will."
        return True
    if first in _HONOURS and after[0].is_capitalised:
        return True
    if before[-1] in ("here", "there") and first in ("is", "was", "are", "were", "goes", "go", "comes", "come"):
        return second in (".", "!", ",", "")
    if first in ("who", "whom") and pronoun in ("he", "she", "they"):
        return True
    if pronoun in SUBJECTS and first in ("?", ".", "!", ",", ""):  # "..., isn't it?"
        verb_at = -2 if before[-1] in ("n't", "not") else -1
        return before[verb_at] in AUXILIARIES and before[verb_at - 1] in (",", "")
    return pronoun in ("its", "their") and _is_misspelt(words, place, after)


def _is_misspelt(words: list[Word], place: int, after: list[Word]) -> bool:
    """As "its" is for "it's", and "their" for "they're" or "there", where nothing follows that could be owned."""
    if not after or after[0].lower in AUXILIARIES - {"will", "might", "being"} or after[0].text in ".,!?":
        return True
    if tag(after[0]) == "DT" or after[0].lower in ("not", "never", "just", "still", "always", "also", "too", "going"):
        return after[0].lower != "every"
    may_open_clause = words[place].is_sentence_start or tag(words[place - 1]).startswith(("CC", ".", "WR"))
    is_predicate = tag(after[0]).startswith(("JJ", "VBN", "VBG", "RB", "IN")) and not may_be_noun(after[0])
    return may_open_clause and is_predicate and not noun_phrase(after)[1]


def _is_being_named(words: list[Word], place: int, phrase: list[Word]) -> bool:
    """Whether the sentence says that the pronoun is what the phrase says, as "His name is Tom" does."""
    is_naming = bool(place) and words[place - 1].lower.startswith(("call", "name"))
    for word in sentence_after(words, place)[:7]:
        if is_naming and word.lower == phrase[-1].lower:
            return True
        if is_naming and (word.lower in PREPOSITIONS - {"as"} or word.text == ","):
            return False
        is_naming |= word.lower in _NAMING
    return False


def _takes_a_mark(phrase: list[Word]) -> bool:
    """Not "the effects of the drug's size", but "the Bank of England's rate"."""
    if any(is_noun(noun) and tag(verb) == "VBG" and verb.space for noun, verb in pairwise(phrase[:-1])):
        return False  # "the truck carrying fuel"
    joints = [place for place, word in enumerate(phrase) if word.text in PREPOSITIONS and word.space]
    if not joints or phrase[-1].text.endswith("."):
        return not joints
    noun = phrase[joints[0] - 1]
    is_office = noun.lower in people.OFFICES or noun.lower in people.NOUNS or noun.lower == "head"
    is_proper = noun.is_capitalised or (is_office and [phrase[place].text for place in joints] == ["of"])
    head = common_tag(phrase[0].lower) if joints[0] == 1 else tag(phrase[joints[0] - 1])  # "Employees in Ohio"
    return is_proper and phrase[-1].is_capitalised and head != "NNS"


def _opens_a_noun_phrase(words: list[Word]) -> bool:
    return bool(words) and (
        tag(words[0]) in ("DT", "NNS", "NNP", "JJ") or (is_noun(words[0]) and not may_be_verb(words[0]))
    )


def _is_part(word: Word) -> bool:
    return word.lower in _PARTS or tag(word) == "CD"


def _in_full(pronoun: Word, after: list[Word]) -> str | None:
    """The verb that `after[0]` is short for, if the words after it tell."""
    short = after[0].lower
    if short in _CONTRACTIONS:
        return _CONTRACTIONS[short]
    verb = next((word for word in after[1:] if tag(word) != "RB" or word.lower == "rather"), None)
    lower, kind = (verb.lower, tag(verb)) if verb else ("", "")
    if short == "'s":
        if lower in ("been", "got", "had", "become"):
            return "has"
        if verb and kind in ("VBN", "VBD"):
            return _is_or_has(pronoun, lower, after[after.index(verb) + 1 :])
        return None if lower in _SAME_IN_THE_PAST or lower == "no" else "is"  # "he's no idea"
    if lower == "better" or kind in ("VBN", "VBD"):
        return None if lower in _SAME_IN_THE_PAST else "had"
    is_plain = lower in ("rather", "like") or (verb is not None and may_be_verb(verb) and not lower.endswith("ed"))
    return "would" if is_plain and lower not in _SAME_IN_THE_PAST else None


def _is_or_has(pronoun: Word, participle: str, following: list[Word]) -> str | None:
    """What follows seldom tells: "it's passed the error" and "it's sold over a million" may be either."""
    first, second, *_ = [*(word.lower for word in following[:2]), "", ""]
    is_measure = first in ("every", "each", "all") or second.removesuffix("s") in _MEASURES
    if participle in _STATES or (participle == "known" and first in ("for", "as")):
        return "is" if participle != "called" or pronoun.lower == "it" or not _opens_an_object(following) else None
    if _opens_an_object(following) and not is_measure:
        return "has" if participle in _MOSTLY_PERFECT else None
    ends_there = first in ("", "every", "each", ".", ",") or first in _AFTER_PASSIVES
    return "is" if pronoun.lower == "it" and participle in _DONE_TO_THINGS and ends_there else None


def _opens_an_object(words: list[Word]) -> bool:
    return bool(words) and tag(words[0]) in ("DT", "PRP", "PRP$") and words[0].lower not in SUBJECTS - {"it", "you"}
