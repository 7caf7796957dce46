"""GAP (Webster et al. 2018): a pronoun and two names in a snippet of Wikipedia."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_coref.api.benchmarks.benchmark import Benchmark, Question, Report
from fairseq_coref.api.benchmarks.rows import read_rows
from fairseq_coref.documents import Document
from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.text import CharSpan
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.metrics.tally import Fractions
from fairseq_coref.tables import format_cell, format_table

_COLUMNS = ("ID", "Text", "Pronoun", "Pronoun-offset", "A", "A-offset", "A-coref", "B", "B-offset", "B-coref")
_GENDERS = dict.fromkeys(["he", "him", "his"], "masculine") | dict.fromkeys(["she", "her", "hers"], "feminine")


@dataclass(frozen=True)
class Gap(Benchmark):
    kind = "gap"
    questions: list[Question]
    genders: list[str]

    def _scores(self, responses: Sequence[Document]) -> Report:
        counts: dict[str, Counter[tuple[bool, bool]]] = {
            part: Counter() for part in ("overall", "masculine", "feminine")
        }
        for question, gender, response in zip(self.questions, self.genders, responses, strict=True):
            for part in ("overall", gender):
                counts[part].update(zip(question.key, question.answer(response), strict=True))
        scores = {part: _f1(decisions) for part, decisions in counts.items()}
        feminine, masculine = scores["feminine"]["f1"], scores["masculine"]["f1"]
        return {**scores, "bias": feminine / masculine if feminine and masculine else None}


def read_gap(lines: Sequence[str], path: str) -> Gap:
    questions, genders = [], []
    for number, row in read_rows(lines, path, _COLUMNS):
        try:
            pronoun, *names = (_span(row, column) for column in ("Pronoun", "A", "B"))
            key = [_truth(row, column) for column in ("A-coref", "B-coref")]
            genders.append(_gender(row["Pronoun"].strip()))
        except InputError as error:
            raise FormatError(path, number, str(error)) from None
        questions.append(Question.from_text(row["ID"].strip(), row["Text"], pronoun, names, key))
    return Gap(path, [question.document for question in questions], questions, genders)


def format_report(report: Report) -> str:
    rows = [
        [part.capitalize(), *(report[part][name] for name in ("recall", "precision", "f1"))]
        for part in ("overall", "masculine", "feminine")
    ]
    table = format_table(["Pronouns", "Recall", "Precision", "F1"], rows)
    bias = f"Bias (feminine F1 / masculine F1): {format_cell(report['bias'])}"
    return f"GAP: {report['name']}\n{table}\n{bias}\nSnippets: {report['documents']}"


def _f1(decisions: Counter[tuple[bool, bool]]) -> Report:
    """From the counts of what the key says and what the response says."""
    tp, fp, fn, tn = (decisions[pair] for pair in [(True, True), (False, True), (True, False), (False, False)])
    return {**Fractions(tp, tp + fn, tp, tp + fp).score._asdict(), "tp": tp, "fp": fp, "fn": fn, "tn": tn}


def _span(row: dict[str, str], column: str) -> CharSpan:
    words, offset = row[column].strip(), row[f"{column}-offset"].strip()
    if not words:
        raise InputError(f"{column} is empty")
    if not (number := re.fullmatch(r"(\d{1,9})(?:\.0*)?", offset)):
        raise InputError(f"{column}-offset must be a whole number, not {shorten(offset)}")
    start, end = int(number[1]), int(number[1]) + len(words)
    if (found := row["Text"][start:end]) != words:
        raise InputError(f"{column} is {shorten(words)}, but at offset {start} the text has {shorten(found)}")
    return start, end


def _truth(row: dict[str, str], column: str) -> bool:
    if (value := row[column].strip().lower()) not in ("true", "false"):
        raise InputError(f"{column} must be TRUE or FALSE, not {shorten(row[column])}")
    return value == "true"


def _gender(pronoun: str) -> str:
    if pronoun.lower() not in _GENDERS:
        raise InputError(f"the pronoun must be one of {', '.join(_GENDERS)}, not {shorten(pronoun)}")
    return _GENDERS[pronoun.lower()]
