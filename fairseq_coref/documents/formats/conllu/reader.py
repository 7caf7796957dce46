"""Reads CoNLL-U, plain or with CorefUD's entities."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from urllib.parse import unquote

from fairseq_coref.documents.builder import InputFile, sentence_parents, shorten
from fairseq_coref.documents.document import Document, EmptyNode, Original
from fairseq_coref.documents.formats.conllu.corefud import ID_FIELDS, Attributes, MentionReader
from fairseq_coref.documents.formats.conllu.empty_nodes import replace_empty_nodes

COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
NODE_ID = re.compile(r"\d+(?:[.-]\d+)?")
_NEWDOC = re.compile(r"#\s*newdoc(?:[\s_]+id)?(?:\s*[=:]|\s(?=[^=]*$)|$)")
_BARE_BRACKET = re.compile(r"(?:\(\w*\d|\w*\d\))")
_MEANINGFUL_COMMENTS = {"newdoc", "global.Entity", "speaker", "meta::genre", "meta::language"}


class ConlluOriginal(Original):
    def __init__(self, document: Document, parser: "_Parser") -> None:
        super().__init__(document)
        self.lines = parser.lines
        self.word_lines = parser.word_lines  # each word's index in `lines`
        self.fields = parser.fields  # of `Entity=`, if declared here or earlier in the file
        self.attributes: Attributes = parser.mentions.attributes
        self.has_faulty_brackets = len(parser.file.skipped_lines) > parser.earlier_faults

    def with_empty_nodes_of(self, document: Document) -> Original:
        """A copy in which the document's empty nodes stand in the place of the file's."""
        changed = copy(self)
        Original.__init__(changed, document.with_entities([]))  # the brackets that it has are no longer the document's
        changed.name, changed.attributes = self.name, {}
        changed.lines, changed.word_lines = replace_empty_nodes(self.lines, document)
        return changed

    def columns(self) -> dict[str, list[str]]:
        rows = [split_row(self.lines[index]) for index in self.word_lines]
        columns = {name: [row[index] for row in rows] for index, name in enumerate(COLUMNS) if index > 1}
        columns["MISC"] = [without_items(misc, ("Entity=", "Speaker=")) for misc in columns["MISC"]]
        if set(columns["HEAD"]) <= {"0", "_"}:
            del columns["HEAD"]
        return columns

    def extras(self) -> Counter[str]:
        comments = [parse_comment(line)[0] for line in self.lines if line.startswith("#")]
        return Counter(
            {
                "comments": sum(key not in _MEANINGFUL_COMMENTS for key in comments),
                "multiword tokens' joined spellings": sum(map(bool, self.lines)) - len(comments) - len(self.word_lines),
                "mentions' types and attributes": len(self.attributes),
            }
        )


def read_conllu(lines: Iterable[str], file: InputFile) -> Iterator[Document]:
    parser = _Parser(file, 1, None)
    for first_line, sentence in _sentences(lines, file):
        if (parser.words or parser.has_newdoc) and any(map(is_newdoc, sentence)):
            yield parser.finish()
            parser = _Parser(file, first_line, parser.fields)
        parser.read_sentence(sentence, first_line)
    if parser.words or parser.has_newdoc:
        yield parser.finish()


def is_newdoc(line: str) -> bool:
    return bool(_NEWDOC.match(line))


def parse_comment(line: str) -> tuple[str, str]:
    if newdoc := _NEWDOC.match(line):
        return "newdoc", line[newdoc.end() :].strip()
    key, _, value = line[1:].partition("=")
    return key.strip(), value.strip()


def split_row(line: str) -> list[str]:
    """With tabs any column may hold spaces; without, only the last."""
    row = line.split("\t")
    if len(row) <= 2:
        return line.split(maxsplit=len(COLUMNS) - 1)
    if " \t" in line or "\t " in line:
        row = [cell.strip(" ") for cell in row]
    return list(filter(None, row)) if len(row) > len(COLUMNS) else row


def without_items(misc: str, prefixes: tuple[str, ...]) -> str:
    return "|".join(item for item in misc.split("|") if not item.lstrip().startswith(prefixes)) or "_"


def _sentences(lines: Iterable[str], file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines that end at a blank one, or where the next sentence's comments start; with their first number."""
    sentence: list[str] = []
    number = 0
    for number, line in enumerate(lines, 1):
        line = line.strip(" \t")
        if "# newdoc" in line and line[0].isdigit():  # `cat` of files that lack their last newline
            row, mark, rest = line.partition("# newdoc")
            yield number - len(sentence), [*sentence, row.rstrip("\ufeff")]
            sentence, line = [], mark + rest
        if sentence and (not line or (line[0] == "#" != sentence[-1][0] and _starts_sentence(line))):
            yield number - len(sentence), sentence
            sentence = []
        if line:
            sentence.append(line)
            file.check_length(sentence, number)
    if sentence:
        yield number + 1 - len(sentence), sentence


def _starts_sentence(comment: str) -> bool:
    return parse_comment(comment)[0] in ("newdoc", "newpar", "sent_id", "text")


class _Parser:
    """Gathers one document, sentence by sentence."""

    def __init__(self, file: InputFile, first_line: int, fields: tuple[str, ...] | None) -> None:
        self.file, self.first_line, self.fields = file, first_line, fields
        self.mentions = MentionReader(file)
        self.earlier_faults = len(file.skipped_lines)
        self.has_newdoc = False
        self.metadata: dict[str, str] = {}
        self.lines: list[str] = []
        self.word_lines: list[int] = []
        self.words: list[str] = []
        self.heads: list[str] = []
        self.speakers: list[str] = []
        self.sentence_starts: list[int] = []
        self.empty_nodes: dict[int, EmptyNode] = {}
        self._speaker = ""

    def read_sentence(self, lines: list[str], first_line: int) -> None:
        start, word_number = len(self.words), 0
        for number, line in enumerate(lines, first_line):
            if line[0] == "#":
                self._read_comment(*parse_comment(line), number)
            else:
                row = split_row(line)
                if len(row) != len(COLUMNS):
                    raise self.file.error(number, f"expected 10 columns, found {len(row)}: {shorten(line)}")
                if row[0] == str(word_number + 1):
                    word_number += 1
                    self._read_word(row, number)
                else:
                    self._read_other_node(row, word_number, number)
                line = "\t".join(row)
            self.lines.append(line)
        if len(self.words) > start:  # comments that stand alone belong to the next sentence
            self.sentence_starts.append(start)
            self.lines.append("")
            self._speaker = ""
        self.file.check_length(self.lines, first_line)

    def finish(self) -> Document:
        document = self.file.document(
            self.first_line,
            self.metadata.get("name"),
            self.words,
            self.speakers,
            genre=self.metadata.get("meta::genre"),
            language=self.metadata.get("meta::language"),
            sentence_starts=self.sentence_starts,
            entities=self.mentions.finish(),
            empty_words=frozenset(self.empty_nodes),
            empty_nodes=self.empty_nodes,
        )
        document.parents = sentence_parents(document, self.heads)
        if self.lines[-1]:
            self.lines.append("")
        document.original = ConlluOriginal(document, self)
        return document

    def _read_comment(self, key: str, value: str, number: int) -> None:
        if key == "newdoc":
            self.has_newdoc, self.metadata["name"] = True, value
        elif key == "speaker":
            self._speaker = value
        elif key == "global.Entity":
            self.fields = tuple(value.split("-"))
            if not set(ID_FIELDS) & set(self.fields):
                raise self.file.error(number, f"global.Entity must name a field eid or GRP, found {shorten(value)}")
        elif key in _MEANINGFUL_COMMENTS:
            self.metadata[key] = value

    def _read_other_node(self, row: list[str], word_number: int, number: int) -> None:
        if not NODE_ID.fullmatch(row[0]) or row[0].isdigit():
            raise self.file.error(number, f"expected the word id {word_number + 1}, found {shorten(row[0])}")
        if "." in row[0]:
            links = [link.partition(":") for link in row[8].split("|") if link != "_"]
            self.empty_nodes[len(self.words)] = EmptyNode(row[0], tuple((link[0], link[2]) for link in links))
            row = [*row[:6], links[0][0] if links else "_", *row[7:]]
            self._read_word(row, number)
        elif "|Entity=" in f"|{row[9]}":
            raise self.file.error(number, "Entity= stands on a multiword token; it belongs on the words within")

    def _read_word(self, row: list[str], number: int) -> None:
        speaker = self._speaker
        if row[9] != "_":
            for item in map(str.strip, row[9].split("|")):
                if item.startswith("Entity="):
                    self.mentions.read(item[7:], self.fields, len(self.words), number)
                elif item.startswith("Speaker="):
                    speaker = unquote(item[8:])
                elif item.startswith("ClusterId="):
                    raise self.file.error(number, "ClusterId= is the notation of CorefUD 0.x; use release 1.0 or later")
                elif "=" not in item and _BARE_BRACKET.match(item):
                    cause = f"{shorten(item)} stands outside Entity=; if this is CoNLL, pass --input-format conll"
                    raise self.file.error(number, cause)
        self.word_lines.append(len(self.lines))
        self.words.append(row[1])
        self.heads.append(row[6])
        self.speakers.append(speaker)
