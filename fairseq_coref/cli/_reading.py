"""The flags of every command that reads documents."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from fairseq_coref.documents import Document, ReadOptions
from fairseq_coref.documents.builder import TEXT_LAYOUTS
from fairseq_coref.documents.folders import files_to_read
from fairseq_coref.documents.formats.detection import CORPUS_FORMATS
from fairseq_coref.documents.reading import is_folder, read_all
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.output import refuse_output_among_inputs, refuse_overwriting_inputs


def add_reading_arguments(parser: argparse.ArgumentParser, *, accept_raw_text: bool = False) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--input-format",
        choices=[*CORPUS_FORMATS, "text"] if accept_raw_text else list(CORPUS_FORMATS),
        help="default: told from the name and the content",
    )
    group.add_argument("--language", metavar="CODE", help="language of raw text, such as en or zh (default: guessed)")
    if accept_raw_text:
        add_text_arguments(group)
    group.add_argument(
        "--skip-faulty-brackets",
        action="store_true",
        help="leave out mention brackets that lack a partner, and count them in a warning",
    )
    group.add_argument(
        "--clusters-field",
        metavar="NAME",
        help="field of JSON lines to take the entities from, which every line must have",
    )
    parser.set_defaults(accept_raw_text=accept_raw_text, transcript=False, layout=None)


def add_text_arguments(group: argparse._ArgumentGroup) -> None:
    group.add_argument(
        "--layout",
        choices=TEXT_LAYOUTS,
        help="of raw text; of Markdown and HTML only the prose is read (default: by the file's name, or else text)",
    )
    group.add_argument("--transcript", action="store_true", help="in raw text, a line that starts with NAME: is a turn")


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        format=args.input_format,
        language=args.language,
        skip_faulty_brackets=args.skip_faulty_brackets,
        accept_raw_text=args.accept_raw_text,
        transcript=args.transcript,
        layout=args.layout,
        clusters_field=args.clusters_field,
    )


def read_inputs(paths: Iterable[str], args: argparse.Namespace) -> Iterator[Document]:
    return read_all(paths, read_options(args))


def input_files(paths: Iterable[str], args: argparse.Namespace) -> Iterator[AnyPath]:
    for path in paths:
        if is_folder(path):
            with suppress(InputError):  # reading will report it
                yield from files_to_read(Path(path), read_options(args))
        else:
            yield path


def protect_inputs(
    outputs: list[str], inputs: list[str], args: argparse.Namespace, others: Iterable[Path] = ()
) -> None:
    """No output may be one of `inputs` or `others`, nor lie in an input folder, where it would be read as an input."""
    for output in outputs:
        refuse_output_among_inputs(output, inputs)
    refuse_overwriting_inputs(outputs, chain(input_files(inputs, args), others))
