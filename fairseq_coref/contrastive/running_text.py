"""The accuracy of pronouns in real output, at the mix that running text has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from fairseq_coref.augment.gender import translation_of_it
from fairseq_coref.contrastive.accuracy import compare
from fairseq_coref.languages.agreement import FEMININE, MASCULINE, NEUTER, Agreement
from fairseq_coref.tables import format_table

_CLASSES = {
    NEUTER: {NEUTER},
    MASCULINE: {MASCULINE},
    FEMININE: {FEMININE},
    "gendered": {MASCULINE, FEMININE},
    "all": {NEUTER, MASCULINE, FEMININE},
}


class Case(NamedTuple):
    """A sentence whose one "it" has one pronoun in the reference."""

    place: tuple[int, int]  # its document and its sentence, from 0
    source: str
    gender: str


def find_cases(documents: Sequence[Sequence[tuple[str, str]]], agreement: Agreement) -> list[Case]:
    return [
        Case((number, place), source, pronoun.gender)
        for number, document in enumerate(documents)
        for place, (source, reference) in enumerate(document)
        if (pronoun := translation_of_it(source, reference, agreement))
    ]


def judge(cases: Sequence[Case], translations: Sequence[str], agreement: Agreement) -> list[bool]:
    """A translation without one pronoun for "it", such as "Das ist gut", agrees with no noun, and counts as neuter."""
    found = (translation_of_it(case.source, text, agreement) for case, text in zip(cases, translations, strict=True))
    return [case.gender == (pronoun.gender if pronoun else NEUTER) for case, pronoun in zip(cases, found, strict=True)]


def figures(cases: Sequence[Case], outcomes: Sequence[bool], baseline: Sequence[bool] | None) -> dict[str, Any]:
    """For each class that occurs, in percent. Intervals are Wilson's, at 95%."""
    from scipy.stats import binomtest

    rows = {}
    for name, genders in _CLASSES.items():
        if not (members := [number for number, case in enumerate(cases) if case.gender in genders]):
            continue
        own, total = [outcomes[number] for number in members], len(members)
        interval = binomtest(sum(own), total).proportion_ci(method="wilson")
        rows[name] = {"cases": total, "accuracy": 100 * sum(own) / total, "interval": [100 * end for end in interval]}
        if baseline is not None:
            paired = compare(own, [baseline[number] for number in members])
            rows[name] |= {
                "baseline": 100 * paired.baseline_correct / total,
                "wins": paired.wins,
                "losses": paired.losses,
                "difference_interval": [100 * end for end in paired.interval],
                "p_value": paired.p_value,
            }
    return rows


def format_figures(rows: dict[str, Any]) -> str:
    def cells(row: dict[str, Any]) -> list[str | float]:
        own = [row["cases"], f"{row['accuracy']:.1f}", "{:.1f} to {:.1f}".format(*row["interval"])]
        if "baseline" not in row:
            return own
        gain = "{:+.1f} to {:+.1f}".format(*row["difference_interval"])
        return [*own, f"{row['baseline']:.1f}", row["wins"], row["losses"], gain, f"{row['p_value']:.2g}"]

    headers = ["it", "cases", "right", "95%", "baseline", "won", "lost", "gain, 95%", "p"]
    table = [[name, *cells(row)] for name, row in rows.items()]
    return format_table(headers[: len(table[0])], table)
