"""Count a corpus's documents, words and mentions, and how many mentions a span width can reach.

A mention is reachable if it is continuous, lies within one sentence, is not too wide and repeats no other's span.
"""

import argparse
import json
from typing import Any

from fairseq_coref.cli._reading import add_reading_arguments, read_inputs
from fairseq_coref.documents.names import names_of_files
from fairseq_coref.documents.statistics import Statistics
from fairseq_coref.tables import format_table

_DEFAULT_WIDTHS = [10, 20, 30]
_LABELS = {"cross_sentence_mentions": "mentions across sentences", "longest_document": "words in longest document"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument(
        "--max-span-words",
        type=_parse_widths,
        action="extend",
        metavar="N,...",
        help="span widths to count the reachable mentions for (default: 10,20,30)",
    )
    parser.add_argument("--json", action="store_true", help="print the totals, and each input's counts under 'inputs'")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    widths = sorted(set(args.max_span_words or _DEFAULT_WIDTHS))
    total, summaries = Statistics(), {}
    for path in dict.fromkeys(args.inputs):
        statistics = Statistics()
        for document in read_inputs([path], args):
            statistics.add(document)
            total.add(document)
        summaries[path] = _summary(statistics, widths)
    if args.json:
        print(json.dumps({**_summary(total, widths), "inputs": summaries}, indent=2))
    else:
        columns = list(zip(names_of_files(summaries).values(), summaries.values(), strict=True))
        print(_table([*columns, ("total", _summary(total, widths))] if len(columns) > 1 else columns))


def _parse_widths(text: str) -> list[int]:
    items = text.split(",")
    if not all(item.strip().isdecimal() and int(item) for item in items):
        raise argparse.ArgumentTypeError(f"expected numbers of words above 0, as in 10,30: {text!r}")
    return list(map(int, items))


def _summary(statistics: Statistics, widths: list[int]) -> dict[str, Any]:
    reachable = {width: statistics.reachable(width) for width in widths}
    return {**statistics.counts, "longest_document": statistics.longest_document, "reachable_mentions": reachable}


def _table(summaries: list[tuple[str, dict[str, Any]]]) -> str:
    columns = [_cells(summary) for _, summary in summaries]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    return format_table(["", *(name for name, _ in summaries)], rows)


def _cells(summary: dict[str, Any]) -> dict[str, str]:
    counts = {key: value for key, value in summary.items() if isinstance(value, int)}
    cells = {_LABELS.get(key, key.replace("_", " ")): f"{value:,}" for key, value in counts.items()}
    for width, count in summary["reachable_mentions"].items():
        share = f" ({count / counts['mentions']:.1%})" if counts["mentions"] else ""
        cells[f"reachable at width {width}"] = f"{count:,}{share}"
    return cells
