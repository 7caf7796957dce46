"""Telling a text's language by its commonest words."""

import re
from collections import Counter

from fairseq_coref.documents.builder import compose
from fairseq_coref.languages import LANGUAGES
from fairseq_coref.languages.base import word_set

ANY_LANGUAGE = "xx"
_CODES_OF = {
    word: [code for code, each in LANGUAGES.items() if word in each.common_words]
    for language in LANGUAGES.values()
    for word in language.common_words
}
_WEAK_WORDS = {  # each is in several languages, and in names; it takes three to outweigh one of the others
    "es": word_set("de la que en se es un del mi no lo al"),
    "fr": word_set("de la que en se un il ne"),
    "it": word_set("la se un del mi lo al il ha"),
    "pt": word_set("de que se no do da um"),
    "ca": word_set("de la que en es un del no al"),
}
_WEAK_HIT = 0.34
_ENGLISH_CLITIC = re.compile(r"[\w>*](?:n['’]t|['’](?:s|m|re|ve|ll|d))\b")


def guess_language(text: str) -> str:
    """Enough of a guess to choose the rules for abbreviations and clitics."""
    start = compose(text[:20_000]).lower()
    hits, counts = dict.fromkeys(LANGUAGES, 0.0), Counter(start.split())
    for word, count in counts.items():
        for code in _CODES_OF.get(word, ()):
            hits[code] += count
    for code, words in _WEAK_WORDS.items():
        if hits[code] or len(words & counts.keys()) * _WEAK_HIT > 1:
            hits[code] += _WEAK_HIT * sum(counts[word] for word in words)
    hits["en"] += len(_ENGLISH_CLITIC.findall(start))  # or "Bo's van" would be Dutch
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] or text.isascii() else ANY_LANGUAGE
