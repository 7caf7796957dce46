"""Telling a text's language by its commonest words."""

import re
from collections import Counter

from fairseq_coref.documents.builder import compose
from fairseq_coref.languages import LANGUAGES

ANY_LANGUAGE = "xx"
_ENGLISH_CLITIC = re.compile(r"[\w>*](?:n['’]t|['’](?:s|m|re|ve|ll|d))\b")


def guess_language(text: str) -> str:
    """Enough of a guess to choose the rules for abbreviations and clitics."""
    start = compose(text[:20_000]).lower()
    counts = Counter(start.split())
    hits = {code: sum(counts[word] for word in each.common_words) for code, each in LANGUAGES.items()}
    hits["en"] += len(_ENGLISH_CLITIC.findall(start))  # or "Bo's van" would be Dutch
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] or text.isascii() else ANY_LANGUAGE
