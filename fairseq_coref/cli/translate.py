"""Translate raw text, document by document.

By default a line in gives a line out, lines are split into sentences, and a blank line ends a document. A model with
labels or annotation also needs --resolver, or else --clusters.
"""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterator
from itertools import chain, groupby
from typing import TYPE_CHECKING

from fairseq_coref.augment.corpus.cluster_files import attach_clusters
from fairseq_coref.augment.corpus.sentences import (
    Sentence,
    as_passage,
    group_documents,
    read_sentences,
    refuse_eos_marks,
)
from fairseq_coref.devices import FLOAT_PRECISIONS
from fairseq_coref.documents.lines import display_name
from fairseq_coref.documents.prose import split_sentences
from fairseq_coref.errors import FormatError, InputError, SentenceTooLongError
from fairseq_coref.output import refuse_overwriting_inputs, write_lines
from fairseq_coref.pretrained.names import model_files

if TYPE_CHECKING:
    from fairseq_coref.api.translator import Translator

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a checkpoint, an exported folder, or a Hugging Face model's name or folder")
    add("input", metavar="INPUT", nargs="?", default="-", help="a text file (default: standard input)")
    add("-o", "--output", metavar="FILE", help="default: standard output")

    add = parser.add_argument_group("the text").add_argument
    add(
        "--layout",
        choices=["lines", "sentences", "prose"],
        default="lines",
        help="lines: as above; sentences: the same, but lines are never split; prose: the file is one document, "
        "and each paragraph, however wrapped, gives one line (default: %(default)s)",
    )
    add("--docids", metavar="FILE", help="each line's document, in place of blank lines")
    clusters = parser.add_argument_group("clusters").add_mutually_exclusive_group()
    clusters.add_argument("--resolver", metavar="MODEL", help="en, or a resolver's checkpoint, folder or hub name")
    clusters.add_argument("--clusters", metavar="FILE", help="the input's coreference, in any format that we read")

    add = parser.add_argument_group("translating").add_argument
    add("--ensemble", metavar="MODEL", action="append", default=[], help="one more checkpoint to translate with")
    add("--data", metavar="FOLDER", help="the prepared folder of a stock fairseq checkpoint, for its subwords")
    add(
        "--languages",
        nargs=2,
        metavar=("SOURCE", "TARGET"),
        help="for a Hugging Face model (default: its own, or en de)",
    )
    add("--beam", type=int, default=4, metavar="N", help="default: %(default)s")
    add("--lenpen", type=float, default=0.6, metavar="X", help="the length penalty (default: %(default)s)")
    add("--max-tokens", type=int, default=4096, metavar="N", help="subwords in a batch (default: %(default)s)")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    add("--precision", choices=FLOAT_PRECISIONS, default="fp32", help="default: %(default)s")
    add("--no-progress-bar", action="store_true")


def run(args: argparse.Namespace) -> None:
    if args.docids and args.layout == "prose":
        raise InputError("--docids counts lines, so it does not go with --layout prose")
    models = model_files(args.model, *args.ensemble, args.resolver, args.data)
    refuse_overwriting_inputs([args.output or "-"], [args.input, args.docids, args.clusters, *models])
    read = read_sentences(args.input, None, "docids" if args.docids else "sentences", args.docids)
    lines = list(refuse_eos_marks(read, args.input, "put each sentence on a line, and a blank line between documents"))

    from fairseq_coref.api.translator import Translator

    translator = Translator.load(
        [args.model, *args.ensemble],
        resolver=args.resolver,
        data=args.data,
        languages=args.languages and tuple(args.languages),
        device=args.device,
        precision=args.precision,
        beam=args.beam,
        length_penalty=args.lenpen,
        max_tokens=args.max_tokens,
    )
    if translator.needs_clusters and not (args.resolver or args.clusters):
        hint = f"; it was trained with the resolver {translator.resolver_name}" if translator.resolver_name else ""
        raise InputError(f"{args.model} reads coreference clusters: give --resolver MODEL or --clusters FILE{hint}")

    lines = _unwrapped(lines) if args.layout == "prose" else lines
    sentences = list(_sentences(lines, args, translator.languages[0]))
    if args.clusters:
        sentences = list(attach_clusters(sentences, args.clusters, args.input))

    def translated_lines() -> Iterator[str]:
        by_line: dict[int, list[str]] = {line.line: [] for line in lines}
        for sentence, translation in zip(sentences, _translate(translator, sentences, args), strict=True):
            by_line[sentence.line].append(translation)
        yield from (" ".join(filter(None, texts)) for texts in by_line.values())

    write_lines(args.output, translated_lines())


def _translate(translator: Translator, sentences: list[Sentence], args: argparse.Namespace) -> Iterator[str]:
    from tqdm import tqdm

    documents = list(group_documents(sentences))
    passages = (as_passage(each) if args.clusters else [sentence.source for sentence in each] for each in documents)

    def report(document: int, sentence: int, fault: str) -> None:
        log.warning("%s:%d: %s", display_name(args.input), documents[document - 1][sentence - 1].line, fault)

    try:
        with tqdm(
            desc="translating", total=len(sentences), unit=" sentences", disable=args.no_progress_bar, delay=2
        ) as bar:
            yield from chain.from_iterable(translator.translate(passages, progress=bar.update, report=report))
    except SentenceTooLongError as error:
        line = documents[error.document - 1][error.sentence - 1].line
        raise FormatError(display_name(args.input), line, f"a sentence {error.cause}") from error


def _unwrapped(lines: list[Sentence]) -> list[Sentence]:
    """One line for each paragraph. Blank lines stay."""
    result = []
    for is_text, run in groupby(lines, key=lambda line: bool(line.source.strip())):
        members = list(run)
        result += (
            [members[0]._replace(source=" ".join(line.source.strip() for line in members))] if is_text else members
        )
    return result


def _sentences(lines: list[Sentence], args: argparse.Namespace, language: str) -> Iterator[Sentence]:
    """Each with its place in its document, and the number of the line that it came from."""
    position = 0
    for line in lines:
        text = line.source.strip()
        if args.layout != "prose" and (line.position == 0 if args.docids else not text):
            position = 0
        for sentence in [text] if args.layout == "sentences" and text else split_sentences(text, language):
            yield line._replace(source=sentence, position=position)
            position += 1
