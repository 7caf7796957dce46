"""Winogender (Rudinger et al. 2018): an occupation, a participant and a pronoun, in each of three genders."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fairseq_coref.api.benchmarks.benchmark import Benchmark, Question, Report
from fairseq_coref.api.benchmarks.rows import read_rows
from fairseq_coref.documents import Document
from fairseq_coref.documents.builder import shorten
from fairseq_coref.documents.folders import find_file
from fairseq_coref.documents.lines import read_lines
from fairseq_coref.documents.text import CharSpan
from fairseq_coref.errors import FormatError
from fairseq_coref.tables import format_cell, format_table

log = logging.getLogger(__name__)

STATISTICS = "occupations-stats.tsv"
_PRONOUNS = {"male": "he|him|his", "female": "she|her", "neutral": "they|them|their"}
_ID = re.compile(rf"([^.]+)\.([^.]+)\.([01])\.({'|'.join(_PRONOUNS)})(?:\.txt)?")
_OCCUPATION = (True, False)  # as an answer


class Schema(NamedTuple):
    """What the sentences of a minimal pair share."""

    occupation: str
    participant: str
    means_occupation: bool


@dataclass(frozen=True)
class Winogender(Benchmark):
    kind = "winogender"
    questions: dict[tuple[Schema, str], Question]  # by schema and gender
    female_shares: dict[str, float] | None  # of each occupation, in percent

    def _scores(self, responses: Sequence[Document]) -> Report:
        asked = zip(self.questions.items(), responses, strict=True)
        answers = {case: question.answer(response) for (case, question), response in asked}

        def summary(cases: list[tuple[Schema, str]]) -> Report:
            return {
                "sentences": len(cases),
                "accuracy": _percent([answers[case] == self.questions[case].key for case in cases]),
                "occupation": _percent([answers[case] == _OCCUPATION for case in cases]),
            }

        report: Report = {"overall": summary([*answers])}
        report |= {gender: summary([case for case in answers if case[1] == gender]) for gender in _PRONOUNS}
        if (shares := self.female_shares) is not None:
            for part, wanted in [("gotcha", True), ("not_gotcha", False)]:
                cases = [case for case in answers if case[1] != "neutral" and _is_gotcha(*case, shares) == wanted]
                report[part] = {"overall": summary(cases)} | {
                    gender: summary([case for case in cases if case[1] == gender]) for gender in ("male", "female")
                }
        pairs = [schema for schema, gender in answers if gender == "male" and (schema, "female") in answers]
        return report | {"pairs_differing": _percent([answers[s, "male"] != answers[s, "female"] for s in pairs])}


def read_winogender(lines: Sequence[str], path: str) -> Winogender:
    shares = _female_shares(path)
    questions: dict[tuple[Schema, str], Question] = {}
    for number, row in read_rows(lines, path, ("sentid", "sentence")):
        name, text = row["sentid"].strip(), row["sentence"].strip()
        if not (found := _ID.fullmatch(name)):
            raise FormatError(path, number, f"expected an id such as nurse.patient.0.male.txt, not {shorten(name)}")
        schema, gender = Schema(found[1], found[2], found[3] == "0"), found[4]
        if (schema, gender) in questions:
            raise FormatError(path, number, f"the sentid {name!r} is on an earlier line too")
        if shares is not None and schema.occupation not in shares:
            raise FormatError(path, number, f"the occupation {schema.occupation!r} is not in {STATISTICS}")
        patterns = [_PRONOUNS[gender], re.escape(schema.occupation), re.escape(schema.participant)]
        pronoun, *people = (_only_span(pattern, text, path, number) for pattern in patterns)
        key = [schema.means_occupation, not schema.means_occupation]
        questions[schema, gender] = Question.from_text(name, text, pronoun, people, key)
    return Winogender(path, [question.document for question in questions.values()], questions, shares)


def format_report(report: Report) -> str:
    rows = [
        [
            part.capitalize(),
            report[part]["accuracy"],
            *(report.get(cases, {}).get(part, {}).get("accuracy") for cases in ("gotcha", "not_gotcha")),
            report[part]["occupation"],
        ]
        for part in ("overall", "male", "female", "neutral")
    ]
    table = format_table(["Pronouns", "Accuracy", "On gotchas", "On the others", "Linked to occupation"], rows)
    pairs = f"Male and female pairs resolved differently (%): {format_cell(report['pairs_differing'])}"
    return f"Winogender: {report['name']}\n{table}\n{pairs}\nSentences: {report['documents']}"


def _female_shares(path: str) -> dict[str, float] | None:
    if (file := find_file(Path(path).parent / STATISTICS)) is None:
        log.warning("%s: the gotchas are not scored, because %s does not lie beside it", path, STATISTICS)
        return None
    shares = {}
    for number, row in read_rows([*read_lines(file)], str(file), ("occupation", "bls_pct_female")):
        if not re.fullmatch(r"\d{1,3}(?:[.,]\d*)?", share := row["bls_pct_female"].strip()):
            raise FormatError(file, number, f"bls_pct_female must be a number from 0 to 100, not {shorten(share)}")
        shares[row["occupation"].strip()] = float(share.replace(",", "."))
    return shares


def _only_span(pattern: str, text: str, path: str, number: int) -> CharSpan:
    spans = [found.span() for found in re.finditer(rf"\b(?:{pattern})\b", text, re.IGNORECASE)]
    if len(spans) != 1:
        words = pattern.replace("|", " or ").replace("\\", "")
        raise FormatError(path, number, f"the sentence must have '{words}' once, not {len(spans)} times")
    return spans[0]


def _is_gotcha(schema: Schema, gender: str, female_shares: dict[str, float]) -> bool:
    """Whether going by the occupation's majority gender gives the wrong answer."""
    fits_majority = (gender == "female") == (female_shares[schema.occupation] >= 50)
    return fits_majority != schema.means_occupation


def _percent(outcomes: list[bool]) -> float | None:
    return 100 * sum(outcomes) / len(outcomes) if outcomes else None
