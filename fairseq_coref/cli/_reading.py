"""The flags of every command that reads documents."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairseq_coref.documents import Document, ReadOptions, read_documents
from fairseq_coref.documents.formats import CORPUS_FORMATS
from fairseq_coref.errors import InputError


def add_reading_arguments(parser: argparse.ArgumentParser, *, accept_raw_text: bool = False) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--input-format",
        choices=[*CORPUS_FORMATS, "text"] if accept_raw_text else list(CORPUS_FORMATS),
        help="default: told from the content",
    )
    group.add_argument("--language", metavar="CODE", help="language of raw text, such as en or zh (default: guessed)")
    group.add_argument(
        "--skip-faulty-brackets",
        action="store_true",
        help="leave out mention brackets that lack a partner, and count them in a warning",
    )
    group.add_argument(
        "--clusters-field",
        metavar="NAME",
        help="field of JSON lines to take the entities from, such as predicted_clusters",
    )
    parser.set_defaults(accept_raw_text=accept_raw_text)


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        format=args.input_format,
        language=args.language,
        skip_faulty_brackets=args.skip_faulty_brackets,
        accept_raw_text=args.accept_raw_text,
        clusters_field=args.clusters_field,
    )


def read_inputs(paths: Iterable[str], args: argparse.Namespace) -> Iterator[Document]:
    for path in paths:
        yield from read_documents(path, read_options(args))


def refuse_earlier_output(output: str, inputs: Iterable[str]) -> None:
    """What an earlier run left in an input folder would be read along with the corpus."""
    for folder in inputs:
        if Path(output).is_file() and Path(folder).resolve() in Path(output).resolve().parents:
            raise InputError(f"{output}: lies in the input folder {folder}; remove it, or write elsewhere")
