"""Measure how often a translator gives "it" the pronoun of the reference, in its real output.

SOURCE and REFERENCE have one sentence a line. A sentence counts if its one "it" has one pronoun in the reference. Only
those are translated, with the result that they have in their whole documents. Where coreference chooses the pronouns,
the baseline is the same model without it.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from fairseq_coref.augment.corpus.sentences import Sentence, detect_boundaries, group_documents, read_sentences
from fairseq_coref.cli._translating import add_model_argument, add_translating_arguments, load_translator, naming_lines
from fairseq_coref.contrastive.running_text import figures, find_cases, format_figures, judge
from fairseq_coref.documents.json_values import parse_json
from fairseq_coref.documents.lines import read_lines
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.languages import LANGUAGES, language, translator_source
from fairseq_coref.output import atomic_path, refuse_overwriting_inputs, write_lines
from fairseq_coref.pretrained.names import model_files

if TYPE_CHECKING:
    from fairseq_coref.api.translator import Translator

Texts = dict[tuple[int, int], str]  # by document and sentence


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_argument(parser)
    add("source", metavar="SOURCE", help="English text")
    add("reference", metavar="REFERENCE", help="its translation, line for line")
    add("--docids", metavar="FILE", help="each line's document, in place of blank lines or _eos marks")
    add("--baseline", metavar="FILE", help="compare with what another run has kept by -o")
    add("--bleu", action="store_true", help="translate every sentence, and give BLEU too")
    add("--json", action="store_true", help="print the report as JSON")
    add("-o", "--output", metavar="FILE", help="keep what was translated, as JSON lines")
    add_translating_arguments(parser, parser.add_argument_group("coreference").add_mutually_exclusive_group())


def run(args: argparse.Namespace) -> None:
    models = model_files(args.model, *args.ensemble, args.resolver, args.data)
    refuse_overwriting_inputs([args.output, "-"], [args.source, args.reference, args.docids, args.baseline, *models])
    boundaries = "docids" if args.docids else detect_boundaries(args.source).replace("groups", "blank")
    documents = list(group_documents(read_sentences(args.source, args.reference, boundaries, args.docids)))

    translator = load_translator(args)
    source, target = translator.languages
    if (agreement := language(target).agreement) is None or translator_source(source).it is None:
        known = " or ".join(code for code, each in LANGUAGES.items() if each.agreement)
        raise InputError(f"pronouns are measured from en to {known}, not from {source} to {target}")
    cases = find_cases([[sentence[:2] for sentence in each] for each in documents], agreement)
    if not cases:
        raise FormatError(args.source, None, f'has no sentence whose one "it" has one pronoun in {args.reference}')
    places = [case.place for case in cases]
    if args.bleu:
        places = [(number, place) for number, each in enumerate(documents) for place in range(len(each))]

    sentences = {(number, place): documents[number][place] for number, place in places}
    given = {"baseline": _read_baseline(args.baseline, sentences)} if args.baseline else {}
    with _keeping(args.output) as keep:
        own, plain = _translate(translator, documents, places, args.source)
        systems = {"translation": own, **({"baseline": plain} if translator.chooses_pronouns else {}), **given}
        keep(_records(sentences, systems))
    outcomes = {name: judge(cases, [texts[case.place] for case in cases], agreement) for name, texts in systems.items()}
    report: dict[str, Any] = {"pronouns": figures(cases, outcomes["translation"], outcomes.get("baseline"))}
    if args.bleu:
        report["bleu"] = _bleu(systems, [each.target for each in sentences.values()])
    bleu = [f"BLEU {name}: {value}" for name, value in report.get("bleu", {}).items()]
    print(json.dumps(report, indent=2) if args.json else "\n".join([format_figures(report["pronouns"]), *bleu]))


@contextmanager
def _keeping(path: str | None) -> Iterator[Callable[[Iterable[str]], object]]:
    """Gives what writes the lines of `-o`. A path that cannot be written is refused at once, before the work."""
    if path is None:
        yield lambda _: None
    elif path == "-":
        yield partial(write_lines, path)
    else:
        with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            yield lambda lines: file.writelines(f"{line}\n" for line in lines)


def _records(sentences: dict[tuple[int, int], Sentence], systems: dict[str, Texts]) -> Iterator[str]:
    for place, each in sentences.items():
        record = {"line": each.line, "source": each.source, "reference": each.target}
        yield json.dumps(record | {name: texts[place] for name, texts in systems.items()}, ensure_ascii=False)


def _translate(
    translator: Translator, documents: Sequence[Sequence[Sentence]], places: Sequence[tuple[int, int]], path: str
) -> tuple[Texts, Texts]:
    """With pronouns chosen, and without."""
    with naming_lines(path, documents) as report:
        own, plain = translator.translate_some([[s.source for s in each] for each in documents], places, report)
    return dict(zip(places, own, strict=True)), dict(zip(places, plain, strict=True))


def _read_baseline(path: str, sentences: dict[tuple[int, int], Sentence]) -> Texts:
    kept = {}
    for line, text in enumerate(read_lines(path), start=1):
        match parse_json(text, path, line) if text.strip() else ():
            case {"line": int(number), "source": str(source), "translation": str(translation)}:
                kept[number, source] = translation
            case record if record != ():
                raise FormatError(path, line, "expected a record that `pronouns -o` wrote")
    for each in sentences.values():
        if (each.line, each.source) not in kept:
            raise FormatError(
                path, None, f"has no translation of line {each.line}; make it with the same files and flags"
            )
    return {place: kept[each.line, each.source] for place, each in sentences.items()}


def _bleu(systems: dict[str, Texts], references: list[str]) -> dict[str, Any]:
    from sacrebleu.metrics import BLEU

    metric = BLEU(force=True)
    scores = {name: metric.corpus_score(list(texts.values()), [references]).score for name, texts in systems.items()}
    return {name: round(score, 2) for name, score in scores.items()} | {"signature": str(metric.get_signature())}
