"""Convert between CoNLL, CoNLL-U and JSON lines, or tokenise raw text into them.

The inputs' formats are told from their content, and the output's from its name. Whatever the output cannot hold is
counted in a warning.
"""

import argparse
from pathlib import Path

from fairseq_coref.cli._reading import add_reading_arguments, read_inputs, refuse_earlier_output
from fairseq_coref.documents import write_documents
from fairseq_coref.documents.formats import CORPUS_FORMATS
from fairseq_coref.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("output", metavar="OUTPUT", help="a .conll, .conllu or .jsonl file, gzipped or not, or -")
    parser.add_argument("--output-format", choices=list(CORPUS_FORMATS), help="default: by the name, or jsonl for -")
    parser.add_argument("--overwrite", action="store_true", help="let several inputs replace an existing OUTPUT")
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    if len(args.inputs) > 1 and Path(args.output).is_file() and not args.overwrite:  # as in `convert *.conll`
        raise InputError(f"{args.output}: exists and may be meant as an input; pass --overwrite if it is the output")
    refuse_earlier_output(args.output, args.inputs)
    write_documents(read_inputs(args.inputs, args), args.output, args.output_format)
