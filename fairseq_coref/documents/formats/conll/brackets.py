"""The CoNLL family's notation for mentions: numbered brackets in the last column."""

import re
from collections import defaultdict

from fairseq_coref.documents.builder import BLANKS, InputFile, shorten
from fairseq_coref.documents.document import Mention

# An id ends in a digit. GUM follows it with the entity's name, as in `person-3-Lord_Byron`.
_BRACKET = re.compile(r"(\(?)(?:([a-z]+-\d+)-[^()|\s]+|(\w[\w-]*\d|\d))(\)?)[|_]?")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)_(?=\d)")


def parse_brackets(cell: str) -> list[tuple[str, str, str]] | None:
    """Each bracket as (opening, entity, closing), or None if the cell is not one of coreference."""
    brackets = []
    position = 0
    while position < len(cell) and cell not in BLANKS:
        match = _BRACKET.match(cell, position)
        if not match:
            return None
        brackets.append((match[1], match[2] or match[3], match[4]))
        position = match.end()
    return brackets


def has_brackets(cell: str) -> bool:
    """Whether the cell opens or closes a mention."""
    return cell.strip("()") != cell and parse_brackets(cell) is not None


def pair_brackets(cells: list[str], line_numbers: list[int], file: InputFile) -> dict[str, list[Mention]]:
    """As in the reference scorer, a word's brackets open before they close, in whichever order they stand."""
    if any("_(" in cell or ")_" in cell for cell in cells):  # then `(0_1)` opens 0 and closes 1
        cells = [_BETWEEN_NUMBERS.sub("|", cell) for cell in cells]
    mentions: dict[str, list[Mention]] = {}
    open_words: dict[str, list[int]] = defaultdict(list)
    for word, cell in enumerate(cells):
        if cell in BLANKS:
            continue
        brackets = parse_brackets(cell)
        if brackets is None:
            cause = f"expected coreference such as '(1', '1)' or '-' in the last column, found {shorten(cell)}"
            raise file.error(line_numbers[word], cause)
        for opening, entity, closing in sorted(brackets, key=lambda bracket: (not bracket[0], not bracket[2])):
            if opening and closing:
                mentions.setdefault(entity, []).append(Mention.span(word, word))
            elif opening:
                mentions.setdefault(entity, [])
                open_words[entity].append(word)
            elif not open_words[entity]:  # a bare number is fine inside a mention: the Potsdam corpus repeats it there
                file.faulty_bracket(line_numbers[word], f"a mention of entity {entity} was never opened")
            elif closing:
                mentions[entity].append(Mention.span(open_words[entity].pop(), word))
    for word, entity in sorted((word, entity) for entity, words in open_words.items() for word in words):
        file.faulty_bracket(line_numbers[word], f"a mention of entity {entity} opens here and is never closed")
    return mentions
