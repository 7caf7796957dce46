"""Gold against predicted, judged by the scorer's own pairing of mentions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from fairseq_coref.api.view.picture import Layer, Mark, Picture, Verdict
from fairseq_coref.documents import Document
from fairseq_coref.documents.writing import checked
from fairseq_coref.metrics import Settings
from fairseq_coref.metrics.advice import Advice
from fairseq_coref.metrics.alignment import Alignment, align
from fairseq_coref.metrics.assignment import best_pairs
from fairseq_coref.metrics.counting import count_aligned
from fairseq_coref.metrics.mentions import Placed, Side

_TIE_BREAK = 0.01  # too little to outweigh a mention, even summed over a book


def compare(keys: Sequence[Document], responses: Sequence[Document], settings: Settings) -> Iterator[Picture]:
    """Pictures of documents that are already paired. Gives the scorer's warnings at the end."""
    advice = Advice(keys[0].source.path if keys and keys[0].source else "comparison", settings)
    for key, response in zip(keys, responses, strict=True):
        alignment = align(checked(key), checked(response), settings)
        advice.note("key", alignment.key)
        advice.note("response", alignment.response)
        yield _picture(alignment, settings)
    advice.warn()


def _picture(alignment: Alignment, settings: Settings) -> Picture:
    gold, gold_marks = _judged_layer(alignment.key, "missed")
    predicted, predicted_marks = _judged_layer(alignment.response, "extra")
    pairs = [(gold_marks[ours], predicted_marks[theirs]) for ours, theirs in alignment.partners.items()]
    _renumber(predicted, gold, pairs)
    for ours, theirs in pairs:
        ours.partner, theirs.partner = theirs, ours
        if ours.number == theirs.number:
            ours.verdict = theirs.verdict = None
            ours.remark = theirs.remark = ""
        else:
            ours.verdict = theirs.verdict = "misplaced"
            ours.remark, theirs.remark = f"put in {theirs.number}", f"should be {ours.number}"
    faults = defaultdict(list)
    for number, fault in (*_faults(gold, "missed", "split"), *_faults(predicted, "extra", "merged")):
        faults[number].append(fault)
    return Picture((gold, predicted), count_aligned(alignment, settings), dict(faults))


def _judged_layer(side: Side, verdict: Verdict) -> tuple[Layer, dict[Placed, Mark]]:
    """Every mention that counts has `verdict` until a partner is found for it."""
    layer = Layer.of(side.document)
    scored = {id(placed.source): placed for placed in side.mentions}  # equal mentions may stand in two entities
    marks = {}
    for mark in layer.marks:
        if placed := scored.pop(id(mark.mention), None):
            marks[placed] = mark
            mark.verdict = mark.remark = verdict
        else:
            mark.verdict = "unscored"
    return layer, marks


def _renumber(predicted: Layer, gold: Layer, pairs: list[tuple[Mark, Mark]]) -> None:
    """Pairs entities one to one as CEAF-m does, so that the fewest mentions are misplaced. Earlier ones win ties."""
    shared = Counter((ours.number, theirs.number) for ours, theirs in pairs)
    weights = {pair: mentions + _TIE_BREAK / sum(pair) for pair, mentions in shared.items()}
    first_unused = len(gold.document.entities) + 1
    numbers = defaultdict[int, int](count(first_unused).__next__)
    for ours, theirs in best_pairs(weights, first_unused, len(predicted.document.entities) + 1):
        numbers[theirs] = ours
    for mark in predicted.marks:
        mark.number = numbers[mark.number]


def _faults(layer: Layer, if_unmatched: str, if_scattered: str) -> Iterator[tuple[int, str]]:
    """The entities whose mentions lie in no entity of the other side, and those whose mentions lie in several."""
    others: dict[int, set[int]] = {mark.number: set() for mark in layer.marks if mark.verdict != "unscored"}
    for mark in layer.marks:
        if mark.partner:
            others[mark.number].add(mark.partner.number)
    for number, numbers in others.items():
        if len(numbers) != 1:
            yield number, if_scattered if numbers else if_unmatched
