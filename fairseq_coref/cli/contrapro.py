"""Score a translation system on ContraPro, or on another contrastive set.

The system is a checkpoint, or a file of its scores or translations. An example is correct only if its reference scores
strictly better than every wrong variant. The set may be ContraPro's JSON, DiscEvalMT's JSON, or JSON lines in the
general format of docs/contrapro.md.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from typing import Any

from fairseq_coref import __version__
from fairseq_coref.api._contrastive import Examination
from fairseq_coref.errors import InputError
from fairseq_coref.metrics.contrastive import compare, has_expected_words, is_lost_to_tie, prefers_correct
from fairseq_coref.metrics.contrastive_outputs import read_costs, read_translations
from fairseq_coref.metrics.contrastive_report import Report
from fairseq_coref.metrics.contrastive_sets import Example, format_example, read_examples
from fairseq_coref.output import atomic_path

_CHECKPOINT_FLAGS = ("resolver", "data", "context", "own_context", "beam", "max_tokens", "device", "output")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-r", "--reference", required=True, metavar="SET", help="the test set, such as contrapro.json")
    add("--source-context", metavar="FILE", help="ContraPro's context (default: contrapro.context.en beside the set)")
    add("--target-context", metavar="FILE", help="its translation (default: contrapro.context.de beside the set)")
    add("--every", type=int, default=1, metavar="N", help="take only every Nth example, for a quick estimate")
    add("--maximize", action="store_true", help="higher is better in the score files (default: lower)")
    add("--baseline", metavar="FILE", help="another system's scores, or translations, for a paired test")
    add("--json", action="store_true", help="print the report as JSON")

    add = (
        parser.add_argument_group("the system, or else --convert")
        .add_mutually_exclusive_group(required=True)
        .add_argument
    )
    add("-s", "--scores", metavar="FILE", help="one number for each candidate, in the set's order; - is standard input")
    add("--translations", metavar="FILE", help="one translation for each example, for the generative test")
    add("--checkpoint", nargs="+", metavar="MODEL", help="a translation checkpoint, or an ensemble")
    add("--convert", metavar="FILE", help="score nothing; write the set in the general format")

    add = parser.add_argument_group("with --checkpoint").add_argument
    add("--generative", action="store_true", help="translate, and look for the right pronoun")
    add("--resolver", metavar="MODEL", help="a coreference checkpoint, for a model that needs clusters")
    add("--data", metavar="FOLDER", help="the prepared folder, for a stock fairseq checkpoint")
    add("--context", type=int, metavar="N", help="show at most N earlier sentences")
    add(
        "--own-context",
        action="store_true",
        default=None,
        help="let the model translate the context; hide the reference",
    )
    add("--beam", type=int, metavar="N", help="for translations and drafts (default: 4)")
    add("--max-tokens", type=int, metavar="N", help="in a batch")
    add("--device", help="default: a GPU if there is one")
    add("-o", "--output", metavar="FILE", help="keep the scores (lower is better), or the translations")


def run(args: argparse.Namespace) -> None:
    _check(args)
    whole = read_examples(
        args.reference, args.source_context, args.target_context, bool(args.checkpoint or args.convert)
    )
    examples = whole[:: args.every]
    if args.convert:
        _write(args.convert, map(format_example, examples))
        return
    protocol: dict[str, object] = {
        "set": args.reference,
        "examples": "all" if args.every == 1 else f"1 in {args.every}",
    }
    test = _generative_test if args.generative or args.translations else _contrastive_test
    report = test(args, whole, protocol)
    print(json.dumps(report.to_dict(), indent=2) if args.json else report)


def _contrastive_test(args: argparse.Namespace, whole: Sequence[Example], protocol: dict[str, object]) -> Report:
    baseline = read_costs(args.baseline, whole, args.every, args.maximize) if args.baseline else None
    protocol["test"] = "contrastive; a tie is wrong"
    if args.scores:
        costs = read_costs(args.scores, whole, args.every, args.maximize)
        protocol |= {"scores": f"{'higher' if args.maximize else 'lower'} is better", **_from_file(args.scores)}
    else:
        protocol["scores"] = "negative log-probability, summed over pieces and EOS; lower is better"
        costs = _examine(args, whole, protocol).costs()
        if args.output:
            _write(args.output, (repr(float(cost)) for each in costs for cost in each))
    outcomes = list(map(prefers_correct, costs))
    comparison = compare(outcomes, list(map(prefers_correct, baseline))) if baseline else None
    return Report(whole[:: args.every], outcomes, _signed(protocol), sum(map(is_lost_to_tie, costs)), comparison)


def _generative_test(args: argparse.Namespace, whole: Sequence[Example], protocol: dict[str, object]) -> Report:
    examples = whole[:: args.every]
    baseline = read_translations(args.baseline, whole, args.every) if args.baseline else None
    protocol["test"] = "generative; the translation must hold the expected words, in any case"
    if args.translations:
        translations = read_translations(args.translations, whole, args.every)
        protocol |= _from_file(args.translations)
    else:
        translations = _examine(args, whole, protocol).translations()
        if args.output:
            _write(args.output, translations)
    outcomes = list(map(has_expected_words, examples, translations))
    comparison = compare(outcomes, list(map(has_expected_words, examples, baseline))) if baseline else None
    return Report(examples, outcomes, _signed(protocol), None, comparison)


def _examine(args: argparse.Namespace, whole: Sequence[Example], protocol: dict[str, object]) -> Examination:
    from fairseq_coref.api.translator import Translator

    search: dict[str, Any] = {"beam": args.beam or 4} | ({"max_tokens": args.max_tokens} if args.max_tokens else {})
    translator = Translator.load(args.checkpoint, resolver=args.resolver, data=args.data, device=args.device, **search)
    examination = Examination(translator, whole[:: args.every], args.context, not args.own_context, args.resolver)
    protocol |= {"system": " ".join(args.checkpoint), **examination.protocol(), "beam": search["beam"]}
    return examination


def _from_file(path: str) -> dict[str, object]:
    unknown = "not known from a file"
    return {"system": path, "context_sentences": unknown, "target_context": unknown}


def _signed(protocol: dict[str, object]) -> dict[str, object]:
    return {**protocol, "version": __version__}


def _check(args: argparse.Namespace) -> None:
    for name, least in (("every", 1), ("beam", 1), ("max_tokens", 1), ("context", 0)):
        if getattr(args, name) is not None and getattr(args, name) < least:
            raise InputError(f"--{name.replace('_', '-')} must be at least {least}")
    for name in _CHECKPOINT_FLAGS:
        if getattr(args, name) is not None and not args.checkpoint:
            raise InputError(f"--{name.replace('_', '-')} needs --checkpoint")
    if args.generative and args.scores:
        raise InputError("--generative needs --checkpoint or --translations; scores hold no translation")


def _write(path: str, lines: Iterable[str]) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
