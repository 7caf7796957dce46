"""Find the entities of raw text or of a corpus.

The output's format comes from its name; without one, JSON lines go to standard output.
"""

import argparse

from fairseq_coref.cli._reading import add_reading_arguments, read_options
from fairseq_coref.cli._resolving import add_resolving_arguments, check_output, load_resolver, resolve, write_resolved
from fairseq_coref.documents import read_documents


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_resolving_arguments(parser)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("-o", "--output", help="a .jsonl, .conll or .conllu file, gzipped or not")
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    check_output(args.output, args.inputs)
    documents = (document for path in args.inputs for document in read_documents(path, read_options(args)))
    write_resolved(resolve(load_resolver(args), documents, args), args)
