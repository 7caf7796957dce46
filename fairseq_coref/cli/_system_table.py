"""The reports of several systems as one table for a paper."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairseq_coref.cli._score_tables import LABELS, shared_folder
from fairseq_coref.errors import InputError
from fairseq_coref.metrics.report import Report
from fairseq_coref.tables import csv_line, format_table, latex_table, markdown_table

FORMATS = ("text", "markdown", "csv", "latex")
_USUAL_METRICS = ("muc", "bcub", "ceafe", "lea", "zero_parent", "discontinuous", "conll")  # those that the key has
_SMALLEST_P = 0.0001  # that four decimals show


class _Figure(NamedTuple):
    column: str
    value: float | None
    interval: Sequence[float] | None


def format_systems(systems: Sequence[Report], format: str, metrics: Sequence[str] | None, all_intervals: bool) -> str:
    """Each report has its system's `name`. The last of `metrics` is the one that is tested."""
    metrics = metrics or [metric for metric in _USUAL_METRICS if metric in systems[0]]
    for metric in metrics:
        if not any(metric in system for system in systems):
            raise InputError(f"--metrics {metric}: the key, or one of its corpora, has nothing for it to score")
    if format == "csv":
        return "\n".join(map(csv_line, _csv_rows(systems, metrics)))
    headers = ["System", *(figure.column for figure in _figures(systems[0], metrics))]
    rows = [[system["name"], *_score_cells(system, metrics, all_intervals)] for system in systems]
    if len(systems) > 1:
        headers += ["Difference", "p"]
        rows = [row + _test_cells(system, metrics[-1]) for row, system in zip(rows, systems, strict=True)]
    note, signature = _note(systems, metrics[-1]), systems[0]["signature"]
    if format == "latex":
        return "\n".join([latex_table(headers, rows), *(f"% {line}" for line in note), f"% Signature: {signature}"])
    if format == "markdown":
        return "\n".join([markdown_table(headers, rows), "", *note, f"Signature: `{signature}`"])
    return "\n".join([format_table(headers, rows), "", *note, f"Signature: {signature}"])


def _figures(system: Report, metrics: Sequence[str]) -> list[_Figure]:
    """The last metric for each corpus, if there are several, and then every metric."""

    def figure(column: str, report: Report, metric: str) -> _Figure:
        score = report.get(metric)
        return _Figure(column, score["f1"] if isinstance(score, dict) else score, report["intervals"].get(metric))

    corpora = system.get("by_corpus", [])
    folder = shared_folder([corpus["name"] for corpus in corpora])
    return [
        *(figure(corpus["name"].removeprefix(folder), corpus, metrics[-1]) for corpus in corpora),
        *(figure(LABELS[metric], system, metric) for metric in metrics),
    ]


def _score_cells(system: Report, metrics: Sequence[str], all_intervals: bool) -> list[str]:
    *others, last = _figures(system, metrics)
    shown = [*(figure if all_intervals else figure._replace(interval=None) for figure in others), last]
    return [_cell(figure.value, figure.interval, ".2f") for figure in shown]


def _test_cells(system: Report, metric: str) -> list[str]:
    if not (test := system.get("comparison", {}).get(metric)):
        return ["", ""]
    return [_cell(test["difference"], test["interval"], "+.2f"), f"{max(test['p_value'], _SMALLEST_P):.4f}"]


def _cell(value: float | None, interval: Sequence[float] | None, spec: str) -> str:
    if value is None:
        return "-"
    return f"{value:{spec}}" + (f" ({interval[0]:{spec}}, {interval[1]:{spec}})" if interval else "")


def _note(systems: Sequence[Report], metric: str) -> list[str]:
    first = systems[0]
    lines = ["F1, with 95% bootstrap intervals in brackets."]
    if "by_corpus" in first:
        lines.append(f"A corpus's column gives its {LABELS[metric]} score, and the others are macro averages.")
    if len(systems) > 1:
        lines.append(f"Difference: in {LABELS[metric]}, from the first row. p: two-sided paired randomisation test.")
    lines.append("Documents: {documents}. Resamples: {resamples}, seed {seed}.".format(**first, **first["resampling"]))
    return lines


def _csv_rows(systems: Sequence[Report], metrics: Sequence[str]) -> Iterator[list[object]]:
    for system in systems:
        test = system.get("comparison", {}).get(metrics[-1], {})
        figures = [*_figures(system, metrics), _Figure("Difference", test.get("difference"), test.get("interval"))]
        if system is systems[0]:
            columns = (figure.column + end for figure in figures for end in ("", " low", " high"))
            yield ["System", *columns, "p", "Documents", "Resamples", "Seed", "Signature"]
        values = [value for figure in figures for value in (figure.value, *(figure.interval or (None, None)))]
        values.append(max(test["p_value"], _SMALLEST_P) if test else None)
        rounded = (None if value is None else round(value, 4) for value in values)
        yield [system["name"], *rounded, system["documents"], *system["resampling"].values(), system["signature"]]
