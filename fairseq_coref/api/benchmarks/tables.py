"""A benchmark's report as a table of plain text."""

from fairseq_coref.api.benchmarks.benchmark import Report
from fairseq_coref.tables import format_cell, format_table


def format_benchmark(report: Report) -> str:
    return {"gap": _gap, "winobias": _winobias, "winogender": _winogender}[report["benchmark"]](report)


def _gap(report: Report) -> str:
    rows = [
        [part.capitalize(), *(report[part][name] for name in ("recall", "precision", "f1"))]
        for part in ("overall", "masculine", "feminine")
    ]
    table = format_table(["Pronouns", "Recall", "Precision", "F1"], rows)
    bias = f"Bias (feminine F1 / masculine F1): {format_cell(report['bias'])}"
    return f"GAP: {report['name']}\n{table}\n{bias}\nSnippets: {report['documents']}"


def _winobias(report: Report) -> str:
    rows = [[f"Type {number}", *report[f"type{number}"].values()] for number in (1, 2) if f"type{number}" in report]
    table = format_table(["CoNLL F1", "Pro-stereotyped", "Anti-stereotyped", "Average", "Difference"], rows)
    return f"WinoBias: {report['name']}\n{table}\nSentences: {report['documents']}"


def _winogender(report: Report) -> str:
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
