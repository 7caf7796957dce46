"""Convert between CoNLL, CoNLL-U, JSON lines and the formats of annotation tools, or tokenise raw text into them.

The inputs' formats are told from their names and content, and the output's from its name. Whatever the output cannot
hold is counted in a warning.
"""

import argparse
from pathlib import Path

from fairseq_coref.cli._reading import OUTPUT_NAMES, add_reading_arguments, protect_inputs, read_inputs
from fairseq_coref.documents import write_documents
from fairseq_coref.documents.formats.detection import FORMATS
from fairseq_coref.documents.predictions import with_predictions
from fairseq_coref.documents.writing import Output
from fairseq_coref.documents.zeros import without_empty_nodes
from fairseq_coref.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("output", metavar="OUTPUT", help=f"{OUTPUT_NAMES}; or -")
    parser.add_argument("--output-format", choices=list(FORMATS), help="default: by the name, or jsonl for -")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing OUTPUT")
    parser.add_argument(
        "--blind", action="store_true", help="leave out all entities and empty nodes, as in a shared task's input"
    )
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    target = Output.named(args.output, args.output_format)
    protect_inputs([args.output], args.inputs, args)
    output = Path(args.output)
    has_content = (
        any(output.iterdir()) if target.is_folder and output.is_dir() else output.is_file() and output.stat().st_size
    )
    if args.output != "-" and has_content and not args.overwrite:  # `convert *.conll`
        raise InputError(f"{output}: exists, and the last argument is the output; pass --overwrite to replace it")
    documents = read_inputs(args.inputs, args)
    if args.blind:
        documents = (without_empty_nodes(document.with_entities([])) for document in documents)
    elif target.format != "jsonl":  # which has room for both the gold entities and the predictions
        documents = with_predictions(documents)
    write_documents(documents, args.output, args.output_format)
