"""Turn raw parallel text into a training folder for translation.

A CORPUS is a prefix: data/train stands for data/train.en and data/train.de, gzipped or not. Its documents come from
data/train.docids, else from ` _eos ` marks or blank lines, else they are groups of four lines. To choose, add one of
:docids, :eos, :blank, :groups or :sentences (no context) to the prefix. Clusters come from --resolver, or else from
data/train.clusters.jsonl (or .conll, .conllu) where it exists. Run the command again to resume, or to add splits.
"""

import argparse
from typing import Any

from fairseq_coref.devices import PRECISIONS
from fairseq_coref.errors import InputError
from fairseq_coref.tables import format_table

_USUAL_SPLITS = ("train", "valid", "test")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUT", help="the folder to write")
    parser.add_argument("-s", "--source-lang", required=True, metavar="LANG")
    parser.add_argument("-t", "--target-lang", required=True, metavar="LANG")

    add = parser.add_argument_group("splits").add_argument
    for name in _USUAL_SPLITS:
        add(f"--{name}", nargs="+", action="extend", metavar="CORPUS", help=f"the corpora of the split '{name}'")
    add("--split", nargs="+", action="append", default=[], metavar=("NAME", "CORPUS"), help="a split of another name")
    add("--contrastive", nargs=2, action="append", default=[], metavar=("NAME", "FILE"), help="a contrastive set")

    add = parser.add_argument_group("subwords").add_argument
    add("--subwords", dest="kind", choices=["sentencepiece", "subword-nmt"], help="default: sentencepiece")
    add("--vocab-size", type=int, metavar="N", help="how many to learn (default: 8000)")
    add("--separate-vocabularies", dest="separate", action="store_true", default=None, help="one for each language")
    add("--subword-model", dest="models", nargs="+", metavar="FILE", help="a given model or codes; or one per language")
    add(
        "--dictionary",
        dest="dictionaries",
        nargs="+",
        metavar="FILE",
        help="its fairseq dictionary; or one per language",
    )
    add("--subwords-from", dest="folder", metavar="FOLDER", help="take the subwords of another prepared folder")
    add("--pretrained-model", dest="pretrained", metavar="NAME", help="take a Hugging Face model's tokenizer")
    add("--prefix", metavar="TEXT", help="what that model reads before every source (default: its own choice)")

    add = parser.add_argument_group("clusters").add_argument
    add("--context", type=int, metavar="N", help="earlier sentences in a window, from 0 to 3 (default: 3)")
    add("--resolver", metavar="MODEL", help="a resolver, such as en, which reads every window")
    add("--pronouns", nargs="+", metavar="WORD", help="link only these words, each to its likely noun phrase")
    add("--mention-vectors", action="store_true", help="keep the resolver's vector for each mention")
    add("--device", help="where models run (default: a GPU if there is one)")
    add("--precision", choices=PRECISIONS, help="of those models (default: as in `resolve` and `translate`)")

    add = parser.add_argument_group("selecting from --train").add_argument
    add("--select", action="store_true", help="pick the sentences whose pronoun has its antecedent in an earlier one")
    add("--select-own-sentence", action="store_true", help="or in the same one")
    add("--select-every-pronoun", action="store_true", help="or has a wrong one or none, as in real text")
    add("--select-gender", action="store_true", help="English to German or French: only if the two agree in gender")
    add("--select-max-words", type=int, metavar="N", help="train on no longer source sentence")
    add("--rest", type=float, metavar="SHARE", help="also train on this share of the other sentences (default: 0)")
    add(
        "--rest-translator",
        metavar="MODEL",
        help="its translations replace the references of what --rest adds",
    )

    add = parser.add_argument_group("large corpora").add_argument
    add("--workers", type=int, default=1, metavar="N", help="processes, each with its own resolver (default: 1)")
    add("--num-shards", type=int, default=1, metavar="N", help="commands that share the work, and the folder")
    add("--shard-id", type=int, default=0, metavar="I", help="which of them this is, from 0")


def run(args: argparse.Namespace) -> None:
    from fairseq_coref.api.preparation import Resolving, Selection, SubwordOptions, prepare

    named = [[name, *getattr(args, name)] for name in _USUAL_SPLITS if getattr(args, name)] + args.split
    names = [each[0] for each in named + args.contrastive]
    if len(set(names)) < len(names) or any(len(each) < 2 for each in named):
        raise InputError("each split needs its own name, followed by at least one corpus")
    options = {
        name: value for name in SubwordOptions.__dataclass_fields__ if (value := getattr(args, name)) is not None
    }
    if args.vocab_size is not None and (args.models or args.folder or args.pretrained):
        raise InputError("--vocab-size is for learning subwords, but these are given")
    selection = Selection(
        own_sentence=args.select_own_sentence,
        every_pronoun=args.select_every_pronoun,
        gender=args.select_gender,
        max_words=args.select_max_words,
        rest=args.rest or 0.0,
    )
    if selection != Selection() and not args.select:
        raise InputError("--rest and the --select-* flags need --select")
    resolving = Resolving(pronouns=tuple(args.pronouns or ()), vectors=args.mention_vectors)
    folder = prepare(
        args.output,
        args.source_lang,
        args.target_lang,
        {name: corpora for name, *corpora in named},
        contrastive=dict(args.contrastive),
        subwords=SubwordOptions(**options) if options else None,
        context=args.context,
        resolver=args.resolver,
        resolving=None if resolving == Resolving() else resolving,
        selection=selection if args.select else None,
        rest_translator=args.rest_translator,
        device=args.device,
        precision=args.precision,
        workers=args.workers,
        num_shards=args.num_shards,
        shard_id=args.shard_id,
    )
    if folder is not None:
        _print_summaries(folder.split_summaries)


def _print_summaries(summaries: dict[str, dict[str, Any]]) -> None:
    headers = ["split", "pairs", "documents", "source subwords", "target subwords", "unknown", "windows with clusters"]
    rows = []
    for name, counts in summaries.items():
        subwords = counts["source_pieces"], counts["target_pieces"]
        unknown = (counts["source_unknown"] + counts["target_unknown"]) / sum(subwords)
        linked = f"{counts['windows_with_clusters'] / counts['sentences']:.1%}" if counts["has_clusters"] else "-"
        sizes = (f"{count:,}" for count in (counts["sentences"], counts["documents"], *subwords))
        rows.append((name, *sizes, f"{unknown:.2%}", linked))
    print(format_table(headers, rows))
    for name, counts in summaries.items():
        if "picked" in counts:
            print(f"{name}: {counts['picked']:,} sentences were picked, and {counts['rest']:,} others are used too")
