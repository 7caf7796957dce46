"""Find the entities of raw text or of a corpus.

The output's format comes from its name; without one, JSON lines go to standard output. A run with -o that was stopped
goes on when the same command is given again.
"""

import argparse

from fairseq_coref.api.batches import Resolve
from fairseq_coref.cli._batches import add_job_arguments, run_as_job
from fairseq_coref.cli._reading import OUTPUT_NAMES, add_reading_arguments, read_options
from fairseq_coref.cli._resolving import add_resolving_arguments, loading_options, resolving_options
from fairseq_coref.documents.formats.detection import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_resolving_arguments(parser)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("-o", "--output", help=OUTPUT_NAMES)
    parser.add_argument("--output-format", choices=list(FORMATS), help="default: by the name")
    parser.add_argument(
        "--scores", action="store_true", help="add scored_entities: each one's main mention, and its mentions' scores"
    )
    add_job_arguments(parser, changes_text=False)
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    task = Resolve(
        args.model,
        text_field=args.text_field,
        id_field=args.id_field,
        reading=read_options(args),
        loading=loading_options(args),
        options=resolving_options(args),
        scores=args.scores,
        format=args.output_format,
    )
    run_as_job(task, args.inputs, args)
