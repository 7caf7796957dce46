"""Resolve annotated corpora, and score the result against them.

GAP, WinoBias and Winogender are recognised as published, and get their own metrics by gender. A key's empty nodes
are given to the model, which adds no others, unless --remove-empty-nodes makes it find them.
"""

import argparse
import json
from itertools import chain
from pathlib import Path

from fairseq_coref.cli._reading import add_reading_arguments, read_options
from fairseq_coref.cli._resolving import add_resolving_arguments, check_outputs, load_resolver, resolve, write_resolved
from fairseq_coref.cli._score_tables import format_report
from fairseq_coref.cli._scoring import Annotations, add_scoring_arguments, report_on
from fairseq_coref.documents import Document
from fairseq_coref.documents.zeros import has_zeros, with_nodes_as, without_empty_nodes
from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag_of
from fairseq_coref.metrics.settings import CHOICES

_ONLY_FOR_CORPORA = (*CHOICES, "by", "corpus_per_file", "errors", "bootstrap", "remove_empty_nodes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_resolving_arguments(parser)
    parser.add_argument(
        "data", nargs="+", metavar="DATA", help="a file or folder of a corpus or a benchmark; each is scored apart"
    )
    parser.add_argument("-o", "--output", help="also write the resolved documents to this file")
    parser.add_argument(
        "--remove-empty-nodes", action="store_true", help="hide the key's empty nodes, so that zeros must be found"
    )
    add_reading_arguments(parser)
    add_scoring_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.api.benchmarks import format_benchmark
    from fairseq_coref.api.benchmarks.finding import read_test_sets

    if args.remove_empty_nodes and args.gold_mentions:
        raise InputError("--gold-mentions gives the key's zeros, which --remove-empty-nodes hides; choose one")
    files_in_folders = (file for path in args.data for file in Path(path).rglob("*"))  # benchmarks' files too
    check_outputs([args.output or "-", "-"], args.data, args, files_in_folders)
    keys, benchmarks = read_test_sets(args.data, read_options(args))
    if not keys and (unused := [name for name in _ONLY_FOR_CORPORA if getattr(args, name)]):
        raise InputError(f"{flag_of(unused[0])} is for corpora; a benchmark is scored by its own rules")
    resolver = load_resolver(args)
    resolved: dict[int, Document] = {}  # by the identity of the key, which a corpus and a benchmark may share

    def responses(documents: list[Document]) -> list[Document]:
        for zeros, group in _by_need_of_zeros(documents, args).items():
            if pending := [document for document in group if id(document) not in resolved]:
                inputs = [_as_input(document, args) for document in pending]
                resolved.update(zip(map(id, pending), resolve(resolver, inputs, args, zeros), strict=True))
        return [resolved[id(document)] for document in documents]

    corpora = [Annotations(path, documents, responses(documents)) for path, documents in keys.items()]
    scores = [benchmark.score(responses(benchmark.documents)) for benchmark in benchmarks]
    report = report_on(corpora, args) if corpora else {}
    if args.json:
        print(json.dumps(report | ({"benchmarks": scores} if scores else {}), indent=2))
    else:
        tables = [format_report(report)] if report else []
        print("\n\n".join([*tables, *map(format_benchmark, scores)]))
    if args.output:
        in_order = chain(*keys.values(), *(benchmark.documents for benchmark in benchmarks))
        write_resolved((resolved[identity] for identity in dict.fromkeys(map(id, in_order))), args)


def _as_input(key: Document, args: argparse.Namespace) -> Document:
    return without_empty_nodes(key) if args.remove_empty_nodes else with_nodes_as(key, added=False)


def _by_need_of_zeros(keys: list[Document], args: argparse.Namespace) -> dict[bool, list[Document]]:
    """Zeros are sought only for a corpus that marks them. In any other, each would count as an error."""

    def corpus(key: Document) -> str | None:
        return key.source.path if args.corpus_per_file and key.source else None

    may_add = args.remove_empty_nodes and not args.no_predict_zeros
    marking = {corpus(key) for key in keys if may_add and has_zeros(key)}
    return {zeros: [key for key in keys if (corpus(key) in marking) == zeros] for zeros in (False, True)}
