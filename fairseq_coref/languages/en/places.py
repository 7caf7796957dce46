"""Putting a name in the place of an English pronoun: possessives, contractions, and where no name can stand."""

from fairseq_coref.languages.base import POSSESSIVE_MARKS, Spell, Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.lexicon import (
    AUXILIARIES,
    PREPOSITIONS,
    SUBJECTS,
    is_noun,
    lexicon,
    may_be_noun,
    may_be_verb,
    tag,
)

POSSESSIVE = word_set("his hers its their theirs")
_CONTRACTIONS = {"'re": "are", "'ve": "have", "'ll": "will"}
_GIVING = word_set("give gives gave given giving offer offers offered offering hand hands handed lend lent owe owed")
_TWO_OBJECTS = word_set(  # or an object and what it becomes
    """show shows showed shown showing tell tells told telling send sends sent sending bring brings brought bringing
    teach teaches taught teaching ask asks asked asking buy buys bought pay pays paid wish wished call calls called
    calling name named cost costs deny denied grant granted serve served earn earned promise promised feed fed
    make makes made making elect elected appoint appointed consider considered crown crowned"""
)
_TAKING_A_VERB = word_set(
    """see sees saw seen seeing hear hears heard hearing watch watches watched watching feel feels felt let lets letting
    make makes made making help helps helped helping have has had bid"""
)
_TAKING_A_PLACE = word_set(
    "take takes took taken taking drive drove driven walk walked get got follow followed carried"
)
_NAMING = word_set("is was 's are were 're be been name names named call calls called calling known")
_PARTS = word_set("all both each some many most none any either neither few several one half rest")
_HONOURS = word_set("majesty highness holiness excellency honor honour grace lordship ladyship eminence")
_TIMES = word_set("today tonight tomorrow yesterday")
_NO_NOUNS = _TIMES | word_set("something anything nothing everything someone anyone everyone")
_SAME_IN_THE_PAST = word_set("come become run put set let cut hit hurt shut quit read cost spread split bet beat")


def put(words: list[Word], place: int, phrase: list[Word], spell: Spell) -> None:
    """Nothing changes if the outcome is in doubt."""
    pronoun, after = words[place], _sentence_after(words, place)
    is_possessive = her_is_possessive(words, place) if pronoun.lower == "her" else pronoun.lower in POSSESSIVE
    if is_possessive is None or _is_fixed(words, place, after) or _is_being_named(words, place, phrase):
        return
    if is_possessive and not _takes_a_mark(phrase):
        return
    if pronoun.lower == "them" and place > 1 and words[place - 1].lower == "of" and _is_part(words[place - 2]):
        if words[place - 3].lower == "the" or any(word.lower == "and" for word in phrase):
            return
        if tag(phrase[0]) not in ("DT", "PRP$") and not any(word.lower in POSSESSIVE_MARKS for word in phrase):
            phrase.insert(0, Word("the"))
    if after and after[0].lower in ("'s", "'d", *_CONTRACTIONS):
        verb = _in_full(after)
        if verb is None:
            return
        pronoun.space, after[0].text = " ", verb
    name = spell(phrase)
    if is_possessive and phrase[-1].lower not in POSSESSIVE_MARKS:
        is_plural = pronoun.lower.startswith("their") or lexicon().get(phrase[-1].text) == "NNPS"
        name += "'" if is_plural and name.endswith("s") else "'s"
    pronoun.text = name


def her_is_possessive(words: list[Word], place: int) -> bool | None:
    """None if it may be either, as in "I saw her duck"."""
    pronoun, after = words[place], _sentence_after(words, place)
    if pronoun.tag in ("PRP", "PRP$"):
        return pronoun.tag == "PRP$"
    if pronoun.modifies_next is not None:
        return pronoun.modifies_next
    if len(after) > 1 and after[0].text in "\"“‘'" and pronoun.space and not after[0].space:
        after = after[1:]
    verb = "" if pronoun.is_sentence_start or not place else words[place - 1].lower
    if not after or after[0].lower in _NO_NOUNS:
        return False
    if pronoun.is_sentence_start or after[0].lower == "own":
        return True
    size, has_noun = _noun_phrase(after)
    first, following = after[0], [word.lower for word in after[size : size + 2]]
    if not has_noun:
        return _without_noun(verb, after, size)
    if verb in _GIVING | _TWO_OBJECTS:
        has_recipient = following[:1] == ["to"] and len(following) > 1 and not may_be_verb(after[size + 1])
        if (
            pronoun.follows_own_subject
            or has_recipient
            or following[:1] in (["away"], ["up"])
            or after[size - 1].lower in people.NOUNS
        ):
            return True
        is_by_another = place > 1 and words[place - 2].lower in SUBJECTS - {"she"}
        return False if verb in _GIVING and is_by_another and following[:1] != ["to"] else None
    if pronoun.follows_own_subject and is_noun(first):  # as an object it would be "herself"
        return True
    if verb in _TAKING_A_VERB and (tag(first) == "VBG" or (may_be_verb(first) and tag(first) not in ("NNS", "JJ"))):
        return True if first.lower in people.NOUNS else None
    if (verb in _TAKING_A_PLACE and first.lower == "home") or first.lower in ("last", "next", "one"):
        return None
    return True if tag(first) != "VBG" or verb in PREPOSITIONS else None


def _without_noun(verb: str, after: list[Word], size: int) -> bool | None:
    """What "her" is before words that are mostly no nouns. The first `size` of them are modifiers."""
    first, kind = after[0], tag(after[0])
    if "-" in (word.text for word in after[1:2]):
        return None
    if first.lower in ("back", "will", "might", "every", "many", "past", "right", "left", "being", "all"):
        return None
    if kind in ("VB", "VBP") and first.lower not in AUXILIARIES:
        if verb in _TAKING_A_VERB:
            return None if may_be_noun(first) and not verb.startswith(("let", "ma", "help")) else False
        return True if may_be_noun(first) else None
    if size and not kind.startswith("RB"):
        is_outcome = verb.startswith(("make", "made", "making", "keep", "kept", "leav", "left", "find", "found"))
        return False if is_outcome and kind in ("JJ", "JJR", "VBN") and not may_be_noun(first) else None
    return None if kind in ("VBZ", "VBD", "FW") and first.lower not in AUXILIARIES else False


def _noun_phrase(words: list[Word]) -> tuple[int, bool]:
    """How many words are modifiers and then nouns, and whether a noun is among them."""
    has_noun = False
    for place, word in enumerate(words):
        kind, before = tag(word), words[place - 1] if place else None
        is_compound = "-" in (word.text, before and before.text, *(each.text for each in words[place + 1 : place + 2]))
        if is_compound and (place or word.text != "-") and not has_noun:
            has_noun = before is not None and before.text == "-" and not kind.startswith(("JJ", "VBN", "VBD"))
        elif is_noun(word) and word.lower not in _NO_NOUNS:
            has_noun = True
        elif has_noun or not (kind.startswith(("JJ", "VBN", "VBG", "CD")) or _grades(words[place : place + 2])):
            return place, has_noun
    return len(words), has_noun


def _grades(words: list[Word]) -> bool:
    """As the first of "very old" does."""
    is_degree = words[0].lower.endswith("ly") or words[0].lower in ("very", "most", "more", "once", "then", "now")
    return is_degree and len(words) > 1 and tag(words[1]) in ("JJ", "VBN")


def _sentence_after(words: list[Word], place: int) -> list[Word]:
    """Without the stars and underscores of emphasis."""
    end = next((later for later in range(place + 1, len(words)) if _ends_sentence(words, later)), len(words))
    return [word for word in words[place + 1 : end] if word.text.strip("*_")]


def _ends_sentence(words: list[Word], place: int) -> bool:
    return words[place].is_sentence_start and words[place - 1].text not in "\"“‘'"


def _is_fixed(words: list[Word], place: int, after: list[Word]) -> bool:
    """The turns of phrase that take only a pronoun."""
    pronoun = words[place].lower
    before = ["", "", "", *(word.lower for word in words[:place])]
    first, second, *_ = [*(word.lower for word in after[:2]), "", ""]
    if first == "own":  # "on its own", "a room of her own"
        return not _noun_phrase(after[1:])[1]
    if first in ("or", "/") and second in ("she", "her", "he", "him", "his", "hers"):
        return True
    if before[-1] in ("or", "/") and before[-2] in ("she", "her", "he", "him", "his", "hers"):
        return True
    if first in ("all", "both") and (pronoun in ("them", "it") or before[-1] in AUXILIARIES):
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
    return pronoun == "its" and bool(after) and tag(after[0]) == "DT"  # a misspelt "it's"


def _is_being_named(words: list[Word], place: int, phrase: list[Word]) -> bool:
    """Whether the sentence says that the pronoun is what the phrase says, as "His name is Tom" does."""
    is_naming = bool(place) and words[place - 1].lower.startswith(("call", "name"))
    for word in _sentence_after(words, place)[:7]:
        if is_naming and word.lower == phrase[-1].lower:
            return True
        if is_naming and (word.lower in PREPOSITIONS - {"as"} or word.text == ","):
            return False
        is_naming |= word.lower in _NAMING
    return False


def _takes_a_mark(phrase: list[Word]) -> bool:
    """Not "the effects of the drug's size", but "the Bank of England's rate"."""
    joints = [place for place, word in enumerate(phrase) if word.text in PREPOSITIONS and word.space]
    if not joints or phrase[-1].text.endswith("."):
        return not joints
    is_proper = phrase[joints[0] - 1].is_capitalised or [phrase[place].text for place in joints] == ["of"]
    return is_proper and phrase[-1].is_capitalised and tag(phrase[joints[0] - 1]) != "NNS"


def _is_part(word: Word) -> bool:
    return word.lower in _PARTS or tag(word) == "CD"


def _in_full(after: list[Word]) -> str | None:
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
            following = after[after.index(verb) + 1 :][:1]
            if following and tag(following[0]) in ("DT", "PRP", "PRP$") and lower not in ("called", "considered"):
                return "has"
            return "is" if lower in ("called", "supposed", "based", "located") else None
        return None if lower in _SAME_IN_THE_PAST else "is"
    if lower == "better" or kind in ("VBN", "VBD"):
        return None if lower in _SAME_IN_THE_PAST else "had"
    is_plain = lower in ("rather", "like") or (verb is not None and may_be_verb(verb) and not lower.endswith("ed"))
    return "would" if is_plain and lower not in _SAME_IN_THE_PAST else None
