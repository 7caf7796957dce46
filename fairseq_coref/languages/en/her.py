"""Whether "her" is a possessive or an object."""

from fairseq_coref.languages.base import Word, word_set
from fairseq_coref.languages.en import people
from fairseq_coref.languages.en.following import NO_NOUNS, noun_phrase, sentence_after
from fairseq_coref.languages.en.lexicon import (
    AUXILIARIES,
    PREPOSITIONS,
    SUBJECTS,
    is_noun,
    may_be_noun,
    may_be_verb,
    tag,
    verb_forms,
)

_GIVING = verb_forms("give gave given offer hand lend lent owe award")
_TWO_OBJECTS = verb_forms(
    """show shown tell told send sent bring brought teach taught ask buy bought pay paid wish cost deny grant serve earn
    promise feed fed prescribe assign allocate allot allow issue charge bill fine refund reimburse loan email mail text
    fax wire forward ship sell sold spare refuse guarantee afford bake cook fetch pour"""
)
_OBJECT_AND_CLAUSE = verb_forms("tell told inform remind assure warn notify convince persuade promise")
_OBJECT_AND_ROLE = verb_forms(
    "call name make made elect appoint consider crown declare vote proclaim pronounce deem label brand dub nickname"
)
_TAKING_A_VERB = verb_forms("see saw seen hear heard watch feel felt let make made help have has had bid")
_TAKING_A_PLACE = verb_forms(
    "take took taken drive drove driven walk get got follow carry welcome escort fly flew flown rush discharge"
)
_NEVER_OWNED = word_set("a an the this that these those my your his her its our their")
_PERIODS = word_set("second minute hour day night week month year decade time")
_DAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
_MONTHS = word_set("jan feb mar apr may jun jul aug sep oct nov dec")
_TIMES_OF_DAY = word_set("morning afternoon evening night")
TIMES = _PERIODS | _DAYS | _TIMES_OF_DAY | word_set("weekend quarter summer winter")
_DONE_FOR_HER = verb_forms(
    """leave left win won gain cause save read write wrote written take took taken keep kept hold held kiss hug wave bid
    bade"""
)
_GIFTS = word_set(
    """acclaim fame praise respect recognition fans pain trouble distress money time stories poems letters message
    messages note notes voicemail voicemails instructions hours days weeks months years ages company hostage prisoner
    goodbye goodnight farewell"""
)
_MAY_BE_ADVERBS = word_set("last next one upstairs downstairs")
_COUNTS = word_set("several many multiple numerous countless")


def her_is_possessive(words: list[Word], place: int) -> bool | None:
    """None if it may be either, as in "I saw her duck"."""
    pronoun, after = words[place], sentence_after(words, place)
    if pronoun.tag in ("PRP", "PRP$"):
        return pronoun.tag == "PRP$"
    if after and (after[0].text in _NEVER_OWNED or after[0].lower in SUBJECTS - {"it"}):
        return False
    if after and not pronoun.is_sentence_start and _tells_when(after):
        return None
    verb = "" if pronoun.is_sentence_start or not place else words[place - 1].lower
    if _may_be_for_her(verb, after) and not pronoun.follows_own_subject:
        return None
    if pronoun.modifies_next is not None:
        return pronoun.modifies_next
    if len(after) > 1 and after[0].text in "\"“‘'" and pronoun.space and not after[0].space:
        after = after[1:]
    if not after or after[0].lower in NO_NOUNS:
        return False
    if pronoun.is_sentence_start or after[0].lower == "own":
        return True
    size, has_noun = noun_phrase(after)
    first, following = after[0], [word.lower for word in after[size : size + 2]]
    if not has_noun:
        return _without_noun(verb, after, size)
    if verb in _GIVING | _TWO_OBJECTS | _OBJECT_AND_ROLE:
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
    if (verb in _TAKING_A_PLACE and first.lower == "home") or first.lower in _MAY_BE_ADVERBS:
        return None
    return True if tag(first) != "VBG" or verb in PREPOSITIONS else None


def _may_be_for_her(verb: str, after: list[Word]) -> bool:
    """As in "told her payment was late" and "left her messages", which a resolver may take for one noun phrase."""
    size, has_noun = noun_phrase(after)
    if not has_noun:
        return False
    head, following = after[size - 1], after[size : size + 1]
    if verb in _DONE_FOR_HER:
        return head.lower in _GIFTS
    ends_with_verb = size > 1 and tag(after[size - 2]) == "NNS" and may_be_verb(head)
    return verb in _OBJECT_AND_CLAUSE and (ends_with_verb or any(tag(e).startswith(("VB", "MD")) for e in following))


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
    if kind == "RB" and first.lower.endswith("ly") and noun_phrase(after[1:])[1]:  # "her only friend"
        return True if first.lower == "only" and verb in ("is", "was") else None
    if size and not kind.startswith("RB"):
        is_outcome = verb.startswith(("make", "made", "making", "keep", "kept", "leav", "left", "find", "found"))
        return False if is_outcome and kind in ("JJ", "JJR", "VBN") and not may_be_noun(first) else None
    return None if kind in ("VBZ", "VBD", "FW") and first.lower not in AUXILIARIES else False


def _tells_when(words: list[Word]) -> bool:
    """As "Monday morning", "several times", "two weeks later" and "full time" do."""
    if "".join(word.lower for word in words[:3]).replace("-", "").startswith(("fulltime", "parttime")):
        return not any(map(is_noun, words[2 + (len(words) > 1 and words[1].text == "-") :][:1]))
    if [word.lower for word in words[:3]] == ["face", "to", "face"]:
        return True
    if words[0].is_capitalised and words[0].lower[:3] in _MONTHS and len(words) > 1 and tag(words[1]) == "CD":
        return not any(map(is_noun, words[2:3]))
    if words[0].lower in _DAYS:
        return not any(is_noun(word) and word.lower not in _TIMES_OF_DAY for word in words[1:2])
    size = noun_phrase(words)[0]
    if not size or words[size - 1].lower.removesuffix("s") not in _PERIODS:
        return False
    is_counted = size == 2 and (tag(words[0]) == "CD" or words[0].lower in _COUNTS)
    return is_counted or any(word.lower in ("ago", "later", "earlier") for word in words[size : size + 1])
