"""Keeping the best spans of each document, so that none crosses another.

The papers walk down the ranking and take each span that crosses none taken before. That is a loop over spans. Here all
spans are settled at once, in rounds: one that outranks every unsettled span crossing it is taken, and one that crosses
a taken span is dropped. The outcome is the same.
"""

import torch
from torch import Tensor
from torch.nn import functional

_TAKEN = torch.iinfo(torch.int32).max  # a span's priority is this, or its rank from the bottom, or 0 once dropped
_CPU_ROUNDS, _GPU_ROUNDS = 2, 8  # between two checks whether we are done; each makes a GPU wait


@torch.no_grad()
def prune(logits: Tensor, word_document: Tensor, kept_spans: list[int]) -> tuple[Tensor, Tensor]:
    """The first and last word of the kept spans, in text order.

    `logits[first_word, width - 1]` is a span's score, or minus infinity where there is no such span.
    """
    num_words, max_width = logits.shape
    scores = logits.flatten()
    ranking = scores.nan_to_num(nan=0.0, neginf=-torch.inf).argsort(descending=True, stable=True)
    if len(kept_spans) > 1:
        ranking = ranking[word_document[ranking // max_width].argsort(stable=True)]  # by document, best first
    priority = torch.empty_like(scores, dtype=torch.int32)
    priority[ranking] = torch.arange(len(ranking), 0, -1, dtype=torch.int32, device=logits.device)
    priority = priority.masked_fill(scores.isneginf(), 0).view(num_words, max_width).T.contiguous()  # (widths, words)

    quota = torch.tensor(kept_spans, device=logits.device)
    document_start = torch.searchsorted(word_document, torch.arange(len(kept_spans), device=logits.device)) * max_width
    span_document = word_document.repeat_interleave(max_width)
    while True:
        for _ in range(_CPU_ROUNDS if logits.is_cpu else _GPU_ROUNDS):
            rival = best_crossing(priority)
            priority = torch.where(priority > rival, _TAKEN, priority * (rival != _TAKEN))
        ranked = priority.T.flatten()[ranking]
        alive = ranked > 0
        alive_before = alive.cumsum(0) - alive.long()
        kept = alive & (alive_before < (alive_before[document_start] + quota)[span_document])
        if not (kept & (ranked != _TAKEN)).any():  # spans further down the ranking need not be settled
            spans = ranking[kept].sort().values
            return spans // max_width, spans // max_width + spans % max_width


def best_crossing(priority: Tensor) -> Tensor:
    """For each span (widths, first words), the highest priority among the spans that cross it."""
    begins_inside = _best_leaving(priority)
    ends_inside = _mirror(_best_leaving(_mirror(priority)))
    return torch.maximum(begins_inside, ends_inside)


def _best_leaving(priority: Tensor) -> Tensor:
    """The highest priority among the spans that begin inside a span, after its first word, and end after it."""
    wider = functional.pad(priority[1:], (0, 0, 0, 1)).flip(0).cummax(0).values.flip(0)  # same first word, but wider
    passing = _shear(wider, -1)  # [back, word]: spans that begin `back` words before `word` and go on after it
    inside = functional.pad(passing.cummax(0).values[:-1], (0, 0, 1, 0))  # (widths, last words)
    return _shear(inside, 1)


def _mirror(values: Tensor) -> Tensor:
    """The same spans (widths, first words) in the text read backwards."""
    return _shear(values, -1).flip(1)


def _shear(values: Tensor, direction: int) -> Tensor:
    """`result[row, word] = values[row, word + direction * row]`, and 0 outside the text."""
    rows, words = values.shape
    padded = functional.pad(values, (rows, rows)).contiguous()
    return padded.as_strided((rows, words), (words + 2 * rows + direction, 1), rows)
