"""Score a system's coreference against a key.

KEY and RESPONSE are files or folders in any corpus format, with the same documents and words. Further pairs are further
corpora, which get a macro average. With --table, all files after KEY are responses, and each gets a row. Where JSON
lines hold predictions beside the gold clusters, a response or baseline is scored by its predictions. --clusters-field
applies to responses and baselines only.
"""

import argparse
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from fairseq_coref.cli._reading import add_reading_arguments, read_options
from fairseq_coref.cli._score_tables import LABELS, format_report, shared_folder
from fairseq_coref.cli._scoring import Annotations, add_scoring_arguments, report_on, reports_on_systems
from fairseq_coref.cli._system_table import FORMATS, format_systems
from fairseq_coref.documents import Document, read_documents
from fairseq_coref.errors import InputError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold annotation")
    parser.add_argument("response", metavar="RESPONSE", help="the system's annotation")
    parser.add_argument(
        "more", metavar="MORE", nargs="*", default=[], help="further pairs of KEY and RESPONSE; with --table, responses"
    )
    parser.add_argument(
        "--baseline",
        action="append",
        metavar="RESPONSE",
        help="a second system's annotation, for a paired test of the difference; once for each corpus",
    )
    table = parser.add_argument_group("a table of systems")
    table.add_argument(
        "--table",
        nargs="?",
        const="text",
        choices=[*FORMATS, "json"],
        help="a row for each response, with an interval and a paired test against the first (alone: text)",
    )
    table.add_argument("--names", nargs="+", metavar="NAME", help="of the rows (default: those of the files)")
    table.add_argument(
        "--metrics",
        nargs="+",
        choices=list(LABELS),
        metavar="METRIC",
        help=f"the columns, of which the last is tested: {', '.join(LABELS)}",
    )
    add_scoring_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    print(_table(args) if args.table else _report(args))


def _report(args: argparse.Namespace) -> str:
    if args.names or args.metrics:
        raise InputError(f"{'--names' if args.names else '--metrics'} goes with --table")
    if len(args.more) % 2:
        raise InputError(
            f"{args.more[-1]}: a key without a response; files come in pairs, unless --table makes all but the first "
            "responses. A second system may follow --baseline"
        )
    keys, responses = [args.key, *args.more[::2]], [args.response, *args.more[1::2]]
    baselines = args.baseline or [None] * len(keys)
    if len(baselines) != len(keys):
        raise InputError(f"give --baseline once for each corpus: {len(keys)} expected, {len(baselines)} given")
    read = partial(_read, args)
    corpora = [
        Annotations(key, read(key, is_key=True), read(response), None if baseline is None else read(baseline))
        for key, response, baseline in zip(keys, responses, baselines, strict=True)
    ]
    report = report_on(corpora, args)
    others = (corpus for corpus in corpora if corpus.name != args.key)
    if twin := next((corpus.name for corpus in others if _texts(corpus.keys) == _texts(corpora[0].keys)), None):
        log.warning("%s is read as a second key for the same texts; if it is a response, add --table", twin)
    return json.dumps(report, indent=2) if args.json else format_report(report)


def _table(args: argparse.Namespace) -> str:
    format = "json" if args.json else args.table
    if args.table not in ("text", format):
        raise InputError(f"choose one of --json and --table {args.table}")
    if format != "json" and (args.by or args.errors):
        raise InputError(f"{'--by' if args.by else '--errors'} does not fit into one table; use --table json")
    if len(args.baseline or ()) > 1:
        raise InputError("a table has one key, so give --baseline once")
    paths, names = _rows(args)
    keys = _read(args, args.key, is_key=True)
    reports = reports_on_systems([(path, Annotations(args.key, keys, _read(args, path))) for path in paths], args)
    systems = [{"name": name, "path": path, **each} for name, path, each in zip(names, paths, reports, strict=True)]
    if format == "json":
        shared = {key: reports[0][key] for key in ("documents", "signature", "resampling")}
        return json.dumps({"systems": systems, **shared}, indent=2)
    return format_systems(systems, format, args.metrics, all_intervals=args.bootstrap)


def _rows(args: argparse.Namespace) -> tuple[list[str], list[str]]:
    """The path and the name of each row, with the baseline first, be it one of the responses or not."""
    paths, first = [args.response, *args.more], 0
    for baseline in args.baseline or ():
        places = [Path(path).resolve() for path in paths]
        if (place := Path(baseline).resolve()) in places:
            first = places.index(place)
        else:
            paths.insert(0, baseline)
    folder = shared_folder(paths)
    names = list(args.names or (path.removeprefix(folder) for path in paths))
    if len(names) != len(paths):
        raise InputError(
            f"--names needs a name for each of {', '.join(paths)}: {len(paths)} expected, {len(names)} given"
        )
    for column in (paths, names):
        column.insert(0, column.pop(first))
    return paths, names


def _read(args: argparse.Namespace, path: str, is_key: bool = False) -> list[Document]:
    options = read_options(args)
    return list(read_documents(path, replace(options, clusters_field=None) if is_key else options))


def _texts(documents: Sequence[Document]) -> set[str]:
    return {"".join(document.real_words) for document in documents}
