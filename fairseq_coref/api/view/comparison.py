"""Gold against predicted, judged by the scorer's own pairing of mentions."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from fairseq_coref.api.view.picture import Layer, Mark, Picture, Verdict
from fairseq_coref.documents import Document
from fairseq_coref.documents.text import align_words
from fairseq_coref.documents.writing import checked
from fairseq_coref.metrics import Settings
from fairseq_coref.metrics.advice import Advice
from fairseq_coref.metrics.alignment import Alignment, align
from fairseq_coref.metrics.assignment import best_pairs
from fairseq_coref.metrics.counting import count_aligned
from fairseq_coref.metrics.mentions import Placed, Side

_TIE_BREAK = 0.01  # too little to outweigh a mention, even summed over a book
_GOLD_FAULTS = ("missed", "split", "absorbed")
_PREDICTED_FAULTS = ("extra", "merged", "fragment")


def compare(keys: Sequence[Document], responses: Sequence[Document], settings: Settings) -> Iterator[Picture]:
    """Pictures of documents that are already paired. Gives the scorer's warnings at the end."""
    advice = Advice(keys[0].source.path if keys and keys[0].source else "comparison", settings)
    for key, response in zip(keys, responses, strict=True):
        alignment = align(checked(key), checked(response), settings)
        advice.note("key", alignment.key)
        advice.note("response", alignment.response)
        yield _picture(alignment, key, response, settings)
    advice.warn()


def _picture(alignment: Alignment, key: Document, response: Document, settings: Settings) -> Picture:
    gold, gold_marks = _judged_layer(alignment.key, key, "missed")
    predicted, predicted_marks = _judged_layer(alignment.response, response, "extra")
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
    for number, fault in (*_faults(gold, *_GOLD_FAULTS), *_faults(predicted, *_PREDICTED_FAULTS)):
        faults[number].append(fault)
    return Picture((gold, predicted), count_aligned(alignment, settings), dict(faults))


def _judged_layer(side: Side, given: Document, verdict: Verdict) -> tuple[Layer, dict[Placed, Mark]]:
    """Every mention that counts has `verdict` until a partner is found for it."""
    layer = Layer.of(_with_text_of(given, side.document))
    scored = {id(placed.source): placed for placed in side.mentions}  # equal mentions may stand in two entities
    marks = {}
    for mark in layer.marks:
        if placed := scored.pop(id(mark.mention), None):
            marks[placed] = mark
            mark.verdict = mark.remark = verdict
        else:
            mark.verdict = "unscored"
    return layer, marks


def _with_text_of(given: Document, recut: Document) -> Document:
    """The scorer drops a raw text when it brings both sides to the same words. This puts it back."""
    if recut is given or given.text is None or given.char_spans is None:
        return recut
    if recut.words == given.words:
        return replace(recut, text=given.text, char_spans=given.char_spans, layout=given.layout)
    if (found := align_words(given.text, recut.real_words)) is None:
        return recut
    real_spans, empty_spans = iter(found), (given.char_spans[word] for word in sorted(given.empty_words))
    char_spans = [next(empty_spans if word in recut.empty_words else real_spans) for word in range(len(recut.words))]
    return replace(recut, text=given.text, char_spans=char_spans)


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


def _faults(layer: Layer, if_unmatched: str, if_scattered: str, if_elsewhere: str) -> Iterator[tuple[int, str]]:
    """The entities whose mentions lie in no entity of the other side, in several, or in one that is not their pair."""
    others: dict[int, set[int]] = {mark.number: set() for mark in layer.marks if mark.verdict != "unscored"}
    for mark in layer.marks:
        if mark.partner:
            others[mark.number].add(mark.partner.number)
    for number, numbers in others.items():
        if len(numbers) != 1:
            yield number, if_scattered if numbers else if_unmatched
        elif number not in numbers:
            yield number, if_elsewhere
