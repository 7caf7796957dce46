"""Compare how close models put parallel and non-parallel text of two languages.

Prints, for each model, the mean cosine similarity of the mean-pooled vectors of documents.
"""

import argparse
import json

from fairseq_coref.errors import InputError
from fairseq_coref.tables import format_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help="a checkpoint, its export, or an encoder")
    parser.add_argument("--source", required=True, metavar="FILE", help="one sentence a line")
    parser.add_argument("--target", required=True, metavar="FILE", help="its translation, line by line")
    parser.add_argument("--lines", type=int, default=10, help="lines that make a document (default: %(default)s)")
    parser.add_argument("--documents", type=int, default=1000, help="use only the first ones (default: %(default)s)")
    parser.add_argument("--segment-pieces", type=int, default=256, help="subwords that an encoder reads (default: 256)")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.devices import usable_device
    from fairseq_coref.tools.similarity import measure, read_pairs

    if args.lines < 1 or args.documents < 2:
        raise InputError("--lines must be 1 or more, and --documents 2 or more")
    pairs, device = read_pairs(args.source, args.target, args.lines, args.documents), usable_device(args.device)
    rows = {model: measure(model, pairs, device, args.segment_pieces) for model in args.models}
    if args.json:
        print(json.dumps({"documents": len(pairs), "models": {model: row._asdict() for model, row in rows.items()}}))
    else:
        cells = ([model, *(f"{cosine:.3f}" for cosine in row)] for model, row in rows.items())
        print(format_table(["", "Parallel", "Non-parallel"], cells))
        print(f"\nDocuments: {len(pairs)}")
