"""Running text to sentences, and their translations back to running text."""

import re
from collections.abc import Sequence

from fairseq_coref.documents import document_from_text

_PARAGRAPH_BREAK = re.compile(r"(\n(?:[^\S\n]*\n)+)")


class Prose:
    """A text whose paragraphs lie between blank lines, however they are wrapped."""

    def __init__(self, text: str, language: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"expected a text as a string, but got {type(text).__name__}")
        parts = _PARAGRAPH_BREAK.split(text.removeprefix("\ufeff"))
        self._paragraphs = [split_sentences(" ".join(part.split()), language) for part in parts[::2]]
        self._breaks = ["\n" * part.count("\n") for part in parts[1::2]] + ["\n" * parts[-1].endswith("\n")]
        self.sentences = [sentence for paragraph in self._paragraphs for sentence in paragraph]

    def rebuilt(self, translations: Sequence[str]) -> str:
        remaining = iter(translations)
        lines = (" ".join(filter(None, [next(remaining) for _ in paragraph])) for paragraph in self._paragraphs)
        return "".join(line + end for line, end in zip(lines, self._breaks, strict=True))


def split_sentences(text: str, language: str) -> list[str]:
    if not text:
        return []
    document = document_from_text(text, language=language)
    spans = document.char_spans or []
    return [text[spans[start][0] : spans[stop - 1][1]] for start, stop in document.sentence_ranges]
