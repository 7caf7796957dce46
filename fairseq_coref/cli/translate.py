"""Translate raw text, document by document.

Markdown, HTML, SRT and WebVTT files keep their form, and are one document each. In any other file a line in gives a
line out, lines are split into sentences, and a blank line ends a document. Into German or French, a Hugging
Face model gets its pronouns chosen by coreference. A model with labels or annotation needs --resolver or --clusters.
In JSON lines, each record's text is a document, and its other fields stay.
"""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterator
from itertools import accumulate, chain, groupby, zip_longest
from typing import TYPE_CHECKING

from fairseq_coref.api.batches import Translate
from fairseq_coref.augment.corpus.cluster_files import attach_clusters
from fairseq_coref.augment.corpus.sentences import (
    Sentence,
    as_passage,
    group_documents,
    refuse_eos_marks,
)
from fairseq_coref.cli._batches import add_job_arguments, run_as_job
from fairseq_coref.cli._translating import (
    add_model_argument,
    add_translating_arguments,
    load_translator,
    naming_lines,
    translating_options,
)
from fairseq_coref.documents.formats.detection import format_from_name
from fairseq_coref.documents.layouts import LAYOUTS, Layout, is_wrapped, layout_from_name, read_layout
from fairseq_coref.documents.lines import display_name, read_blocks, read_lines, split_lines
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.output import refuse_overwriting_inputs, write_text
from fairseq_coref.pretrained.names import model_files

if TYPE_CHECKING:
    from fairseq_coref.api.translator import Translator

log = logging.getLogger(__name__)

_GIVING_LINES = ("lines", "sentences", "prose")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_argument(parser)
    add("input", metavar="INPUT", nargs="?", default="-", help="a text file or JSON lines (default: standard input)")
    add("-o", "--output", metavar="FILE", help="default: standard output")

    add = parser.add_argument_group("the text").add_argument
    add(
        "--layout",
        choices=LAYOUTS,
        help="lines: as above; sentences: the same, but lines are never split; prose: the file is one document, "
        "and each paragraph, however wrapped, gives one line; text: the same, but wrapped as it was "
        "(default: by the file's name, or else lines; text for JSON lines)",
    )
    add("--docids", metavar="FILE", help="each line's document, in place of blank lines")
    clusters = parser.add_argument_group("coreference").add_mutually_exclusive_group()
    clusters.add_argument("--clusters", metavar="FILE", help="the input's coreference, in any format that we read")

    add_translating_arguments(parser, clusters)
    parser.add_argument("--no-progress-bar", action="store_true")
    add_job_arguments(parser, changes_text=True)


def run(args: argparse.Namespace) -> None:
    if args.text_field or args.id_field or format_from_name(args.input) == "jsonl":
        _translate_records(args)
    elif args.output_field or args.on_error == "skip" or args.restart or (args.shard_id, args.num_shards) != (0, 1):
        flags = "--output-field, --on-error, --restart and shards"
        raise InputError(f"{flags} are for JSON lines; if {display_name(args.input)} is that, pass --text-field")
    else:
        _translate_text(args)


def _translate_records(args: argparse.Namespace) -> None:
    if args.docids or args.clusters:
        raise InputError(f"--{'docids' if args.docids else 'clusters'} does not go with JSON lines")
    task = Translate(
        args.model,
        text_field=args.text_field,
        id_field=args.id_field,
        loading=translating_options(args),
        ensemble=args.ensemble,
        layout=args.layout or "text",
        output_field=args.output_field,
    )
    run_as_job(task, [args.input], args)


def _translate_text(args: argparse.Namespace) -> None:
    kind = args.layout or (None if args.docids else layout_from_name(args.input))
    if kind and args.docids and not LAYOUTS[kind].has_documents:
        raise InputError(f"--docids counts lines, so it does not go with --layout {kind}")
    models = model_files(args.model, *args.ensemble, args.resolver, args.data)
    refuse_overwriting_inputs([args.output or "-"], [args.input, args.docids, args.clusters, *models])
    layout = _read(args, kind)
    documents = _document_numbers(layout, args.docids)

    translator = load_translator(args)
    found = layout.sentences(translator.languages[0])
    lines = [layout.line_of(each.start_char) for each in found]
    sentences = [
        Sentence(each.text, "", position, line)
        for _, rows in groupby(zip(found, lines, strict=True), key=lambda row: documents[row[1] - 1])
        for position, (each, line) in enumerate(rows)
    ]
    if args.clusters:
        sentences = list(attach_clusters(sentences, args.clusters, args.input))
        if not (translator.needs_clusters or translator.chooses_pronouns):
            log.warning("%s is not used: the model reads no clusters, and its pronouns are not chosen", args.clusters)

    def translated() -> Iterator[str]:
        texts = list(_translate(translator, sentences, args))
        yield layout.rebuilt(found, texts, translator.translate_phrases, translator.languages[1])

    write_text(args.output, translated())


def _read(args: argparse.Namespace, kind: str | None) -> Layout:
    """Layouts that give whole lines drop a byte-order mark, and end the last line."""
    source = "".join(read_blocks(args.input, keep_mark=kind not in (None, *_GIVING_LINES)))
    if not kind and not (args.docids or args.clusters) and is_wrapped(source):
        log.info("%s looks wrapped, so its lines are joined; --layout lines reads each alone", display_name(args.input))
        kind = "text"
    kind = kind or "lines"
    if kind in _GIVING_LINES:
        lines = (Sentence(text, "", 0, line) for line, text in enumerate(split_lines([source], args.input), start=1))
        list(refuse_eos_marks(lines, args.input, "put each sentence on a line, and a blank line between documents"))
        if source and not source.endswith(("\n", "\r")):
            source += next((ending for ending in ("\r\n", "\n", "\r") if ending in source), "\n")
    return read_layout(source, kind, display_name(args.input), verbatim=bool(args.clusters))


def _document_numbers(layout: Layout, docids: str | None) -> list[int]:
    """For each line."""
    is_blank = [not layout.view[start:end].strip() for start, end in layout.lines()]
    if not docids:
        return list(accumulate(int(blank and layout.has_documents) for blank in is_blank))
    names = [name.strip() for name in read_lines(docids)]
    for line, (name, blank) in enumerate(zip_longest(names, is_blank[:-1]), start=1):
        if name is None and not blank:
            raise FormatError(layout.name, line, f"has no counterpart: {docids} ends after {len(names):,} lines")
        if name and blank is None:
            raise FormatError(docids, line, f"has no counterpart: {layout.name} ends after {len(is_blank) - 1:,} lines")
        if name == "" and blank is not None:
            raise FormatError(docids, line, "expected a document id, but the line is empty")
    return [number for number, (_, run) in enumerate(groupby(names)) for _ in run]


def _translate(translator: Translator, sentences: list[Sentence], args: argparse.Namespace) -> Iterator[str]:
    from tqdm import tqdm

    documents = list(group_documents(sentences))
    passages = (as_passage(each) if args.clusters else [sentence.source for sentence in each] for each in documents)

    with (
        naming_lines(display_name(args.input), documents) as report,
        tqdm(desc="translating", total=len(sentences), unit=" sentences", disable=args.no_progress_bar, delay=2) as bar,
    ):
        yield from chain.from_iterable(translator.translate(passages, progress=bar.update, report=report))
