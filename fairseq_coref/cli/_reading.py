"""The flags of every command that reads documents."""

import argparse
from collections.abc import Iterable, Iterator

from fairseq_coref.documents import Document, ReadOptions, read_documents
from fairseq_coref.documents.formats import CORPUS_FORMATS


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
        help="field of JSON lines to take the entities from where it is present, such as predicted_clusters",
    )
    parser.set_defaults(accept_raw_text=accept_raw_text)


def read_options(args: argparse.Namespace, *, accept_raw_text: bool = False) -> ReadOptions:
    return ReadOptions(
        format=args.input_format,
        language=args.language,
        skip_faulty_brackets=args.skip_faulty_brackets,
        accept_raw_text=accept_raw_text or args.accept_raw_text,
        clusters_field=args.clusters_field,
    )


def read_inputs(paths: Iterable[str], args: argparse.Namespace) -> Iterator[Document]:
    for path in paths:
        yield from read_documents(path, read_options(args))
