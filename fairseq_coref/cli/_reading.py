"""The flags of every command that reads documents."""

import argparse
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from fairseq_coref.documents import Document, ReadOptions
from fairseq_coref.documents.builder import ANNOTATOR_HELP, LINKED_BY_HELP, TEXT_LAYOUTS, listed_names
from fairseq_coref.documents.folders import files_to_read, with_texts
from fairseq_coref.documents.formats.detection import FORMATS
from fairseq_coref.documents.reading import is_folder, read_all
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.output import refuse_output_among_inputs, refuse_overwriting_inputs

OUTPUT_NAMES = (
    "a .conll, .conllu or .jsonl file, gzipped or not; for an annotation tool, a .webanno or .brat folder, "
    "one document's .tsv or .ann file, or a .label-studio.json file"
)


def add_reading_arguments(parser: argparse.ArgumentParser, *, accept_raw_text: bool = False) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--input-format",
        choices=[*FORMATS, "text"] if accept_raw_text else list(FORMATS),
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
    group.add_argument("--annotator", default="", metavar="NAME,...", help=ANNOTATOR_HELP)
    group.add_argument("--linked-by", default="", metavar="NAME,...", help=LINKED_BY_HELP)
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
        annotators=listed_names(args.annotator),
        linked_by=listed_names(args.linked_by),
    )


def read_inputs(paths: Iterable[str], args: argparse.Namespace) -> Iterator[Document]:
    return read_all(paths, read_options(args))


def input_files(paths: Iterable[str], args: argparse.Namespace) -> Iterator[AnyPath]:
    for path in paths:
        if is_folder(path):
            with suppress(InputError):  # reading will report it
                yield from with_texts(files_to_read(Path(path), read_options(args)))
        else:
            yield from with_texts([path])


def protect_inputs(
    outputs: list[str], inputs: list[str], args: argparse.Namespace, others: Iterable[Path] = ()
) -> None:
    """No output may be one of `inputs` or `others`, nor lie in an input folder, where it would be read as an input."""
    for output in outputs:
        refuse_output_among_inputs(output, inputs)
        if is_folder(output) and (inner := next((each for each in inputs if _lies_in(each, output)), None)):
            raise InputError(f"{output}: holds the input {inner}, which may be lost; name another folder to write")
    refuse_overwriting_inputs(outputs, chain(input_files(inputs, args), others))


def _lies_in(path: str, folder: str) -> bool:
    return path != "-" and Path(path).resolve().is_relative_to(Path(folder).resolve())
