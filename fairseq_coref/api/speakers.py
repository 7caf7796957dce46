"""Which speaker a pronoun means, and which it cannot mean. Needs no torch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.document import NO_SPEAKER
from fairseq_coref.documents.zeros import spoken_starts
from fairseq_coref.languages.base import Language, word_set

_CLOSERS = {'"': '"”', "“": '”"', "„": "“”", "«": "»", "»": "«", "‘": "’'", "'": "'’", "``": ("''",), "「": "」"}
_NUMBERED = word_set("( act book chapter class grade level part phase section stage tier title type volume war")


class Role(NamedTuple):
    """Of a mention, or of a group of them."""

    speaker: str | None = None  # whom it means
    excluded: frozenset[str] = frozenset()  # whom it cannot mean

    def joined(self, other: Role) -> Role | None:
        """None if the two cannot be one entity."""
        speakers, excluded = {self.speaker, other.speaker} - {None}, self.excluded | other.excluded
        return None if len(speakers) > 1 or speakers & excluded else Role(next(iter(speakers), None), excluded)


def roles_of(document: Document, only_known: bool) -> dict[Mention, Role]:
    """A speaker is their own "I", and never their own "you" or "he". Of two speakers, "you" is the other one.

    That "you" must be linked to an "I" or to the other's "you", or it may mean anyone.
    """
    if not document.speakers:
        return {}
    language, said = language_of(document), dict(_said(document))
    roles = {each: Role(said[each.first_word]) for each in _first_persons(document, language, said, only_known)}
    speakers = set(said.values())
    for entity in document.entities:
        lone_words = (each for each in entity.mentions if each.first_word == each.last_word)
        spoken = {each: document.words[each.first_word].lower() for each in lone_words if each.first_word in said}
        yous = [each for each, form in spoken.items() if form in language.second_person]
        is_personal = any(each in roles for each in spoken) or len({said[each.first_word] for each in yous}) > 1
        for mention, form in spoken.items():
            own = frozenset({said[mention.first_word]})
            if form in language.second_person and is_personal and len(speakers) == 2:
                roles[mention] = Role((speakers - own).pop())
            elif form in language.second_person or form in language.replaceable:
                roles[mention] = Role(None, own)
    return roles


def by_speaker(roles: Mapping[Mention, Role]) -> dict[str, list[Mention]]:
    """The mentions that mean each speaker, in text order."""
    meant: dict[str, list[Mention]] = {}
    for mention in sorted(roles):
        if (speaker := roles[mention].speaker) is not None:
            meant.setdefault(speaker, []).append(mention)
    return meant


def _first_persons(document: Document, language: Language, said: Iterable[int], only_known: bool) -> Iterator[Mention]:
    """The first-person pronouns among the words `said`; with `only_known`, those in entities."""
    words, starts = document.words, spoken_starts(document)
    forms = language.first_person | language.maybe_first_person
    known = {mention for entity in document.entities for mention in entity.mentions}
    for word in said:
        if (form := words[word].lower()) not in forms:
            continue
        # "World War I", "type I" and "a gold mine" count only if the network takes them for mentions.
        mention, before = Mention.span(word, word), _word_before(document, word)
        may_be_name = starts.isdisjoint((before, word)) and words[before].istitle() and words[word].istitle()
        may_be_numeral = form == "i" and word not in starts and words[before].lower() in _NUMBERED
        if mention in known or (form in language.first_person and not (may_be_name or may_be_numeral or only_known)):
            yield mention


def _said(document: Document) -> Iterator[tuple[int, str]]:
    """Each word outside quotations, with its speaker."""
    speakers = document.speakers or []
    spoken = (word for word in range(len(speakers)) if word not in document.empty_words)
    for speaker, turn in groupby(spoken, speakers.__getitem__):
        if speaker != NO_SPEAKER:
            yield from ((word, speaker) for word in _unquoted(document, list(turn)))


def _unquoted(document: Document, turn: list[int]) -> list[int]:
    """A mark that nothing closes within the turn, such as an apostrophe, opens no quotation."""
    inside: list[int] = []
    outside, opener = [], None
    for word in turn:
        text = document.words[word]
        if opener is None and text in _CLOSERS and not _is_apostrophe(document, word):
            opener = text
        elif opener is None:
            outside.append(word)
        elif text in tuple(_CLOSERS[opener]) and not _ends_a_plural(document, word):
            opener, inside = None, []
        else:
            inside.append(word)
    return outside + inside


def _is_apostrophe(document: Document, word: int) -> bool:
    """As in "the boys' room"."""
    if document.words[word] != "'" or (before := _word_before(document, word)) < 0:
        return False
    if document.char_spans is not None:
        return document.char_spans[before][1] == document.char_spans[word][0]
    return document.words[before].endswith("s") and before >= document.sentence_range_at(word)[0]


def _ends_a_plural(document: Document, word: int) -> bool:
    before, mark, after = [*document.words[word - 1 : word + 2], ""][:3]
    return mark in "'’" and before.endswith("s") and after.isalpha() and after.islower() and after not in ("and", "but")


def _word_before(document: Document, word: int) -> int:
    """In the text, or -1."""
    return next((each for each in range(word - 1, -1, -1) if each not in document.empty_words), -1)
