"""A document's language, and its personal pronouns."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

from fairseq_coref import languages
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.cutting.guessing import guess_language
from fairseq_coref.languages import LANGUAGES, Language, Word, language_code


def language_of(document: Document) -> Language:
    """The language that the document states. Else that of its pronouns, or if they do not tell, of its common words."""
    if code := language_code(document.language or ""):
        return languages.language(code)
    short = [m for entity in document.entities for m in entity.mentions if m.last_word - m.first_word < 3]
    texts = Counter("".join(document.words[mention.first_word : mention.last_word + 1]).lower() for mention in short)
    hits: Counter[Language] = Counter()
    for text, count in texts.items():
        hits.update(dict.fromkeys(_told_by(text), count))
    if len(best := [each for each in hits if hits[each] == max(hits.values())]) == 1:
        return best[0]
    candidates = [languages.language(guess_language(" ".join(document.words[:5000]))), *LANGUAGES.values()]
    return max(candidates, key=hits.__getitem__)


@lru_cache(4096)
def _told_by(text: str) -> list[Language]:
    return [each for each in LANGUAGES.values() if each.is_pro_form(text) and text not in each.shared_pronouns]


def core_of(document: Document, mentions: Iterable[Mention], language: Language) -> Callable[[list[Word]], list[Word]]:
    """How to cut the mentions of one entity down to what they call it. A "he" or a "she" shows a person."""
    words = (document.words[each.first_word].lower() for each in mentions if each.first_word == each.last_word)
    return language.core if language.gendered.isdisjoint(words) else language.core_for_person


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
