"""All that is known about each language. To add one, describe it as a `Language` and list it here."""

from fairseq_coref.languages.base import Language, Word
from fairseq_coref.languages.codes import language_code
from fairseq_coref.languages.de import GERMAN
from fairseq_coref.languages.en import ENGLISH
from fairseq_coref.languages.fr import FRENCH
from fairseq_coref.languages.others import OTHERS

__all__ = ["LANGUAGES", "Language", "Word", "language", "language_code", "translator_source"]

LANGUAGES = {each.code: each for each in (ENGLISH, GERMAN, FRENCH, *OTHERS)}  # a guess prefers the earlier


def language(code: str) -> Language:
    """The language of a code or a tag, such as `en`, `en-GB` or `eng_Latn`. An unknown one has empty word lists."""
    code = language_code(code) or code
    return LANGUAGES.get(code) or Language(code=code)


def translator_source(name: str) -> Language:
    """Data whose source has the name of no language, such as `src`, is taken for English."""
    return ENGLISH if language_code(name) in (None, "src") else language(name)
