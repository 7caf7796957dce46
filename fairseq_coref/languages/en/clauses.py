"""What an English clause says of its "it", by the words around it."""

import re

from fairseq_coref.languages.en.lexicon import common_tag

_IS = (
    r"(?: ?['’]s| is| was|['’]ll be| will be| would be)(?:n['’]t)?"
    r"(?: (?:not|just|also|really|actually|still|only|all|like|kind of|sort of|very|too|so|quite))*"
)
_IDENTIFYING = re.compile(
    rf"it{_IS} (?:an?|the|my|your|our|his|her|their|this|that|one|about|what|when|where|because|something|\d+)\b"
    r"|(?:(?<=\bis )|(?<=\bwas ))it (?:an?|the|something)\b"
    r"|(?:(?<=\bwhat )|(?<=\bwho )|(?<=\bhere )|(?<=\bthere ))it (?:is|was)\b"
    r"|(?:(?<=\bdo )|(?<=\bdid )|(?<=\bdoes )|(?<=\bdoing )|(?<=\bdone ))it\b",
    re.IGNORECASE,
)
_DESCRIBING = re.compile(
    rf"it{_IS} (\w+)(?: ?[.!]|,? (?:and|but)\b|, so\b|$| (?:for|today|now|enough|than)\b(?!.*\b(?:to|that)\b))",
    re.IGNORECASE,
)
_PRESENTING = re.compile(
    rf"(?:(?:it|this|that){_IS}|(?:they|these|those)(?: ?['’]re| are| were)) "
    r"((?:an?|the|my|your|our|his|her|their) [\w'’ -]+)",
    re.IGNORECASE,
)


def identifies(sentence: str, start_char: int) -> bool:
    """Whether a pronoun stands as in "It is a lamp" or "Do it", where it seldom agrees with a noun."""
    return bool(_IDENTIFYING.match(sentence, start_char))


def describes(sentence: str, start_char: int) -> bool:
    """Whether it is the subject of a clause like "It is red"."""
    found = _DESCRIBING.match(sentence, start_char)
    return found is not None and common_tag(found[1].lower()) in ("JJ", "VBN")


def presented(sentence: str, start_char: int) -> str | None:
    """The words from "a lamp" on, for the first word of "This is a lamp" or "It is a lamp"."""
    found = _PRESENTING.match(sentence, start_char)
    return found[1] if found and not re.search(r"n['’]t |\bnot ", sentence[start_char : found.start(1)]) else None
