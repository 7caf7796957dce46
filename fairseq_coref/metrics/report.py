"""Everything that `score` and `evaluate` report, as plain data that is ready for JSON."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fairseq_coref.documents import Document
from fairseq_coref.metrics.advice import Advice
from fairseq_coref.metrics.alignment import align
from fairseq_coref.metrics.breakdown import DISTANCES, Breakdown
from fairseq_coref.metrics.counting import count_aligned
from fairseq_coref.metrics.settings import Settings
from fairseq_coref.metrics.tally import METRICS, SPECIAL_MENTIONS, Tally, mean_score

Report = dict[str, Any]
_EXAMPLES = 10


@dataclass
class ScoredCorpus:
    """The lists run in parallel, one item for each document."""

    name: str
    settings: Settings
    keys: Sequence[Document]
    tallies: list[Tally] = field(default_factory=list)
    baseline_tallies: list[Tally] = field(default_factory=list)  # empty without a baseline

    @property
    def total(self) -> Tally:
        return sum(self.tallies, Tally())


@dataclass(frozen=True)
class System:
    role: str  # what warnings call it
    responses: Sequence[Document]  # in the order of the keys
    breakdown: Breakdown | None = None  # gets its errors


def score_corpus(
    name: str,
    keys: Sequence[Document],
    responses: Sequence[Document],
    baselines: Sequence[Document],
    settings: Settings,
    breakdown: Breakdown | None,
) -> ScoredCorpus:
    """Scores documents that are already paired, adds their errors to `breakdown`, and warns of what may mislead."""
    systems = [System("response", responses, breakdown), *([System("baseline", baselines)] if baselines else [])]
    corpus, *others = score_systems(name, keys, systems, settings)
    return replace(corpus, baseline_tallies=others[0].tallies) if others else corpus


def score_systems(
    name: str, keys: Sequence[Document], systems: Sequence[System], settings: Settings
) -> list[ScoredCorpus]:
    """The same for any number of systems. It warns of the key only once."""
    scored, advice = [ScoredCorpus(name, settings, keys) for _ in systems], Advice(name, settings)
    for corpus, system in zip(scored, systems, strict=True):
        for key, response in zip(keys, system.responses, strict=True):
            alignment = align(key, response, settings)
            corpus.tallies.append(count_aligned(alignment, settings))
            if system is systems[0]:
                advice.note("key", alignment.key)
            advice.note(system.role, alignment.response)
            if system.breakdown is not None:
                system.breakdown.add(alignment)
    advice.warn()
    return scored


def make_report(
    corpora: Sequence[ScoredCorpus],
    *,
    by: Collection[str],
    breakdown: Breakdown | None,
    with_intervals: bool,
    resamples: int,
    seed: int,
) -> Report:
    """The scores at the top are those of the one corpus, or the macro average of several."""

    def summary(chosen: Sequence[ScoredCorpus]) -> Report:
        report = _scores([corpus.total for corpus in chosen])
        report["signature"] = " ".join(dict.fromkeys(corpus.settings.signature for corpus in chosen))
        if with_intervals or chosen[0].baseline_tallies:
            report |= _uncertainty(chosen, report.keys(), with_intervals, resamples, seed)
        return report

    report = summary(corpora)
    if "intervals" in report or "comparison" in report:
        report["resampling"] = {"resamples": resamples, "seed": seed}
    if len(corpora) > 1:
        report["by_corpus"] = [{"name": corpus.name, **summary([corpus])} for corpus in corpora]
    for unit, rows in (("genre", _by_genre), ("document", _by_document)):
        if unit in by:
            parts = [(corpus.name, *row) for corpus in corpora for row in rows(corpus)]
            report[f"by_{unit}"] = [{"corpus": corpus, "name": name, **_scores([t])} for corpus, name, t in parts]
    if "genre" in by:
        report["genre_average"] = _scores([total for corpus in corpora for _, total in _by_genre(corpus)])
    if breakdown is not None:
        report["errors"] = _errors(breakdown, sum((corpus.total for corpus in corpora), Tally()))
    return report


def _scores(totals: Sequence[Tally]) -> Report:
    """The mean of each score. One that some part gives no occasion for is left out."""
    metrics = [metric for metric in METRICS if all(_applies(metric, total) for total in totals)]
    return {
        **{metric: mean_score([total[metric] for total in totals])._asdict() for metric in metrics},
        "conll": sum(total.conll for total in totals) / len(totals),
        "documents": sum(total.documents for total in totals),
    }


def _applies(metric: str, total: Tally) -> bool:
    if metric in SPECIAL_MENTIONS:
        return total.fractions(metric).in_key > 0
    return metric != "zero" or any(total.fractions("zero"))


def _uncertainty(
    corpora: Sequence[ScoredCorpus], names: Collection[str], with_intervals: bool, resamples: int, seed: int
) -> Report:
    from fairseq_coref.metrics.significance import compare, confidence_intervals  # numpy slows the start

    report: Report = {}
    tallies, baseline_tallies = [c.tallies for c in corpora], [c.baseline_tallies for c in corpora]
    if with_intervals:
        intervals = confidence_intervals(tallies, resamples, seed)
        report["intervals"] = {name: interval for name, interval in intervals.items() if name in names}
    if all(baseline_tallies):
        comparisons = compare(tallies, baseline_tallies, resamples, seed)
        report["comparison"] = {name: asdict(comparison) for name, comparison in comparisons.items() if name in names}
    return report


def _by_genre(corpus: ScoredCorpus) -> list[tuple[str, Tally]]:
    totals: dict[str, Tally] = defaultdict(Tally)
    for key, tally in zip(corpus.keys, corpus.tallies, strict=True):
        totals[key.genre or "unknown"] += tally
    return sorted(totals.items())


def _by_document(corpus: ScoredCorpus) -> list[tuple[str, Tally]]:
    return [(key.name, tally) for key, tally in zip(corpus.keys, corpus.tallies, strict=True)]


def _errors(breakdown: Breakdown, total: Tally) -> Report:
    links, found = breakdown.links, breakdown.found_links
    special: dict[str, int] = {}
    for kind, metric in (("zeros", "zero_parent"), ("discontinuous_mentions", "discontinuous")):
        if _applies(metric, total):
            both, in_key, _, in_response = map(round, total.fractions(metric))
            special |= {f"missed_{kind}": in_key - both, f"extra_{kind}": in_response - both}
    return {
        "missed_mentions": breakdown.missed_mentions.total(),
        "extra_mentions": breakdown.extra_mentions.total(),
        **special,
        "missed_entities": breakdown.missed_entities,
        "extra_entities": breakdown.extra_entities,
        "split_entities": breakdown.split_entities,
        "merged_entities": breakdown.merged_entities,
        "most_missed": breakdown.missed_mentions.most_common(_EXAMPLES),
        "most_extra": breakdown.extra_mentions.most_common(_EXAMPLES),
        "recall_by_distance": [
            {"sentences": name, "links": links[name], "found": found[name], "recall": 100 * found[name] / links[name]}
            for name in DISTANCES.values()
            if links[name]
        ],
    }
