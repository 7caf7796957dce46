"""A document as the rules of rewriting read it: the words of its prose, with their places and speakers."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise

from fairseq_coref.documents import Document, Mention
from fairseq_coref.documents.prose import ATOM, Prose
from fairseq_coref.languages.base import Language, Text, Word

_QUOTES = frozenset("\"'“”„‘’‚«»「」") | {"``", "''"}
_READ_WORDS = 40  # of a mention; its name ends long before
_LONGEST_PRONOUN = 3  # in words; scripts without spaces are cut into characters
_PART_OF_A_WORD = re.compile(r"[^\W_][-‐/_@\\=.]\Z"), re.compile(r"[-‐/_@\\=][^\W_]|\.[a-z]|\(\)")
_TURN = re.compile(r"\n\s*|:\s")  # speakers are labelled in too many ways to tell
_DASHED_SPEECH = re.compile(r"(?m)^[^\S\n]*+[—―–].*")  # nothing tells where it ends, and the story goes on
_FIXED_LINE = re.compile(  # a heading is the address of its links, and an indented line may be code
    r"(?m)^(?: {0,3}#{1,6} |(?=.*\n(?:={3,}+|-{3,}+) *\r?$)"
    r"|(?:\t| {2})(?=.*(?:\w\(|\s[-+=!]?=\s))|(?:\t| {2})\s*+(?:for|while|if) (?=.*:\r?$)).*"
)
_PENN_TAG = re.compile(r"(?:NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|PRP\$?|MD|CD|DT|IN|TO|CC)")


class Reading:
    """`words` leaves out markup and empty nodes, so it has indices of its own."""

    def __init__(self, document: Document, language: Language, layout: str | None) -> None:
        assert document.text is not None and document.char_spans is not None
        self.prose, self._language = Prose(document.text, layout), language
        self.places: list[tuple[int, int]] = []  # of each word in the prose
        self._indices: list[int] = []  # of each word in the document
        self._find_words(document)
        text, starts = self.prose.text, [*(start for start, _ in self.places), len(self.prose.text)]
        self.words = [
            Word(self.prose.word_at(start, end), text[end : starts[index + 1]], index)
            for index, (start, end) in enumerate(self.places)
        ]
        self._mark_sentences(document, starts)
        self._mark_annotation(document)
        self.text = Text(self.words, language)
        self.voices = self._voices(document)
        self._fixed_edges = [char for line in _FIXED_LINE.finditer(document.text) for char in line.span()]

    def words_of(self, mention: Mention) -> list[Word]:
        first, last = mention.word_ranges[0]
        start = bisect_left(self._indices, first)
        return self.words[start : min(bisect_right(self._indices, last), start + _READ_WORDS)]

    def pronoun_of(self, mention: Mention) -> Word | None:
        """Its one word, if that is a pronoun in use: no acronym, no part of a word or a title, and not in quotes."""
        words = self.words_of(mention) if mention.last_word - mention.first_word < _LONGEST_PRONOUN else []
        if len(words) != 1 or (word := words[0]).lower not in self._language.replaceable:
            return None
        (start, end), text = self.places[word.index], self.prose.text
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        is_quoted = before[-1:] in _QUOTES and after[:1] in _QUOTES and not after[1:].isalpha()
        is_part = (
            _PART_OF_A_WORD[0].search(before) or _PART_OF_A_WORD[1].match(after) or ATOM in (before[-1:], after[:1])
        )
        is_title = word.is_capitalised and (
            not word.is_sentence_start or not word.text.istitle() or word.is_in_headline
        )
        is_fixed = bisect_right(self._fixed_edges, self.prose.chars(start, end)[0]) % 2
        return None if is_quoted or is_part or is_title or is_fixed else word

    def is_plain(self, word: Word) -> bool:
        """Whether it can be copied without its markup."""
        return word.index < 0 or self.prose.is_plain(*self.places[word.index])

    def _find_words(self, document: Document) -> None:
        pieces = {
            index
            for entity in document.entities
            for mention in entity.mentions
            if 0 < mention.last_word - mention.first_word < _LONGEST_PRONOUN
            and (document.text or "")[slice(*document.char_span(mention))].lower() in self._language.replaceable
            for index in range(mention.first_word + 1, mention.last_word + 1)
        }
        for index, span in enumerate(document.char_spans or ()):
            start, end = self.prose.places(*span)
            if index in pieces and self.places:
                self.places[-1] = self.places[-1][0], end
            elif self.prose.text[start:end].strip():
                self.places.append((start, end))
                self._indices.append(index)

    def _mark_sentences(self, document: Document, starts: list[int]) -> None:
        """What follows an opening mark opens a sentence if that does, or if it has a capital."""
        firsts = [bisect_left(self._indices, index) for index in document.sentence_starts]
        for index in [*firsts, *(bisect_left(starts, place) for place in self.prose.block_places)]:
            for word in self.words[index : index + 1]:
                word.is_sentence_start = True
        for before, word in pairwise(self.words):
            is_mark = not any(map(str.isalnum, before.text)) and before.text != ATOM
            opens = before.text in (":", "?", "!", ".", "—") or (
                before.text in _QUOTES | {"(", "["} and not before.space
            )
            word.is_sentence_start |= is_mark and (before.is_sentence_start or (opens and word.is_capitalised))

    def _mark_annotation(self, document: Document) -> None:
        list_words = (self._language.and_word, self._language.or_word, ",")
        for entity in document.entities:  # a pronoun that opens a longer mention is a determiner, or starts a list
            ends = {mention.last_word for mention in entity.mentions}
            for mention in entity.mentions:
                words = self.words_of(Mention.span(mention.first_word, min(mention.first_word + 1, mention.last_word)))
                if len(words) > 1 and words[1].lower not in list_words:
                    words[0].modifies_next = True
                elif len(words) == 1 and mention.first_word - 2 in ends:
                    subject = document.words[mention.first_word - 2].lower()
                    words[0].follows_own_subject = subject not in self._language.of_speakers
        original = document.original
        tags = original.columns().get("XPOS") if original and original.has_text_of(document) else None
        for word, index in zip(self.words, self._indices, strict=True):
            if document.parents and 0 <= document.parents[index] < index:
                word.modifies_next = False
            if tags and _PENN_TAG.fullmatch(tags[index]):
                word.tag = tags[index]

    def _turns(self) -> list[int]:
        """The places where another may begin to speak. A line that is wrapped within a sentence is none."""
        text = self.prose.text
        within = {start for (start, _), word in zip(self.places, self.words, strict=True) if not word.is_sentence_start}
        turns = [
            gap.start()
            for gap in _TURN.finditer(text)
            if gap[0][0] == ":" or not (gap.end() in within and text[gap.end()].isalpha())
        ]
        for line in _DASHED_SPEECH.finditer(text):
            turns += [line.start() + mark.start() for mark in re.finditer(r"[,.!?—―–]", line[0])]
        return sorted(turns)

    def _voices(self, document: Document) -> list[tuple[object, int]]:
        """For each word, who says it: its speaker or else its line, and its quotation's number, or 0 outside any."""
        turns, voices, quotation = self._turns(), list[tuple[object, int]](), 0
        for word, index in zip(self.words, self._indices, strict=True):
            if word.text in _QUOTES:
                is_glued = word.index > 0 and not self.words[word.index - 1].space
                may_be_apostrophe = word.text in "'’" and (is_glued or not word.is_sentence_start) and word.space
                if not (may_be_apostrophe and self.words[word.index - 1].text[-1].isalpha()):
                    opens = not quotation if bool(word.space) != is_glued else not is_glued
                    quotation = word.index + 1 if opens else 0
            speaker = document.speakers[index] if document.speakers else bisect_right(turns, self.places[word.index][0])
            voices.append((speaker, quotation))
        return voices
