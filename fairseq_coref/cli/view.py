"""Show entities in the terminal, or write an HTML page of them.

With --gold, the gold and the predicted entities stand side by side, and the errors are marked. --clusters-field applies
to the inputs only.
"""

import argparse
import io
import logging
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fairseq_coref.api.view.comparison import compare
from fairseq_coref.api.view.page import page_of
from fairseq_coref.api.view.picture import Picture
from fairseq_coref.api.view.terminal import lines_of
from fairseq_coref.cli._reading import add_reading_arguments, input_files, read_inputs, read_options
from fairseq_coref.cli._scoring import add_settings_arguments, settings_for
from fairseq_coref.documents import Document, read_documents
from fairseq_coref.documents.predictions import with_predictions
from fairseq_coref.documents.zeros import has_zeros
from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag_of
from fairseq_coref.metrics import in_key_order
from fairseq_coref.metrics.settings import CHOICES
from fairseq_coref.output import refuse_overwriting_inputs, write_lines

log = logging.getLogger(__name__)

_COLOR = {"auto": None, "always": True, "never": False}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    parser.add_argument("-o", "--output", metavar="PAGE", help="an .html file, or - for standard output")
    parser.add_argument("--gold", metavar="KEY", help="the right entities of the same documents")
    parser.add_argument(
        "--model", help="show what this resolver, such as en, finds instead of the inputs' own entities"
    )
    parser.add_argument("--title", help="of the page (default: the first input's name)")
    parser.add_argument(
        "--color", choices=list(_COLOR), default="auto", help="of the text (default: on a terminal, unless NO_COLOR)"
    )
    add_settings_arguments(parser)
    add_reading_arguments(parser, accept_raw_text=True)


def run(args: argparse.Namespace) -> None:
    _check(args)
    keys = [] if args.gold is None else _keys(args)
    documents = _documents(args, zeros=not keys or any(map(has_zeros, keys)))
    pictures: Iterable[Picture] = map(Picture.of, documents)
    settings = None
    if args.gold is not None:
        settings = settings_for(keys[0], args)
        responses = in_key_order(keys, documents, allow_other_words=args.allow_other_words)
        pictures = compare(keys, responses, settings)
    if args.output is None:
        _print(pictures, _COLOR[args.color])
    else:
        write_lines(args.output, [page_of(pictures, args.title or Path(args.inputs[0]).name.strip("-"), settings)])


def _check(args: argparse.Namespace) -> None:
    if args.output not in (None, "-") and Path(args.output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{args.output}: the page's name must end in .html")
    refuse_overwriting_inputs([args.output], input_files(filter(None, [*args.inputs, args.gold]), args))
    for name in (*CHOICES, "allow_other_words"):
        if getattr(args, name) and args.gold is None:
            raise InputError(f"{flag_of(name)} needs --gold")


def _keys(args: argparse.Namespace) -> list[Document]:
    format = None if args.input_format == "text" else args.input_format
    options = replace(
        read_options(args), format=format, clusters_field=None, accept_raw_text=False, transcript=False, layout=None
    )
    return list(read_documents(args.gold, options))


def _documents(args: argparse.Namespace, zeros: bool) -> Iterator[Document]:
    documents = read_inputs(args.inputs, args)
    if args.model is not None:
        from fairseq_coref.api.resolver import Resolver

        documents = iter(Resolver.load(args.model).resolve(documents, zeros=zeros))
    else:
        documents = with_predictions(documents)
    has_entities = False
    for document in documents:
        has_entities = has_entities or bool(document.entities)
        yield document
    if not has_entities and args.model is None:
        log.warning("the input has no entities; --model finds them")


def _print(pictures: Iterable[Picture], color: bool | None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal's encoding may lack the text's script
    for index, picture in enumerate(pictures):
        print("\n" * bool(index) + "\n".join(lines_of(picture, color, with_heading=True)))
