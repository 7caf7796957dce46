"""The corpus formats, and how to tell them apart. A new one needs a row in the table and a rule to detect it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from fairseq_coref.documents.builder import BLANKS, InputFile
from fairseq_coref.documents.document import Document
from fairseq_coref.documents.formats.brat.reader import read_brat
from fairseq_coref.documents.formats.brat.writer import ANNOTATION_CONF, write_brat
from fairseq_coref.documents.formats.conll.blocks import BEGIN, END
from fairseq_coref.documents.formats.conll.reader import read_conll
from fairseq_coref.documents.formats.conll.rows import is_word_row, split_row
from fairseq_coref.documents.formats.conll.writer import write_conll
from fairseq_coref.documents.formats.conllu import reader as conllu
from fairseq_coref.documents.formats.conllu.writer import write_conllu
from fairseq_coref.documents.formats.jsonl.reader import read_jsonl
from fairseq_coref.documents.formats.jsonl.writer import write_jsonl
from fairseq_coref.documents.formats.label_studio.reader import read_label_studio, starts_with_task
from fairseq_coref.documents.formats.label_studio.writer import LABELLING_CONFIG, write_label_studio
from fairseq_coref.documents.formats.webanno.reader import read_webanno
from fairseq_coref.documents.formats.webanno.table import FORMAT_LINE
from fairseq_coref.documents.formats.webanno.writer import write_webanno

Reader = Callable[[Iterable[str], InputFile], Iterator[Document]]


@dataclass(frozen=True)
class Format:
    """One file holds all documents."""

    read: Reader
    write: Callable[[Iterable[Document], Counter[str]], Iterator[list[str]]]  # each document's lines; counts losses
    suffixes: tuple[str, ...]
    settings: Mapping[str, str] = field(default_factory=dict)  # by name, the files that its tool needs beside it


@dataclass(frozen=True)
class FolderFormat:
    """Each document has its own files."""

    read: Reader
    write: Callable[[Iterable[tuple[str, Document]], Counter[str]], Iterator[tuple[str, str]]]  # from stems to files
    suffixes: tuple[str, str]  # of a folder, and of one document's file
    settings: Collection[str] = ()  # the files, among those written, that set up its tool


CORPUS_FORMATS = {
    "conll": Format(read_conll, write_conll, (".conll", "_conll", ".conll2012", ".conll12", ".conll2011")),
    "conllu": Format(conllu.read_conllu, write_conllu, (".conllu", ".conll-u")),
    "jsonl": Format(read_jsonl, write_jsonl, (".jsonl", ".jsonlines", ".ndjson", ".json")),
}
TOOL_FORMATS: dict[str, Format | FolderFormat] = {  # other files have their suffixes too, so content tells an input
    "webanno": FolderFormat(read_webanno, write_webanno, (".webanno", ".tsv")),
    "brat": FolderFormat(read_brat, write_brat, (".brat", ".ann"), [ANNOTATION_CONF]),
    "label-studio": Format(read_label_studio, write_label_studio, (".label-studio.json",), LABELLING_CONFIG),
}
FORMATS = {**CORPUS_FORMATS, **TOOL_FORMATS}
PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
TEXT_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".rst", *PAGE_SUFFIXES)

_JSON_START = re.compile(r"""(?:\[\s*)?\{\s*["'][^"']*["']\s*:|(?:\[\s*)?\{\s*(?:\}|$)""")
_JSON_FIELD = re.compile(r'"(?:doc_key|sentences|tokens|clusters)"\s*:\s*["\[]')
_JSON_WORDS = re.compile(r'"(?:sentences|tokens|cased_words|text)"|"(?:words|document)"\s*:\s*\[')
_CONLLU_COMMENT = re.compile(r"#\s*(?:newdoc\b|sent_id\s*=|global\.\w+\s*=|text\s*=)")
_BRAT_START = re.compile(r"\s*T\d+\t\S+ \d+ \d+(?:;\d+ \d+)*\t")
_SAMPLE_ROWS = 100


def format_from_name(name: str) -> str | None:
    name = name.lower().removesuffix(".gz")
    return next((key for key, each in CORPUS_FORMATS.items() if name.endswith(each.suffixes)), None)


def format_of_output(name: str) -> str | None:
    name = name.lower().rstrip("/").removesuffix(".gz")
    return next((key for key, each in TOOL_FORMATS.items() if name.endswith(each.suffixes)), format_from_name(name))


def is_named_as_text(name: str) -> bool:
    return name.lower().removesuffix(".gz").endswith(TEXT_SUFFIXES)


def detect_format(start: str, name: str = "", may_be_prose: bool = False) -> str | None:
    """The corpus format of a file that begins with `start`, if any. A name such as `.txt` needs clearer signs."""
    if name.lower().removesuffix(".gz").endswith(".ann") or _BRAT_START.match(start):
        return "brat"
    if start.lstrip().startswith(FORMAT_LINE):
        return "webanno"
    if _JSON_START.match(start.lstrip()) and not is_named_as_text(name) and starts_with_task(start):
        return "label-studio"
    lines = [line.strip(" \ufeff") for line in re.split(r"[\r\n]+", start) if line.strip()]
    if not lines:
        return None
    rows = [line for line in lines if not line.startswith("#")][:_SAMPLE_ROWS]
    if is_named_as_text(name):
        return _unmistakable_format(start, lines, rows)
    may_be_prose = may_be_prose and not format_from_name(name)
    if _JSON_START.match(start.lstrip()):
        return "jsonl"
    if any(BEGIN.match(line) or END.match(line) for line in lines):  # one sign will do, so that damage is reported
        return "conll"
    if any(map(_CONLLU_COMMENT.match, lines)) or _are_most(list(map(_is_conllu_row, rows))):
        return "conllu"
    if any(_JSON_FIELD.search(line) and (not may_be_prose or _JSON_START.match(line)) for line in lines):
        return "jsonl"
    has_columns = any("\t" in row or {"0", "1"} & set(row.split()[:3]) for row in rows)  # a sentence's first word
    if has_columns and _are_most(list(map(is_word_row, rows))):
        return "conll" if not may_be_prose or any(map(_is_unlike_prose, rows)) else None
    return None


def has_json_words(start: str) -> bool:
    return bool(_JSON_WORDS.search(start))


def _unmistakable_format(start: str, lines: list[str], rows: list[str]) -> str | None:
    """A corpus in a `.txt` file, such as SemEval's, shows its format from the first line on, unlike prose."""
    if _JSON_START.match(start.lstrip()) and has_json_words(start):
        is_all_json = all(row.lstrip().startswith(tuple('{}[]"-0123456789')) for row in rows)
        return "jsonl" if is_all_json and not _goes_on_after_json(rows[0]) else None
    if not rows or not (is_word_row(rows[0]) or _is_conllu_row(rows[0]) or BEGIN.match(lines[0])):
        return None
    has_header = any(map(BEGIN.match, lines))
    if not has_header and _are_most(list(map(_is_conllu_row, rows))):
        return "conllu"
    if has_header:
        return "conll" if _are_most(list(map(is_word_row, rows))) or any(map(END.match, lines)) else None
    is_table = all(map(is_word_row, rows[:-1] or rows)) and _are_most(list(map(_is_table_row, rows)))
    return "conll" if is_table else None


def _goes_on_after_json(line: str) -> bool:
    """Whether words follow a whole JSON value. A line that holds none may be the start of one."""
    try:
        end = json.JSONDecoder().raw_decode(line)[1]
    except (ValueError, RecursionError):
        return False
    return line[end:].lstrip(", \t")[:1] not in ("", "{", "[")


def _are_most(signs: list[bool]) -> bool:
    return 2 * sum(signs) > len(signs)


def _is_conllu_row(line: str) -> bool:
    row = conllu.split_row(line)
    if len(row) != len(conllu.COLUMNS) or not conllu.NODE_ID.fullmatch(row[0]):
        return False
    return (row[6].isdigit() or row[6] == "_") and (row[9] == "_" or "=" in row[9]) and row[8] not in ("-", "*")


def _is_table_row(line: str) -> bool:
    """Cells of one word between tabs, or the two numbers of CoNLL-2012."""
    row = split_row(line)
    return ("\t" in line and " " not in line) or (len(row) > 4 and row[1].isdigit() and row[2].isdigit())


def _is_unlike_prose(line: str) -> bool:
    """A numbered line of prose may end in `(2)` too."""
    return _is_table_row(line) or line.count("\t") > 1 or split_row(line)[-1] in BLANKS
