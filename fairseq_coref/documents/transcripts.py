"""Raw text whose turns start with `NAME:`. The labels stay in the text, but they are no words of it."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from fairseq_coref.documents.builder import compose
from fairseq_coref.documents.document import NO_SPEAKER
from fairseq_coref.languages.base import NAME_PARTICLES

_WRAPPED_CHARS = 50  # a line this long that ends within a sentence goes on in the next
_LINE = regex.compile(r"[^\r\n]+")
_TIME = r"[\[(]?\d[\d:/.,-]{3,24}(?:[ ]\d[\d:.]{3,11})?(?:[ ]?[AaPp][Mm])?[\])]?"
_LABEL = regex.compile(
    rf"""[\s\ufeff]*+(?:{_TIME}\s++)?(?:(?:>>|[-–])\s*+)?(?P<bold>\*\*|__)?
    (?P<name>[\p{{L}}@][\w.'’@-]{{0,40}}+(?:[^\S\t]{{1,2}}[\w.'’\#&-]{{1,40}}+){{0,4}})
    (?:,[\p{{Lu}} .&'’-]{{2,60}}+)?  # a role, as in "ANA RUIZ, HOST"
    (?:\s?[\[(][^\[\]()]{{1,60}}+[\])]){{0,2}}  # a time or a stage direction
    (?P=bold)?\s?(?:：|:(?!//|\d))(?P=bold)?""",
    regex.VERBOSE,
)
_NICKNAME = regex.compile(rf"\s*+(?:{_TIME}\s++)?<(?P<name>[\w.-]{{1,40}})>(?= )")  # of a chat log
_QUESTION_OR_ANSWER = regex.compile(r"[ \t]*+(?P<name>[QA])\.(?=\s)")  # of a deposition
_QUESTION = regex.compile(r"(?m)^[ \t]*+Q\.\s")


class Label(NamedTuple):
    start_char: int
    end_char: int
    speaker: str


def find_labels(text: str) -> list[Label]:
    """A speaker whose name is written in several ways, such as "ANA" and "Ana", gets the first."""
    spellings: dict[str, str] = {}
    return [Label(start, end, spellings.setdefault(name.casefold(), name)) for start, end, name in _labels(text)]


def without_labels(text: str, labels: list[Label]) -> str:
    """The text with spaces in their place, so that all offsets hold."""
    parts, position = [], 0
    for start, end, _ in labels:
        parts += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def as_turns(
    labels: list[Label], char_spans: list[tuple[int, int]], sentence_starts: list[int]
) -> tuple[list[int], list[str]]:
    """The sentences' first words, with each turn's among them, and each word's speaker."""
    edges = [0, *(bisect_left(char_spans, (label.end_char, 0)) for label in labels), len(char_spans)]
    turns = zip([NO_SPEAKER, *(label.speaker for label in labels)], pairwise(edges), strict=True)
    speakers = [speaker for speaker, (first, stop) in turns for _ in range(first, stop)]
    return sorted({*sentence_starts, *edges} - {len(char_spans)}), speakers


def _labels(text: str) -> Iterator[Label]:
    before, has_questions = None, bool(_QUESTION.search(text))
    for line in _LINE.finditer(text):
        if found := _NICKNAME.match(line[0]) or (has_questions and _QUESTION_OR_ANSWER.match(line[0])):
            yield Label(line.start(), line.start() + found.end(), compose(found["name"]))
        elif found := _LABEL.match(line[0]):
            words = found["name"].split()
            is_capitalised = not words[-1].islower() and all(not w[0].islower() or w in NAME_PARTICLES for w in words)
            is_handle = all(word.isdigit() for word in words[1:])  # "ana_92" or "speaker 1"
            if is_capitalised or (is_handle and not (before and _runs_into(before, line))):
                yield Label(line.start(), line.start() + found.end(), compose(" ".join(words)))
        before = line


def _runs_into(line: regex.Match[str], following: regex.Match[str]) -> bool:
    is_next = line.string[line.end() : following.start()] in ("\n", "\r\n", "\r")
    last = line[0].rstrip()[-1:]
    return is_next and len(line[0]) >= _WRAPPED_CHARS and (last.isalnum() or last == ",")
