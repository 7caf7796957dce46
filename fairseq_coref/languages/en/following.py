"""What follows a pronoun in an English sentence."""

from fairseq_coref.languages.base import Word, word_set
from fairseq_coref.languages.en.lexicon import is_noun, tag

NO_NOUNS = word_set("today tonight tomorrow yesterday something anything nothing everything someone anyone everyone")


def noun_phrase(words: list[Word]) -> tuple[int, bool]:
    """How many words are modifiers and then nouns, and whether a noun is among them."""
    has_noun = False
    for place, word in enumerate(words):
        kind, before = tag(word), words[place - 1] if place else None
        is_compound = "-" in (word.text, before and before.text, *(each.text for each in words[place + 1 : place + 2]))
        if is_compound and (place or word.text != "-") and not has_noun:
            has_noun = before is not None and before.text == "-" and not kind.startswith(("JJ", "VBN", "VBD"))
        elif is_noun(word) and word.lower not in NO_NOUNS:
            has_noun = True
        elif has_noun or not (kind.startswith(("JJ", "VBN", "VBG", "CD")) or _grades(words[place : place + 2])):
            return place, has_noun
    return len(words), has_noun


def _grades(words: list[Word]) -> bool:
    """As the first of "very old" does."""
    is_degree = words[0].lower.endswith("ly") or words[0].lower in ("very", "most", "more", "once", "then", "now")
    return is_degree and len(words) > 1 and tag(words[1]) in ("JJ", "VBN")


def sentence_after(words: list[Word], place: int) -> list[Word]:
    """Without the stars and underscores of emphasis."""
    end = next((later for later in range(place + 1, len(words)) if _ends_sentence(words, later)), len(words))
    return [word for word in words[place + 1 : end] if word.text.strip("*_")]


def _ends_sentence(words: list[Word], place: int) -> bool:
    return words[place].is_sentence_start and words[place - 1].text not in "\"“‘'"
