"""The choice of each entity's main mention."""

from collections.abc import Iterable

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.documents import Document, Mention
from fairseq_coref.languages.base import NAME_PARTICLES, POSSESSIVE_MARKS, Language, Word

_NAME, _DESCRIPTION, _PRONOUN, _UNSPOKEN = range(4)  # the kinds of mention, best first
_READ_WORDS = 40  # of a mention; its kind shows long before


def main_mentions(document: Document, language: Language | None = None) -> list[Mention]:
    """For each entity: its first name, else its first description, else its first pronoun."""
    language = language or language_of(document)
    starts = set(document.sentence_starts)
    return [_main_mention(document, entity.mentions, language, starts) for entity in document.entities]


def _main_mention(document: Document, mentions: Iterable[Mention], language: Language, starts: set[int]) -> Mention:
    phrases = {}
    for mention in mentions:
        indices = [index for index in mention.word_indices[:_READ_WORDS] if index not in document.empty_words]
        phrases[mention] = [Word(document.words[index], is_sentence_start=index in starts) for index in indices]
    texts = {mention: "".join(word.lower for word in phrase) for mention, phrase in phrases.items()}
    possessives = {text + mark for text in texts.values() for mark in ("s", "ns", *POSSESSIVE_MARKS)}

    def rank(mention: Mention) -> tuple[int, bool, Mention]:
        """A form with a case ending serves only if there is no other of its kind."""
        phrase = language.core(phrases[mention])
        is_oblique = bool(phrase) and phrase[0].lower in language.oblique_determiners
        return _kind(phrase, language), is_oblique or texts[mention] in possessives, mention

    return min(phrases, key=rank)


def _kind(phrase: list[Word], language: Language) -> int:
    if not phrase:
        return _UNSPOKEN
    if language.is_pronominal(phrase):
        return _PRONOUN
    if phrase[0].lower in language.determiners or not (phrase[0].is_capitalised and phrase[-1].is_capitalised):
        return _DESCRIPTION
    if len(phrase) == 1 and phrase[0].is_sentence_start and not language.other_pronouns:
        return _DESCRIPTION  # it may be a pronoun that we do not know
    return _NAME if all(word.is_capitalised or word.text in NAME_PARTICLES for word in phrase) else _DESCRIPTION
