"""The flags of the commands that run a resolver, and the loop of those that hold their documents."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairseq_coref.cli._reading import protect_inputs
from fairseq_coref.devices import PRECISIONS
from fairseq_coref.documents import Document, write_documents
from fairseq_coref.documents.formats.detection import format_from_name
from fairseq_coref.documents.reduction import without_guessed_heads
from fairseq_coref.documents.writing import Output
from fairseq_coref.errors import InputError
from fairseq_coref.pretrained.names import model_files

if TYPE_CHECKING:
    from fairseq_coref.api.resolver import Resolver


def add_resolving_arguments(parser: argparse.ArgumentParser, *, has_mentions: bool = True) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="en, en-fast or multilingual; or a checkpoint, an exported or F-coref folder, or a hub name",
    )
    group = parser.add_argument_group("resolving")
    group.add_argument(
        "--encoder", metavar="FOLDER", help="a folder with the base encoder of a ready model, in place of its download"
    )
    group.add_argument(
        "--guidelines", metavar="NAME", help="annotation guidelines that the model learned besides its default ones"
    )
    group.add_argument(
        "--predict-singletons",
        action=argparse.BooleanOptionalAction,
        help="give entities of one mention (default: if the model was trained on them)",
    )
    group.add_argument("--no-predict-zeros", action="store_true", help="add no zeros, which stand for dropped pronouns")
    if has_mentions:
        group.add_argument("--gold-mentions", action="store_true", help="cluster the input's own mentions")
    else:
        parser.set_defaults(gold_mentions=False)
    group.add_argument(
        "--link-bias",
        type=float,
        metavar="X",
        help="added to every link's score, for more recall (default: the model's)",
    )
    group.add_argument(
        "--window-words", type=int, metavar="N", help="resolve a longer text in windows of this size (default: 5000)"
    )
    group.add_argument("--no-link-windows", action="store_true", help="let no entity cross from window to window")
    group.add_argument(
        "--regroup",
        action=argparse.BooleanOptionalAction,
        help="join and cut English entities by their names and genders (default: only for en and en-fast)",
    )
    group.add_argument("--layer-cache", metavar="FILE", help="for coref_c2f, the HDF5 file with the input's layers")
    group.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    group.add_argument("--precision", choices=PRECISIONS, help="default: the fastest that keeps the accuracy")
    group.add_argument("--max-tokens", type=int, metavar="N", help="subwords in a batch (default: by device)")
    group.add_argument("--no-progress-bar", action="store_true")


def loading_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("device", "precision", "encoder", "layer_cache")}


def resolving_options(args: argparse.Namespace) -> dict[str, Any]:
    return {
        "singletons": args.predict_singletons,
        "given_mentions": args.gold_mentions,
        "zeros": False if args.no_predict_zeros else None,
        "guidelines": args.guidelines,
        "max_tokens": args.max_tokens,
        "link_bias": args.link_bias,
        "window_words": args.window_words,
        "link_windows": not args.no_link_windows,
        "regroup": args.regroup,
    }


def load_resolver(args: argparse.Namespace) -> Resolver:
    from fairseq_coref.api.resolver import Resolver

    return Resolver.load(args.model, **loading_options(args))


def resolve(resolver: Resolver, documents: list[Document], args: argparse.Namespace, zeros: bool) -> Iterator[Document]:
    """The resolved documents, with progress on standard error. A failure leaves its message as the only line."""
    from tqdm import tqdm

    resolved = resolver.resolve(documents, **resolving_options(args) | {"zeros": zeros})
    total = sum(len(document.real_words) for document in documents)
    has_mentions = False
    with tqdm(desc="resolving", total=total, unit=" words", disable=args.no_progress_bar, delay=1e-9) as progress:
        for document in resolved:
            progress.update(len(document.real_words))
            has_mentions = has_mentions or bool(document.entities)
            yield document
    if args.gold_mentions and not has_mentions:
        raise InputError("--gold-mentions: the input has no mentions")


def check_outputs(outputs: list[str], inputs: list[str], args: argparse.Namespace, others: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, an output that has no format or would replace an input or the model."""
    for output in outputs:
        Output.named(output, None)
    models = model_files(args.model, args.encoder, args.layer_cache)
    protect_inputs(outputs, inputs, args, chain(models, others))


def write_resolved(documents: Iterable[Document], args: argparse.Namespace) -> None:
    keeps_heads = args.gold_mentions or format_from_name(args.output or "") == "conllu"
    write_documents(documents if keeps_heads else map(without_guessed_heads, documents), args.output)
