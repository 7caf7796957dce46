"""How a document's words, and the gaps between them, are written."""

import re
from bisect import bisect_left
from itertools import pairwise

from fairseq_coref.documents import Document

EMPTY_SIGN = "∅"
_SPACES = re.compile(r"\s+")
# Control characters, halves of surrogate pairs, and the overrides that draw letters in another order than they have.
_UNFIT = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e\ud800-\udfff]")
_CONTROL_PICTURES = 0x2400


class EmptyWord(str):
    """An empty node as it is shown: ∅, and its form if the corpus gives it one. It is no part of the text."""


class Lettering:
    """In raw text, an empty node adds no space, and shows only where a mention starts or ends."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.real_words = [word for word in range(len(document.words)) if word not in document.empty_words]
        self.words = [word if word.isprintable() else visible(word) for word in document.words]
        for word in document.empty_words:
            form = self.words[word]
            self.words[word] = EmptyWord(EMPTY_SIGN + ("" if form in ("_", EMPTY_SIGN) else form))
        self.gaps = [" "] * len(self.words)  # before each word
        self._text, self._spans = document.text, document.char_spans
        if document.layout and self._text and self._spans:
            self._text, self._spans = self._prose(self._text, self._spans)
        if self._text is not None and self._spans is not None:
            self._follow_text(self._text, self._spans)
        elif document.original and document.original.has_text_of(document):
            self._follow_misc(document.original.columns().get("MISC"))

    def _prose(self, source: str, char_spans: list[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
        """The text without its markup, and the words' places there. Code is shown in backticks."""
        from fairseq_coref.documents.prose import ATOM, Prose  # slow, and most corpora come tokenised

        prose = Prose(source, self.document.layout)
        places = [prose.places(*span) for span in char_spans]
        for word, (start, end) in enumerate(places):
            if ATOM in prose.text[start:end]:
                self.words[word] = visible(prose.quoted(*char_spans[word]))
        return prose.text, places

    def _follow_text(self, text: str, char_spans: list[tuple[int, int]]) -> None:
        mentions = (mention for entity in self.document.entities for mention in entity.mentions)
        hidden = self.document.empty_words - {word for each in mentions for ends in each.word_ranges for word in ends}
        shown_chars = 0
        for word, (start_char, end_char) in enumerate(char_spans):
            if word in hidden:
                self.words[word] = self.gaps[word] = ""
                continue
            if (gap := text[shown_chars:start_char]) != " ":
                self.gaps[word] = visible(_SPACES.sub(" ", gap))
            shown_chars = max(shown_chars, end_char)

    def _follow_misc(self, misc: list[str] | None) -> None:
        """CoNLL-U says where there is no space. Only an empty node that has no brackets of its own still needs some."""
        if not misc:
            return
        mentions = (mention for entity in self.document.entities for mention in entity.mentions)
        bracketed = {mention.first_word for mention in mentions if mention.first_word == mention.last_word}
        for before, word in pairwise(self.real_words):
            if "SpaceAfter=No" in misc[before] and bracketed.issuperset(range(before + 1, word)):
                self.gaps[before + 1 : word + 1] = [""] * (word - before)

    def starts_line(self, word: int) -> bool:
        """Whether raw text breaks its line before the word. Empty nodes may stand on either side of the break."""
        text, spans, index = self._text, self._spans, bisect_left(self.real_words, word)
        if not (text and spans and 0 < index < len(self.real_words)):
            return False
        return "\n" in text[spans[self.real_words[index - 1]][1] : spans[self.real_words[index]][0]]


def visible(text: str) -> str:
    """The text, with a sign such as ␛ or ⟨U+202E⟩ for each character that would act rather than show."""
    return _UNFIT.sub(_sign, text)


def _sign(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"⟨U+{code:04X}⟩"
