"""Score a system's coreference against a key.

KEY and RESPONSE are files or folders in any corpus format, with the same documents and words. Further pairs are further
corpora, which get a macro average. Where JSON lines hold predictions beside the gold clusters, a response or baseline
is scored by its predictions. --clusters-field applies to responses and baselines only.
"""

import argparse
import json
from dataclasses import replace

from fairseq_coref.cli._reading import add_reading_arguments, read_options
from fairseq_coref.cli._score_tables import format_report
from fairseq_coref.cli._scoring import Annotations, add_scoring_arguments, report_on
from fairseq_coref.documents import Document, read_documents
from fairseq_coref.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", help="the gold annotation")
    parser.add_argument("response", metavar="RESPONSE", help="the system's annotation")
    parser.add_argument("more", metavar="KEY RESPONSE", nargs="*", default=[], help="further corpora")
    parser.add_argument(
        "--baseline",
        action="append",
        metavar="RESPONSE",
        help="a second system's annotation, for a paired test of the difference; once for each corpus",
    )
    add_scoring_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if len(args.more) % 2:
        raise InputError(
            f"{args.more[-1]}: a key without a response; files come in pairs, and a second system follows --baseline"
        )
    keys, responses = [args.key, *args.more[::2]], [args.response, *args.more[1::2]]
    baselines = args.baseline or [None] * len(keys)
    if len(baselines) != len(keys):
        raise InputError(f"give --baseline once for each corpus: {len(keys)} expected, {len(baselines)} given")
    options = read_options(args)

    def read(path: str, clusters_field: str | None = options.clusters_field) -> list[Document]:
        return list(read_documents(path, replace(options, clusters_field=clusters_field)))

    corpora = [
        Annotations(key, read(key, None), read(response), None if baseline is None else read(baseline))
        for key, response, baseline in zip(keys, responses, baselines, strict=True)
    ]
    report = report_on(corpora, args)
    print(json.dumps(report, indent=2) if args.json else format_report(report))
