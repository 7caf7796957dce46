"""The losses of a ranking against the batch's mentions, and the adversary's. Each is a sum over the batch, in fp32."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.encoder import Words
from fairseq_coref.coref.layers import take
from fairseq_coref.coref.marking import Marking
from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.parts import PartJoiner, Parts
from fairseq_coref.coref.pruning import best_crossing
from fairseq_coref.coref.zeros import ZeroLogits

_ZERO_WEIGHT, _PLACE_WEIGHT = 2.0, 0.3  # beside a mention's 1: no link can make up for a zero that was not found


def span_entities(ranking: Ranking, gold: Tensor) -> Tensor:
    if ranking.spans.entities is not None:
        return ranking.spans.entities
    return gold[ranking.spans.first_word, ranking.spans.last_word - ranking.spans.first_word]  # (spans)


def ranking_loss(ranking: Ranking, gold: Tensor, word_marking: Tensor | None = None) -> Tensor:
    """The negative marginal log-likelihood of the right antecedents; the dummy is right where no other is.

    In a partly marked document only marked spans are judged: against all others if it has whole entities, and else
    against the marked ones.
    """
    links, entity = ranking.links, span_entities(ranking, gold)
    is_right = links.is_real & (entity[links.antecedents] == entity[:, None]) & (entity[:, None] > 0)
    is_right = torch.cat([~is_right.any(1, keepdim=True), is_right], dim=1)  # (spans, 1 + antecedents)
    scores = links.scores
    if word_marking is not None:
        unmarked = word_marking[ranking.spans.first_word] * (entity == 0)  # (spans) the marking, or 0 if it is marked
        is_unknown = (unmarked[:, None] > 0) | (unmarked[links.antecedents] == Marking.SOME_MENTIONS.value)
        scores = scores.masked_fill(functional.pad(is_unknown, (1, 0)), -torch.inf)
    return (scores.logsumexp(1) - scores.masked_fill(~is_right, -torch.inf).logsumexp(1)).sum()


def mention_loss(logits: Tensor, gold: Tensor, is_complete: Tensor | None = None) -> Tensor:
    """The binary cross-entropy of every candidate being a mention.

    Where `is_complete` (words) is false, singletons are unmarked. An unmarked span may then be a mention, so it counts
    only if it crosses one.
    """
    is_known, is_mention = ~logits.isneginf(), gold > 0
    logits = logits.masked_fill(~is_known, 0)
    if is_complete is not None:
        is_known = is_known & (is_complete[:, None] | is_mention | (best_crossing(gold.T).T > 0))
    return functional.binary_cross_entropy_with_logits(logits, is_mention.float(), is_known.float(), reduction="sum")


def zero_loss(logits: ZeroLogits, batch: Batch) -> Tensor:
    """The binary cross-entropy of each word having a zero of each relation, plus that of the zeros' places.

    Only an empty node that is a mention counts. A corpus that has none teaches that its language drops no pronouns.
    """
    parent, relation, place, entity = logits.completed(batch).unbind(1)
    counts = torch.zeros_like(logits.relations).index_put_((parent, relation), (entity > 0).float(), accumulate=True)
    is_known = None if batch.word_is_partly_marked is None else ~batch.word_is_partly_marked[:, None]
    found = functional.binary_cross_entropy_with_logits(
        logits.relations, counts.clamp(max=1), is_known, reduction="sum"
    )
    placed = functional.cross_entropy(
        take(logits.places, parent), place.masked_fill(entity == 0, -100), reduction="sum"
    )
    return _ZERO_WEIGHT * found + _PLACE_WEIGHT * placed


def part_loss(joiner: PartJoiner, ranking: Ranking, batch: Batch) -> Tensor:
    """The binary cross-entropy of every gap being a mention's, plus that of the widths of the parts around a true one.

    A corpus without such mentions teaches that its texts have none.
    """
    logits, gold = ranking.gap_logits, Parts(*batch.joined[:, :4].unbind(1))
    assert logits is not None
    is_reachable = (gold.choices < logits.size(1)).all(0)
    is_reachable &= gold.last_word - gold.first_word < batch.words_left[gold.first_word]
    choices, is_known = gold.choices * is_reachable, ~logits.isneginf()
    counts = torch.zeros_like(logits).index_put_((gold.before_gap, choices[0]), is_reachable.float(), accumulate=True)
    if batch.word_is_partly_marked is not None:
        is_known &= ~batch.word_is_partly_marked[:, None]
    found = functional.binary_cross_entropy_with_logits(
        logits.masked_fill(~is_known, 0), counts.clamp(max=1), is_known.float(), reduction="sum"
    )
    widths = joiner.width_logits(ranking.words, batch, gold.before_gap, gold.after_gap).flatten(0, 1)
    right = choices[1:].masked_fill(~is_reachable, -100).flatten()
    return found + functional.cross_entropy(widths, right, reduction="sum")


def head_loss(attention: Tensor, batch: Batch, max_width: int) -> Tensor:
    """The cross-entropy of a mention's `attention` (words) falling on its head, where the corpus tells the head."""
    (first_word, last_word, _), head = batch.mentions.unbind(1), batch.mention_labels[:, 0]
    members = first_word[:, None] + torch.arange(max_width, device=head.device)  # (mentions, widths)
    logits = take(attention, members.clamp(max=len(attention) - 1)).masked_fill(
        members > last_word[:, None], -torch.inf
    )
    return functional.cross_entropy(logits, head.masked_fill(head >= max_width, -1), ignore_index=-1, reduction="sum")


def type_loss(logits: Tensor, batch: Batch) -> Tensor:
    """The cross-entropy of `logits` (mentions, types), where the corpus tells the entity's type."""
    return functional.cross_entropy(logits.float(), batch.mention_labels[:, 1], ignore_index=-1, reduction="sum")


def mean_pool(words: Words, batch: Batch) -> Tensor:
    """(documents, dim) the mean of all subwords of each document, in fp32."""
    word_sums = words.contents.float() * batch.word_subwords[:, None]
    zeros = word_sums.new_zeros(len(batch.document_words), word_sums.size(1))
    subwords = zeros[:, 0].index_add(0, batch.word_document, batch.word_subwords.float())
    return zeros.index_add(0, batch.word_document, word_sums) / subwords[:, None]


class Discriminator(nn.Linear):
    """Tells languages apart by their pooled vectors, so that the encoder can learn to hide them (thesis 5.2.2).

    It has one score for each target language against the source's 0. With one target, that is the thesis's.
    """

    def log_probabilities(self, pooled: Tensor, frozen: bool = False) -> Tensor:
        """(documents, languages) with the source first. If `frozen`, only `pooled` gets a gradient."""
        weight, bias = (self.weight.detach(), self.bias.detach()) if frozen else (self.weight, self.bias)
        return functional.pad(functional.linear(pooled, weight.float(), bias.float()).float(), (1, 0)).log_softmax(1)


def discriminator_loss(log_probabilities: Tensor, languages: Tensor) -> Tensor:
    return functional.nll_loss(log_probabilities, languages, reduction="sum")


def generator_loss(log_probabilities: Tensor, languages: Tensor) -> Tensor:
    """The same loss with flipped labels: each document should pass for all the other languages alike."""
    others = 1 - functional.one_hot(languages, log_probabilities.size(1))
    return -(log_probabilities * others).sum() / (log_probabilities.size(1) - 1)


def reverse_gradient(values: Tensor, weight: float) -> Tensor:
    """The same values, through which the gradient flows back times `-weight`."""
    fixed = values.detach()
    return torch.add(fixed, values - fixed, alpha=-weight)
