"""The words by which each speaker means themselves. Needs no torch."""

from bisect import bisect_right
from itertools import groupby

from fairseq_coref.api.pronouns import language_of
from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.document import NO_SPEAKER
from fairseq_coref.documents.zeros import spoken_starts

_CLOSERS = {'"': '"”', "“": '”"', "„": "“”", "«": "»", "»": "«", "‘": "’'", "'": "'’", "``": ("''",), "「": "」"}


def self_references(document: Document, only_known: bool) -> dict[str, list[Mention]]:
    """For each speaker, their first-person pronouns outside quotations; with `only_known`, those in entities."""
    if not document.speakers:
        return {}
    language = language_of(document)
    forms = language.first_person | language.maybe_first_person
    words, starts, empty = document.words, spoken_starts(document), document.empty_words
    known = {mention for entity in document.entities for mention in entity.mentions}
    by_speaker: dict[str, list[Mention]] = {}
    said = (word for word in range(len(words)) if word not in empty)
    for speaker, turn in groupby(said, document.speakers.__getitem__):
        for word in _unquoted(document, list(turn)) if speaker != NO_SPEAKER else ():
            mention, form = Mention.span(word, word), words[word].lower()
            # "World War I" and "a gold mine" count only if the network takes them for mentions.
            before = _word_before(document, word)
            may_be_name = starts.isdisjoint((before, word)) and words[before].istitle() and words[word].istitle()
            is_plain = form in language.first_person and not (may_be_name or only_known)
            if is_plain or (mention in known and form in forms):
                by_speaker.setdefault(speaker, []).append(mention)
    return by_speaker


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
        elif text in tuple(_CLOSERS[opener]):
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
    starts = document.sentence_starts
    return document.words[before].endswith("s") and bisect_right(starts, before) == bisect_right(starts, word)


def _word_before(document: Document, word: int) -> int:
    """In the text, or -1."""
    return next((each for each in range(word - 1, -1, -1) if each not in document.empty_words), -1)
