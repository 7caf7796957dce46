"""A score report as tables of plain text."""

from collections.abc import Sequence
from os.path import commonprefix

from fairseq_coref.metrics.report import Report
from fairseq_coref.tables import format_table

LABELS = {
    "muc": "MUC",
    "bcub": "B-cubed",
    "ceafe": "CEAF-e",
    "ceafm": "CEAF-m",
    "blanc": "BLANC",
    "lea": "LEA",
    "mentions": "Mentions",
    "mor": "Mention overlap",
    "zero": "Zero anaphors",
    "zero_parent": "Zeros",
    "zero_relation": "Zeros with relation",
    "discontinuous": "Discontinuous",
    "conll": "CoNLL",
}
# Of a table with a row for each part, as far as any part has them.
_COLUMNS = ("muc", "bcub", "ceafe", "ceafm", "blanc", "lea", "mentions", "zero_parent", "discontinuous", "conll")


def format_report(report: Report) -> str:
    """The details come first, so that a terminal ends up showing the totals."""
    corpora = report.get("by_corpus", [])
    folder = shared_folder([corpus["name"] for corpus in corpora])
    sections = []
    if "by_document" in report:
        sections.append(_parts("Document", _named(report["by_document"], folder if corpora else None)))
    if "by_genre" in report:
        genres = _named(report["by_genre"], folder if corpora else None)
        sections.append(_parts("Genre", [*genres, ("Macro average", report["genre_average"])]))
    if "errors" in report:
        sections += _errors(report["errors"])
    if corpora:
        named = [(corpus["name"].removeprefix(folder), corpus) for corpus in corpora]
        sections.append(_parts("Corpus", [*named, ("Macro average", report)]))
    sections.append(_totals(report, "Macro average" if corpora else ""))
    footer = [f"Documents: {report['documents']}", f"Signature: {report['signature']}"]
    if "resampling" in report:
        footer.insert(1, "Resamples: {resamples}, seed {seed}".format(**report["resampling"]))
    return "\n\n".join([*sections, "\n".join(footer)])


def shared_folder(paths: Sequence[str]) -> str:
    """The leading folders that all have, with the last slash."""
    shared = commonprefix([path.rstrip("/") for path in paths])  # noqa: RUF071
    return shared[: shared.rfind("/") + 1]


def _named(rows: Sequence[Report], folder: str | None) -> list[tuple[str, Report]]:
    """With a `folder`, each name follows that of its corpus."""
    return [(("" if folder is None else f"{row['corpus'].removeprefix(folder)}: ") + row["name"], row) for row in rows]


def _totals(report: Report, title: str) -> str:
    rows = [
        {
            title: label,
            "Recall": "" if name == "conll" else f"{report[name]['recall']:.2f}",
            "Precision": "" if name == "conll" else f"{report[name]['precision']:.2f}",
            "F1": _f1(report, name),
            **_uncertainty(report, name),
        }
        for name, label in LABELS.items()
        if name in report
    ]
    return _table(rows)


def _parts(title: str, parts: Sequence[tuple[str, Report]]) -> str:
    columns = [column for column in _COLUMNS if any(column in part for _, part in parts)]
    rows = [
        {
            f"{title} (F1)": name,
            **({} if title == "Document" else {"Documents": str(part["documents"])}),
            **{LABELS[column]: _f1(part, column) if column in part else "-" for column in columns},
            **_uncertainty(part, "conll"),
        }
        for name, part in parts
    ]
    return _table(rows)


def _f1(report: Report, name: str) -> str:
    return f"{report[name] if name == 'conll' else report[name]['f1']:.2f}"


def _uncertainty(report: Report, name: str) -> dict[str, str]:
    cells = {}
    if "intervals" in report:
        cells["95% interval"] = "{:.2f} to {:.2f}".format(*report["intervals"][name])
    if "comparison" in report:
        comparison = report["comparison"][name]
        cells["Baseline"] = f"{comparison['baseline']:.2f}"
        cells["Difference"] = f"{comparison['difference']:+.2f}"
        cells["Its 95% interval"] = "{:+.2f} to {:+.2f}".format(*comparison["interval"])
        cells["p"] = f"{max(comparison['p_value'], 0.0001):.4f}"
    return cells


def _errors(errors: Report) -> list[str]:
    counts = [
        {"Error": name.replace("_", " ").capitalize(), "Count": str(number)}
        for name, number in errors.items()
        if isinstance(number, int)
    ]
    examples = [
        [{title: words, "Count": str(number)} for words, number in errors[name]]
        for name, title in (("most_missed", "Most often missed"), ("most_extra", "Most often extra"))
    ]
    distances = [
        {"Sentences to antecedent": row["sentences"], "Links": str(row["links"]), "Recall": f"{row['recall']:.2f}"}
        for row in errors["recall_by_distance"]
    ]
    return [_table(rows) for rows in (counts, *examples, distances) if rows]


def _table(rows: Sequence[dict[str, str]]) -> str:
    return format_table(list(rows[0]), (row.values() for row in rows))
