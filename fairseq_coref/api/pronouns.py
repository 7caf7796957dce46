"""A document's language, and its personal pronouns."""

from fairseq_coref import languages
from fairseq_coref.documents import Document
from fairseq_coref.documents.cutting.guessing import guess_language
from fairseq_coref.languages import LANGUAGES, Language, language_code


def language_of(document: Document) -> Language:
    """The language that the document states. Else that of its pronouns, or if they do not tell, of its common words."""
    if code := language_code(document.language or ""):
        return languages.language(code)
    short = [m for entity in document.entities for m in entity.mentions if m.last_word - m.first_word < 3]
    texts = ["".join(document.words[mention.first_word : mention.last_word + 1]).lower() for mention in short]
    candidates = [languages.language(guess_language(" ".join(document.words[:5000]))), *LANGUAGES.values()]
    return max(candidates, key=lambda each: sum(each.is_pro_form(t) and t not in each.shared_pronouns for t in texts))


def pronoun_words(document: Document, language: Language | None = None) -> list[int]:
    """The personal pronouns. "US" and "IT" are none, unless the words beside them are in capitals too."""
    language, words = language or language_of(document), document.words
    forms = language.replaceable | language.other_personal

    def is_acronym(index: int) -> bool:
        return (
            len(words[index]) > 1
            and words[index].isupper()
            and not " ".join(words[max(0, index - 1) : index + 2]).isupper()
        )

    return [index for index, word in enumerate(words) if word.lower() in forms and not is_acronym(index)]
