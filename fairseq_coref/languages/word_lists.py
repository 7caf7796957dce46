"""Which words a language has, by the lists of simplemma."""

from fairseq_coref.languages.codes import language_code


def is_word(word: str, language: str) -> bool:
    """Whether the language's word list has it, in any case. A language without a list has no words."""
    import simplemma

    try:
        return any(simplemma.is_known(form, language_code(language) or language) for form in {word, word.capitalize()})
    except ValueError:
        return False
