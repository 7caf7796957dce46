"""Convert between CoNLL, CoNLL-U and JSON lines, or tokenise raw text into them.

The inputs' formats are told from their names and content, and the output's from its name. Whatever the output cannot
hold is counted in a warning.
"""

import argparse
from pathlib import Path

from fairseq_coref.cli._reading import add_reading_arguments, protect_inputs, read_inputs
from fairseq_coref.documents import write_documents
from fairseq_coref.documents.formats.detection import CORPUS_FORMATS
from fairseq_coref.documents.predictions import with_predictions
from fairseq_coref.documents.writing import choose_format
from fairseq_coref.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("output", metavar="OUTPUT", help="a .conll, .conllu or .jsonl file, gzipped or not, or -")
    parser.add_argument("--output-format", choices=list(CORPUS_FORMATS), help="default: by the name, or jsonl for -")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing OUTPUT")
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    format = choose_format(args.output, args.output_format)
    protect_inputs([args.output], args.inputs, args)
    output = Path(args.output)
    if args.output != "-" and output.is_file() and output.stat().st_size and not args.overwrite:  # `convert *.conll`
        raise InputError(f"{output}: exists, and the last argument is the output; pass --overwrite to replace it")
    documents = read_inputs(args.inputs, args)
    if format is not CORPUS_FORMATS["jsonl"]:  # which has room for both the gold entities and the predictions
        documents = with_predictions(documents)
    write_documents(documents, args.output, args.output_format)
