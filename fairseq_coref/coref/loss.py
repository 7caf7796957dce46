"""The losses of a ranking against the batch's mentions. Each is a sum over the batch, in fp32."""

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.pruning import best_crossing


def gold_band(batch: Batch, max_width: int) -> Tensor:
    """(words, widths) the entity of each candidate span, or 0. A mention that is no candidate is left out."""
    first_word, last_word, entity = batch.mentions.unbind(1)
    band = entity.new_zeros(len(batch.word_room), max_width + 1)
    band[first_word, (last_word - first_word).clamp(max=max_width)] = entity
    return band[:, :max_width] * (torch.arange(max_width, device=band.device) < batch.word_room[:, None])


def span_entities(ranking: Ranking, gold: Tensor) -> Tensor:
    return gold[ranking.spans.first_word, ranking.spans.last_word - ranking.spans.first_word]  # (spans)


def ranking_loss(ranking: Ranking, gold: Tensor) -> Tensor:
    """The negative marginal log-likelihood of the right antecedents; the dummy is right where no other is."""
    links, entity = ranking.links, span_entities(ranking, gold)
    is_right = links.is_real & (entity[links.antecedents] == entity[:, None]) & (entity[:, None] > 0)
    is_right = torch.cat([~is_right.any(1, keepdim=True), is_right], dim=1)  # (spans, 1 + antecedents)
    return (links.scores.logsumexp(1) - links.scores.masked_fill(~is_right, -torch.inf).logsumexp(1)).sum()


def mention_loss(band: Tensor, gold: Tensor, is_complete: Tensor | None = None) -> Tensor:
    """The binary cross-entropy of every candidate being a mention.

    Where `is_complete` (words) is false, singletons are unmarked. An unmarked span may then be a mention, so it counts
    only if it crosses one.
    """
    is_known, is_mention = ~band.isneginf(), gold > 0
    logits = band.masked_fill(~is_known, 0)
    if is_complete is not None:
        is_known = is_known & (is_complete[:, None] | is_mention | (best_crossing(gold.T).T > 0))
    return functional.binary_cross_entropy_with_logits(logits, is_mention.float(), is_known.float(), reduction="sum")
