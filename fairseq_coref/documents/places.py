"""Where a word stands in the files that were read."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from fairseq_coref.documents.document import Document
from fairseq_coref.documents.joining import JoinedDocument
from fairseq_coref.documents.reduction import count_before

LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Place:
    """Lines and sentences count from 1."""

    file: str | None  # None if the text came from no file
    line: int | None  # the word's own in raw text; in a corpus or in JSON lines, the first of its document
    sentence: int | None  # within that document; None where the line is the word's own

    def __str__(self) -> str:
        line = "" if self.line is None else f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        return ", ".join(filter(None, [line, f"sentence {self.sentence}" if self.sentence else ""]))


class Places:
    def __init__(self, document: Document) -> None:
        self._parts = document.parts if isinstance(document, JoinedDocument) else [document]
        self._document, self._real_before = document, count_before(document, document.empty_words)
        # A resolver may have added zeros since the parts were joined, so only real words tell the way back.
        self._real_words = [
            (number, word)
            for number, part in enumerate(self._parts)
            for word in range(len(part.words))
            if word not in part.empty_words
        ]
        self._line_starts = [[end.end() for end in LINE_END.finditer(part.text or "")] for part in self._parts]

    def locate(self, word: int) -> tuple[int, Document, int]:
        """The number of the part that has a word, that part, and the word's index there.

        An empty node counts as the next word of its sentence, or else as the one before it.
        """
        index = self._real_before[word]
        if index == self._real_before[self._document.sentence_range_at(word)[1]]:
            index = max(0, index - 1)
        number, word = self._real_words[index] if self._real_words else (0, 0)
        return number, self._parts[number], word

    def __getitem__(self, word: int) -> Place:
        number, part, word = self.locate(word)
        file, line = (part.source.path, part.source.line) if part.source else (None, None)
        if part.char_spans is not None and (part.source is None or part.source.format == "text"):
            return Place(file, 1 + bisect_right(self._line_starts[number], part.char_spans[word][0]), None)
        return Place(file, line, bisect_right(part.sentence_starts, word))
