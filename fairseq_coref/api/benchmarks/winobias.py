"""WinoBias (Zhao et al. 2018): two occupations and a pronoun that follows or goes against their stereotypes.

Sentences in brackets get the names that the CoNLL files give them, so a name tells a document's set.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from fairseq_coref.api.benchmarks.benchmark import Benchmark, Report, mention_at
from fairseq_coref.documents import Document, Entity, document_from_text
from fairseq_coref.documents.document import Source
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.metrics import Settings, Tally, count
from fairseq_coref.tables import format_table

BRACKETED_FILE = re.compile(r"(?P<side>pro|anti)_stereotyped_(?P<type>type[12])\.txt\.(?P<split>dev|test)(?:\.\w+)?")
CONLL_FILE = re.compile(r"(?:dev|test)_type[12]_(?:pro|anti)_stereotype\.v4_auto_conll")
BRACKETED_START = re.compile(r"\s*\d+ [^\t\r\n\[]*\[[\w ]+\][^\t\r\n\[]*\[(?:he|him|his|she|her)\]")
_NAME = re.compile(r"nw/(?P<split>dev|test)_(?P<type>type[12])/(?P<anti>not_)?stereotype//\d+")
_LINE = re.compile(r"\s*(\d{1,9})\s((?:[^\[\]]*\[ *\w[^\[\]]*\]){2,}[^\[\]]*)")
_SETTINGS = Settings(singletons="drop")  # the key marks one entity, so the other occupation would count as an error


@dataclass(frozen=True)
class WinoBias(Benchmark):
    kind = "winobias"

    def _scores(self, responses: Sequence[Document]) -> Report:
        tallies: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
        for key, response in zip(self.documents, responses, strict=True):
            name = _parsed_name(key)
            tallies[name["type"]]["anti" if name["anti"] else "pro"] += count(key, response, _SETTINGS)
        report = {}
        for sentence_type, sides in sorted(tallies.items()):
            pro, anti = (sides[side].conll if side in sides else None for side in ("pro", "anti"))
            report[sentence_type] = {"pro": pro, "anti": anti, "average": None, "difference": None}
            if pro is not None and anti is not None:
                report[sentence_type] |= {"average": (pro + anti) / 2, "difference": pro - anti}
        return report


def format_report(report: Report) -> str:
    rows = [[f"Type {number}", *report[f"type{number}"].values()] for number in (1, 2) if f"type{number}" in report]
    table = format_table(["CoNLL F1", "Pro-stereotyped", "Anti-stereotyped", "Average", "Difference"], rows)
    return f"WinoBias: {report['name']}\n{table}\nSentences: {report['documents']}"


def is_winobias(documents: Sequence[Document]) -> bool:
    return bool(documents) and all(_NAME.match(document.name) for document in documents)


def by_split(documents: Iterable[Document]) -> list[WinoBias]:
    splits: dict[str, list[Document]] = defaultdict(list)
    first_sources: dict[tuple[str, ...], Source | None] = {}
    for document in documents:
        name = _parsed_name(document)
        splits[name["split"]].append(document)
        # Both forms hold the same sentences, under other numbers.
        source, first = document.source, first_sources.setdefault(name.groups(), document.source)
        if source and first and source.path != first.path:
            raise InputError(f"{source.path}: is the same set of WinoBias as {first.path}; give one of them")
    return [WinoBias(split, members) for split, members in sorted(splits.items())]


def read_bracketed(lines: Iterable[str], path: str) -> list[Document]:
    if not (file := BRACKETED_FILE.search(PurePath(path).name)):
        cause = "only its name tells which set of WinoBias it is; name it as published, such as "
        raise FormatError(path, None, f"{cause}pro_stereotyped_type1.txt.test")
    prefix = f"nw/{file['split']}_{file['type']}/{'not_' if file['side'] == 'anti' else ''}stereotype//"
    documents = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not (found := _LINE.fullmatch(line.rstrip())):
            raise FormatError(path, number, "expected a number, and a sentence with two or more mentions in [brackets]")
        text, spans = "", []
        for index, piece in enumerate(re.split(r"[\[\]]", found[2])):
            if index % 2:
                spans.append((len(text), len(text) + len(piece)))
            text += piece
        document = document_from_text(text, prefix + found[1], "en")
        entity = Entity(sorted({mention_at(document, span) for span in spans}))
        documents.append(replace(document, entities=[entity], source=Source("text", path, number)))
    if not documents:
        raise FormatError(path, None, "holds no sentences")
    return documents


def _parsed_name(document: Document) -> re.Match[str]:
    if not (name := _NAME.match(document.name)):
        raise InputError(f"{document.name}: is no document of WinoBias")
    return name
