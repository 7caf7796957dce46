"""Write coreferent mentions into plain text, for any translation toolkit.

A mention becomes `[START] other [SPLIT] other [SEPERATOR] mention [END]`, the others being its mentions in the three
sentences before. The input has one sentence a line, and the output has the same lines.
"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from pathlib import Path
from typing import Any

from fairseq_coref.augment import MAX_CONTEXT, AnnotationOptions
from fairseq_coref.augment.corpus.chunks import cut_into_chunks
from fairseq_coref.augment.corpus.cluster_files import attach_clusters
from fairseq_coref.augment.corpus.sentences import (
    BOUNDARIES,
    Sentence,
    detect_boundaries,
    read_sentences,
    refuse_eos_marks,
)
from fairseq_coref.augment.options import flags_of
from fairseq_coref.augment.plain_text import annotate_text
from fairseq_coref.augment.resolution import resolve_windows
from fairseq_coref.errors import InputError
from fairseq_coref.languages import language
from fairseq_coref.output import refuse_overwriting_inputs, write_lines
from fairseq_coref.pretrained.names import model_files

_FLAGS = [flag for flag in flags_of(AnnotationOptions) if flag.field != "max_pieces"]  # here, characters count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", help="a text file; - is standard input")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add(
        "--documents", choices=BOUNDARIES, help="what marks them (default: --docids, else _eos marks, else blank lines)"
    )
    add("--docids", metavar="FILE", help="each line's document id")
    add(
        "--context",
        type=int,
        choices=range(MAX_CONTEXT + 1),
        default=MAX_CONTEXT,
        help="earlier sentences (default: 3)",
    )
    add("--with-context", action="store_true", help="write each sentence after its annotated context, joined by _eos")
    add("--language", default="en", help="of the text, for the resolver and its pronouns (default: en)")
    add("--device", help="where the resolver runs (default: a GPU if there is one)")

    add = parser.add_argument_group("clusters").add_mutually_exclusive_group(required=True).add_argument
    add("--resolver", metavar="MODEL", help="a resolver, such as en, which reads every window")
    add("--clusters", metavar="FILE", help="the same text as CoNLL, CoNLL-U or JSON lines")

    add = parser.add_argument_group("what to insert").add_argument
    for flag in _FLAGS:
        kind: dict[str, Any] = {"action": "store_true"} if flag.unset is False else {"type": int, "metavar": "N"}
        add(flag.spelled, dest=flag.field, help=flag.meaning, **kind)
    add(
        "--max-chars", type=int, metavar="N", help="only as many as keep a sentence to N characters, a marker being one"
    )


def run(args: argparse.Namespace) -> None:
    if any(limit is not None and limit < 1 for limit in (args.max_mentions, args.max_chars)):
        raise InputError("--max-mentions and --max-chars must be at least 1")
    inputs = [args.input, args.docids, args.clusters, *model_files(args.resolver)]
    refuse_overwriting_inputs([args.output or "-"], inputs)
    boundaries = _boundaries(args)
    sentences = read_sentences(args.input, None, boundaries, args.docids, keep_blank=True)
    if boundaries == "blank" and not args.documents:  # a stream cannot be searched for the marks beforehand
        sentences = refuse_eos_marks(sentences, args.input, "say --documents eos")
    if args.clusters:
        sentences = attach_clusters(sentences, args.clusters, args.input)
    write_lines(args.output, _annotated_lines(sentences, args))


def _boundaries(args: argparse.Namespace) -> str:
    if args.documents and (args.documents == "docids") != bool(args.docids):
        raise InputError("--docids FILE goes with --documents docids, and only with that")
    if args.documents or args.docids:
        return args.documents or "docids"
    is_rereadable = args.input != "-" and Path(args.input).is_file()
    return "eos" if is_rereadable and detect_boundaries(args.input) == "eos" else "blank"


def _annotated_lines(sentences: Iterable[Sentence], args: argparse.Namespace) -> Iterator[str]:
    resolver = None
    if args.resolver:
        from fairseq_coref.api.resolver import Resolver

        resolver = Resolver.load(args.resolver, device=args.device)
    options = AnnotationOptions(**{flag.field: getattr(args, flag.field) for flag in _FLAGS}, max_pieces=args.max_chars)
    sentences, again = tee(sentences)
    windows = (window for chunk in cut_into_chunks(again) for window in chunk.windows(args.context))
    pairs = zip(sentences, resolve_windows(windows, resolver, args.language), strict=True)
    for _, on_line in groupby(pairs, key=lambda pair: pair[0].line):  # several where the input has _eos marks
        chosen = [window for _, window in on_line][-1 if args.with_context else 0 :]
        texts = (annotate_text(window, options, language(args.language), not args.with_context) for window in chosen)
        yield " _eos ".join(text for each in texts for text in each)
