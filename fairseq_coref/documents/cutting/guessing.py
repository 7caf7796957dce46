"""Telling a text's language by its commonest words."""

import re

from fairseq_coref.documents.builder import compose
from fairseq_coref.languages import LANGUAGES

ANY_LANGUAGE = "xx"
_CODES_OF = {
    word: [code for code, each in LANGUAGES.items() if word in each.common_words]
    for language in LANGUAGES.values()
    for word in language.common_words
}
_ENGLISH_CLITIC = re.compile(r"[\w>*](?:n['’]t|['’](?:s|m|re|ve|ll|d))\b")


def guess_language(text: str) -> str:
    """Enough of a guess to choose the rules for abbreviations and clitics."""
    start = compose(text[:20_000]).lower()
    hits = dict.fromkeys(LANGUAGES, 0)
    for word in start.split():
        for code in _CODES_OF.get(word, ()):
            hits[code] += 1
    hits["en"] += len(_ENGLISH_CLITIC.findall(start))  # or "Bo's van" would be Dutch
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] or text.isascii() else ANY_LANGUAGE
