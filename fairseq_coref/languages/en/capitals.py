"""English that is written in capitals, as captions and warnings are."""

import re

from fairseq_coref.languages.en.lexicon import lexicon

_WORD = re.compile(r"(?<!\w)[A-Z]+(?:['’][A-Z]+)?(?!\w)")


def in_usual_case(sentence: str) -> str:
    """Unchanged unless most of its words are common ones, as those of "HTTP GET" are not."""
    words = _WORD.findall(sentence)
    common = [word for word in words if _is_common(word)]
    if len(common) < 2 or 2 * len(common) <= len(words):
        return sentence
    first_char = next(place for place, char in enumerate(sentence) if char.isalnum())

    def recased(found: re.Match[str]) -> str:
        word = found[0]
        if not _is_common(word):
            return word if word in lexicon() and word.capitalize() not in lexicon() else word.capitalize()
        return word.capitalize() if found.start() == first_char or _stem(word) == "i" else word.lower()

    return _WORD.sub(recased, sentence)


def _stem(word: str) -> str:
    return re.sub(r"n['’]t$|['’].*", "", word.lower())


def _is_common(word: str) -> bool:
    return not lexicon().get(_stem(word), "NNP").startswith("NNP")
