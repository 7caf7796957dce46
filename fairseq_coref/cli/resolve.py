"""Find the entities of raw text or of a corpus.

The output's format comes from its name; without one, JSON lines go to standard output.
"""

import argparse
from itertools import islice

from fairseq_coref.cli._reading import add_reading_arguments, input_folder_of, read_inputs
from fairseq_coref.cli._resolving import add_resolving_arguments, check_outputs, load_resolver, resolve, write_resolved
from fairseq_coref.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_resolving_arguments(parser)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("-o", "--output", help="a .jsonl, .conll or .conllu file, gzipped or not")
    parser.add_argument("--num-shards", type=int, default=1, metavar="N", help="deal the documents out to N runs")
    parser.add_argument("--shard-id", type=int, default=0, metavar="K", help="this run takes documents K, K + N, ...")
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output or "-"], args.inputs, args)
    if args.num_shards > 1 and (folder := input_folder_of(args.output or "-", args.inputs)):
        raise InputError(f"{args.output}: lies in the input folder {folder}, where other shards would read it")
    if not 0 <= args.shard_id < args.num_shards:
        raise InputError(
            f"--shard-id counts from 0 and must be below --num-shards {args.num_shards}, not {args.shard_id}"
        )
    documents = read_inputs(args.inputs, args)
    write_resolved(resolve(load_resolver(args), islice(documents, args.shard_id, None, args.num_shards), args), args)
