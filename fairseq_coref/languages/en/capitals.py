"""English that is written in capitals, as captions and warnings are."""

import re

from fairseq_coref.languages.en.lexicon import lexicon

_WORD = re.compile(r"(?<!\w)[A-Z]+(?:['’][A-Z]+)?(?!\w)")
_CODE = re.compile(r"[=_*\\]|(?<!\w)/\w|;$")
_TITLE = re.compile(r"\b(?:MRS?|MS|DR|MISS)\.? $")


def in_usual_case(sentence: str) -> str:
    """Unchanged if it looks like code, or unless most of its words are common ones, as those of "HTTP GET" are not."""
    words = _WORD.findall(sentence)
    signs = sum(map(_is_common, words)) + sentence.endswith((".", "!", "?"))
    if signs < 2 or 2 * signs <= len(words) or _CODE.search(sentence):
        return sentence
    first_char = next(place for place, char in enumerate(sentence) if char.isalnum())

    def recased(found: re.Match[str]) -> str:
        word, (start, end) = found[0], found.span()
        before, after = sentence[max(0, start - 8) : start], sentence[end : end + 30]
        is_department = word == "IT" and start == first_char and _opens_with_a_noun(after)
        if is_department or (word in ("US", "IT") and before.endswith("THE ")):
            return word
        if not _is_common(word):
            return word if word in lexicon() and word.capitalize() not in lexicon() else word.capitalize()
        is_called = before.endswith(", ") and after in (".", "!", "?") and lexicon().get(word.capitalize()) == "NNP"
        has_capital = start == first_char or _stem(word) == "i" or is_called or _TITLE.search(before)
        return word.capitalize() if has_capital else word.lower()

    return _WORD.sub(recased, sentence)


def _opens_with_a_noun(text: str) -> bool:
    return text.startswith(" ") and lexicon().get(text.lower().strip(" .").partition(" ")[0]) == "NN"


def _stem(word: str) -> str:
    return re.sub(r"n['’]t$|['’].*", "", word.lower())


def _is_common(word: str) -> bool:
    return not lexicon().get(_stem(word), "NNP").startswith("NNP")
