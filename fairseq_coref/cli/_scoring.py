"""The flags and the report that `score` and `evaluate` share. `view` takes the settings too."""

import argparse
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from fairseq_coref.documents import Document
from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag_of
from fairseq_coref.metrics.breakdown import Breakdown
from fairseq_coref.metrics.pairing import in_key_order
from fairseq_coref.metrics.report import Report, ScoredCorpus, System, make_report, score_corpus, score_systems
from fairseq_coref.metrics.settings import CHOICES, Settings

log = logging.getLogger(__name__)

_MAX_RESAMPLES = 1_000_000
_FEW_DOCUMENTS = 10
_SETTING_HELP = {
    "match": "what a response mention needs: the key mention's words, a part of them with its head, or the same head "
    "(head for CoNLL-U, else exact)",
    "singletons": "whether entities of one mention count (drop for CoNLL-U, else keep)",
    "zeros": "pair mentions on empty nodes by dependencies or by place, or leave them out (dependent for CoNLL-U)",
    "missing_heads": "the head of a mention that states none: its highest word in the tree (default), or its first "
    "word, as in the official scorer",
    "blanc": "whose rule BLANC follows if the key lacks links or non-links (corefud for CoNLL-U, else conll)",
}


@dataclass(frozen=True)
class Annotations:
    """Those of a key and of a system for the same documents, in any order."""

    name: str
    keys: Sequence[Document]
    responses: Sequence[Document]
    baselines: Sequence[Document] | None = None  # a second system's, to test the first against


def add_settings_arguments(parser: argparse.ArgumentParser) -> None:
    scoring = parser.add_argument_group("scoring", "Defaults follow the official scorer for the key's format.")
    for name, description in _SETTING_HELP.items():
        scoring.add_argument(flag_of(name), choices=CHOICES[name], help=description)
    scoring.add_argument(
        "--allow-other-words",
        action="store_true",
        help="score documents whose words are spelled differently, if they have the same number of words",
    )


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings_arguments(parser)
    report = parser.add_argument_group("report")
    report.add_argument(
        "--by", action="append", choices=["document", "genre"], default=[], help="add a table; may be given twice"
    )
    report.add_argument(
        "--corpus-per-file", action="store_true", help="score each file of a folder apart, with a macro average"
    )
    report.add_argument("--errors", action="store_true", help="add a breakdown of the errors")
    report.add_argument("--bootstrap", action="store_true", help="add a 95%% confidence interval to each F1")
    report.add_argument(
        "--resamples",
        type=_integer(100, _MAX_RESAMPLES),
        default=10_000,
        metavar="N",
        help="draws for intervals and tests (default: %(default)s)",
    )
    report.add_argument("--seed", type=_integer(0, 2**64), default=1, help="of those draws (default: %(default)s)")
    report.add_argument("--json", action="store_true", help="print one JSON object instead of tables")


def report_on(corpora: Sequence[Annotations], args: argparse.Namespace) -> Report:
    corpora = [part for corpus in corpora for part in _parts(corpus, args)]
    for corpus in corpora:
        if args.bootstrap or corpus.baselines:
            _warn_if_few(corpus)
    breakdown = Breakdown() if args.errors else None
    scored = [
        score_corpus(c.name, c.keys, c.responses, c.baselines or (), settings_for(c.keys[0], args), breakdown)
        for c in corpora
    ]
    return _report(scored, breakdown, args.bootstrap, args)


def reports_on_systems(systems: Sequence[tuple[str, Annotations]], args: argparse.Namespace) -> list[Report]:
    """For named systems with one key. Each report has intervals, and all but the first a test against the first."""
    roles = [f"response {name}" for name, _ in systems]
    parts = [_parts(corpus, args, role) for role, (_, corpus) in zip(roles, systems, strict=True)]
    breakdowns = [Breakdown() if args.errors else None for _ in systems]
    by_corpus = []
    for each in zip(*parts, strict=True):
        _warn_if_few(corpus := each[0])
        answers = list(map(System, roles, (part.responses for part in each), breakdowns))
        first, *others = score_systems(corpus.name, corpus.keys, answers, settings_for(corpus.keys[0], args))
        by_corpus.append([first, *(replace(other, baseline_tallies=first.tallies) for other in others)])
    by_system = zip(*by_corpus, strict=True)
    return [_report(scored, breakdown, True, args) for scored, breakdown in zip(by_system, breakdowns, strict=True)]


def settings_for(key: Document, args: argparse.Namespace) -> Settings:
    return replace(Settings.official(key), **{name: value for name in CHOICES if (value := getattr(args, name))})


def _report(
    scored: Sequence[ScoredCorpus], breakdown: Breakdown | None, with_intervals: bool, args: argparse.Namespace
) -> Report:
    return make_report(
        scored, by=args.by, breakdown=breakdown, with_intervals=with_intervals, resamples=args.resamples, seed=args.seed
    )


def _warn_if_few(corpus: Annotations) -> None:
    if len(corpus.keys) < _FEW_DOCUMENTS:
        log.warning("%s: too few documents (%d) for intervals that can be trusted", corpus.name, len(corpus.keys))


def _parts(corpus: Annotations, args: argparse.Namespace, role: str = "response") -> list[Annotations]:
    """The corpus, or each of its files, with every list in the order of the keys."""
    if not corpus.keys:
        raise InputError(f"{corpus.name}: has no document to score")
    ordered = partial(in_key_order, corpus.keys, allow_other_words=args.allow_other_words)
    responses = ordered(corpus.responses, role=role)
    baselines = None if corpus.baselines is None else ordered(corpus.baselines, role="baseline")
    paired = Annotations(corpus.name, corpus.keys, responses, baselines)
    return _split_by_file(paired) if args.corpus_per_file else [paired]


def _split_by_file(corpus: Annotations) -> list[Annotations]:
    indices = defaultdict(list)
    for index, key in enumerate(corpus.keys):
        indices[key.source.path if key.source else corpus.name].append(index)
    return [
        Annotations(
            path,
            [corpus.keys[index] for index in chosen],
            [corpus.responses[index] for index in chosen],
            corpus.baselines and [corpus.baselines[index] for index in chosen],
        )
        for path, chosen in indices.items()
    ]


def _integer(lowest: int, highest: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest} to {highest}")
        return int(text)

    return integer
