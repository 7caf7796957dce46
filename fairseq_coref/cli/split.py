"""Split a corpus by document, into train, dev and test files or into folds.

The same seed and document names always give the same split. OUTPUT, or with --folds each numbered folder in it, is
ready for fairseq-train.
"""

import argparse
import re
import shutil
from fractions import Fraction
from pathlib import Path

from fairseq_coref.cli._reading import add_reading_arguments, input_files, protect_inputs, read_inputs
from fairseq_coref.documents import Document
from fairseq_coref.documents.formats.detection import FORMATS
from fairseq_coref.documents.splitting import document_files, make_folds, make_splits, stale_files
from fairseq_coref.documents.writing import write_files
from fairseq_coref.errors import InputError

_SHARE = re.compile(r"(\w[\w-]*)=(\d{1,9}(?:\.\d{1,9})?)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("output", metavar="OUTPUT", help="the folder to write to")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--shares",
        type=_parse_shares,
        default="train=80,dev=10,test=10",
        metavar="NAME=SHARE,...",
        help="the splits and their proportions or numbers of documents (default: %(default)s)",
    )
    kind.add_argument("--folds", type=int, metavar="N", help="cross-validation: write OUTPUT/0 to OUTPUT/N-1")
    order = parser.add_mutually_exclusive_group()
    order.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    order.add_argument("--in-order", action="store_true", help="cut the corpus as it stands, without shuffling")
    parser.add_argument("--output-format", choices=list(FORMATS), help="default: the input's")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier split, all of it")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    output = Path(args.output)
    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file; the last argument is the folder to write to")
    if args.folds is not None and args.folds < 3:
        raise InputError("--folds must be at least 3: each fold has a slice for test, one for dev and some for train")
    documents = list(read_inputs(args.inputs, args))
    seed = None if args.in_order else args.seed
    if args.folds:
        folders = {output / str(number): fold for number, fold in enumerate(make_folds(documents, args.folds, seed))}
    else:
        folders = {output: make_splits(documents, args.shares, seed)}
    suffix = FORMATS[args.output_format or _common_format(documents)].suffixes[0]
    files = {f"{folder / name}{suffix}": part for folder, splits in folders.items() for name, part in splits.items()}
    protect_inputs(list(files), args.inputs, args)
    outputs = list(map(Path, files))
    inputs = list(map(Path, input_files(args.inputs, args)))
    stale = stale_files(output, outputs, inputs, documents, args.overwrite)
    if not args.overwrite and (earlier := next((each for each in (*outputs, *stale) if each.exists()), None)):
        raise InputError(f"{earlier}: exists; choose another folder, or pass --overwrite")
    earlier_files = {file for folder in (*outputs, *stale) if folder.is_dir() for file in document_files(folder)}
    for file in earlier_files - write_files(files):
        file.unlink()
    for file in stale:
        _remove(file)
        print(f"{file}: removed with the earlier split")
        if not any(file.parent.iterdir()):
            file.parent.rmdir()
    for path, part in files.items():
        words = sum(len(document.real_words) for document in part)
        print(f"{path}: {len(part):,} document{'s' * (len(part) != 1)}, {words:,} words")


def _remove(path: Path) -> None:
    """A folder has lost its documents already. It stays if it has files of the user's."""
    if not path.is_dir():
        path.unlink()
    elif {file.name for file in path.iterdir()} <= {name for each in FORMATS.values() for name in each.settings}:
        shutil.rmtree(path)


def _parse_shares(text: str) -> dict[str, Fraction]:
    items = [_SHARE.fullmatch(item.strip()) for item in text.split(",")]
    shares = {item[1]: Fraction(item[2]) for item in items if item}
    if len(shares) < len(items) or not all(shares.values()):
        raise argparse.ArgumentTypeError(f"expected distinct names with shares above 0, as in train=9,dev=1: {text!r}")
    return shares


def _common_format(documents: list[Document]) -> str:
    formats = sorted({document.source.format for document in documents if document.source})
    if len(formats) > 1:
        raise InputError(f"the inputs mix {' and '.join(formats)}; choose one with --output-format")
    return formats[0]
