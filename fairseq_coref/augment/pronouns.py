"""What we know of English and German pronouns and noun phrases."""

import re

_ENGLISH = """
    i me my mine myself we us our ours ourselves 's you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves this that these those who whom whose which
"""
_GERMAN = "ich mich mir du dich dir er ihn ihm sie es wir uns euch ihnen sich der die das dem den dessen deren denen"
_GERMAN_POSSESSIVES = [
    stem + ending
    for stem in ("mein", "dein", "sein", "ihr", "unser", "euer", "eur")
    for ending in ("", "e", "em", "en", "er", "es")
]
_PRONOUNS = frozenset([*_ENGLISH.split(), *_GERMAN.split(), *_GERMAN_POSSESSIVES])
_THIRD_PERSON = frozenset("he him his she her it its itself they them their er ihn ihm sie es ihr ihnen".split())
_WORD = re.compile(r"[^\W\d_]{2,}")
_AFTER_HEAD = re.compile(
    r"[,:;(]| (?:--|of|in|on|at|for|from|with|to|by|about|like|that|which|who|where|called|I|you|he|she|we|they)\b"
)


def is_pronoun(text: str) -> bool:
    """Whether a mention is a lone English or German pronoun."""
    return text.lower() in _PRONOUNS


def is_third_person(text: str) -> bool:
    """Whether a mention is a lone pronoun whose translation may depend on its antecedent."""
    return text.lower() in _THIRD_PERSON


def english_head(phrase: str) -> str:
    """A noun phrase's last word before any preposition, relative clause or comma."""
    core = _AFTER_HEAD.split(phrase, maxsplit=1)[0]
    return (_WORD.findall(core) or [phrase])[-1]
