"""List who and what a text is about, the most mentioned first.

Each entity gets a row: its main name, other names, number of mentions, pronouns and first place.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from fairseq_coref.api.entities import FORMATS, EntityRow, list_entities
from fairseq_coref.cli._reading import add_reading_arguments, protect_inputs, read_inputs
from fairseq_coref.cli._resolving import add_resolving_arguments, load_resolver, resolving_options
from fairseq_coref.documents.joining import join_documents
from fairseq_coref.errors import InputError
from fairseq_coref.output import write_lines
from fairseq_coref.pretrained.names import model_files

log = logging.getLogger(__name__)

_BY_SUFFIX = {".csv": "csv", ".json": "json", ".txt": "table"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_resolving_arguments(parser)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("-o", "--output", default="-", help="a .csv, .json or .txt file (default: standard output)")
    parser.add_argument("--format", choices=list(FORMATS), help="default: by the output's name, or else table")
    parser.add_argument("--one-document", action="store_true", help="read all inputs as one text, such as chapters")
    parser.add_argument("--min-mentions", type=int, default=1, metavar="N", help="leave out entities that have fewer")
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    suffix = Path(args.output.lower().removesuffix(".gz")).suffix
    format = args.format or ("table" if args.output == "-" else _BY_SUFFIX.get(suffix))
    if format is None:
        raise InputError(f"{args.output}: the name tells no format; end it in .csv, .json or .txt, or pass --format")
    protect_inputs([args.output], args.inputs, args, model_files(args.model, args.encoder, args.layer_cache))
    write_lines(args.output, _lines(args, format))


def _lines(args: argparse.Namespace, format: str) -> Iterator[str]:
    """The work starts when the first line is asked for, so after the output has been opened."""
    rows = [row for row in _rows(args) if row.mentions >= args.min_mentions]
    if not rows:
        log.warning("found no entities to list")
    lines = FORMATS[format](rows)
    if format == "csv" and args.output != "-":
        yield "\ufeff" + next(lines)  # without this mark, Excel misreads all but ASCII
    yield from lines


def _rows(args: argparse.Namespace) -> Iterator[EntityRow]:
    from tqdm import tqdm

    documents = list(read_inputs(args.inputs, args))
    if args.one_document:
        documents = [join_documents(documents)]
    if args.gold_mentions and not any(document.entities for document in documents):
        raise InputError("--gold-mentions: the input has no mentions")
    results = load_resolver(args)(iter(documents), **resolving_options(args))
    total = sum(len(document.words) for document in documents)
    with tqdm(desc="resolving", total=total, unit=" words", disable=args.no_progress_bar) as progress:
        for result in results:
            progress.update(len(result.words))
            yield from list_entities(result)
