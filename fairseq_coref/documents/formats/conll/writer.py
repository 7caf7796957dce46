"""Writes the CoNLL family: a document's own layout if it came in one, or else CoNLL-2012's twelve columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from fairseq_coref.documents.builder import BLANKS
from fairseq_coref.documents.document import NO_SPEAKER, Document
from fairseq_coref.documents.formats.conll.blocks import BEGIN, END
from fairseq_coref.documents.formats.conll.reader import ConllOriginal
from fairseq_coref.documents.formats.conll.rows import split_row
from fairseq_coref.documents.names import genre_from_name, name_and_part
from fairseq_coref.documents.reduction import (
    as_cells,
    as_spans,
    carry_over,
    without_crossing,
    without_empty,
    without_nodes,
)


def write_conll(documents: Iterable[Document], losses: Counter[str]) -> Iterator[list[str]]:
    for document in documents:
        original, overt = document.original, without_nodes(document, document.empty_words)
        if not isinstance(original, ConllOriginal) or not original.has_text_of(overt):
            yield _fresh_lines(document, losses)
        elif original.has_entities_of(document):
            yield _framed(original.lines, document, original, losses)
        else:
            cells = _bracket_cells(as_spans(document, losses), losses)
            yield _framed(_with_cells(original, cells), document, original, losses)


def _bracket_cells(document: Document, losses: Counter[str]) -> dict[int, str]:
    entities = without_crossing(document.entities, losses)
    names = [entity.name or "" for entity in entities]
    if len(set(names)) < len(names) or not all(name.isascii() and name.isdigit() for name in names):
        names = [str(number) for number in range(len(entities))]
    spans = [
        (mention.first_word, mention.last_word, name)
        for name, entity in zip(names, entities, strict=True)
        for mention in entity.mentions
    ]
    spans.sort(key=lambda span: (span[0], -span[1]))
    brackets: dict[int, list[str]] = defaultdict(list)
    for first, last, name in spans:
        brackets[first].append(f"({name})" if first == last else f"({name}")
    for first, last, name in reversed(spans):
        if first < last:
            brackets[last].append(f"{name})")
    return {word: "|".join(each) for word, each in brackets.items()}


def _with_cells(original: ConllOriginal, cells: dict[int, str]) -> list[str]:
    """The original lines with another last column."""
    lines = list(original.lines)
    rows = [split_row(lines[index]) for index in original.word_lines]
    annotated_widths = {len(row) for row in rows if row[-1] not in BLANKS and len(row) > original.layout.word + 1}
    beginnings, blanks = [], Counter[str]()
    for row, index in zip(rows, original.word_lines, strict=True):
        line = lines[index].rstrip(" ")
        is_like_litbank = row[-3:] == ["_"] * 3 and original.layout.word and len(row) not in annotated_widths
        is_empty = line.endswith("\t") and (is_like_litbank or len(row) == original.layout.word + 1)
        beginnings.append(line if is_empty else line.rstrip(" \t").removesuffix(row[-1]))
        if is_empty or row[-1] in BLANKS:
            blanks["" if is_empty else row[-1]] += 1
    usual = max(blanks, key=blanks.__getitem__, default="-")
    for word, (beginning, index) in enumerate(zip(beginnings, original.word_lines, strict=True)):
        may_be_empty = beginning.endswith("\t_\t") and beginning.count("\t") > original.layout.word + 1
        lines[index] = beginning + cells.get(word, usual or ("" if may_be_empty else "-"))
    return lines


def _framed(lines: list[str], document: Document, original: ConllOriginal, losses: Counter[str]) -> list[str]:
    """A file that is one document needs no header, but here others may follow."""
    if not any(map(BEGIN.match, lines)):
        return [_header(document, losses), *lines, "#end document"]
    if document.name == original.name:
        return lines
    header = _header(document, losses)
    return [header if BEGIN.match(line) else "#end document" if END.match(line) else line for line in lines]


def _header(document: Document, losses: Counter[str]) -> str:
    name, part = name_and_part(as_cells([document.name], losses)[0])
    return f"#begin document ({name}); part {part:03d}"


def _fresh_lines(document: Document, losses: Counter[str]) -> list[str]:
    carried = carry_over(document, ["XPOS", "LEMMA"], losses)
    tags, lemmas = (
        ["-" if value == "_" else value for value in without_empty(document, carried.get(column, []))]
        for column in ["XPOS", "LEMMA"]
    )
    losses["genres dropped"] += document.genre not in (None, genre_from_name(document.name))
    losses["language codes dropped"] += document.language is not None
    losses["raw texts dropped, with their character offsets"] += document.text is not None
    document = as_spans(document, losses)
    words, cells = as_cells(document.words, losses), _bracket_cells(document, losses)
    speakers = as_cells(document.speakers or [NO_SPEAKER] * len(words), losses)
    name, part = name_and_part(document.name)
    label = re.sub(r"^#|^$|[\s\0]", "_", name)
    lines = [_header(document, losses)]
    for start, stop in document.sentence_ranges:
        for word in range(start, stop):
            tag, lemma = tags[word] if tags else "-", lemmas[word] if lemmas else "-"
            columns = [words[word], tag, "*", lemma, "-", "-", speakers[word], "*", cells.get(word, "-")]
            lines.append("\t".join([label, str(part), str(word - start), *columns]))
        lines.append("")
    return [*lines, "#end document"]
