"""The losses of a student against its teacher's lesson. Each is a sum over the batch, in fp32."""

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_coref.coref.network import Ranking
from fairseq_coref.coref.training.teacher import VECTOR_SCALE, Lesson


def ranking_loss(ranking: Ranking, lesson: Lesson) -> Tensor:
    """The cross-entropy of which chain a span continues; any of a chain's spans will do as the antecedent.

    What the teacher gives to a chain that is not on the student's shortlist goes to the dummy.
    """
    spans, links = ranking.spans, ranking.links
    is_kept, slot = (lesson.widths[spans.first_word] == spans.traits.width[:, None]).max(1)  # (spans)
    chain, choices, shares = (each[spans.first_word, slot] for each in (lesson.chains, lesson.choices, lesson.shares))
    is_member = (chain * is_kept)[links.antecedents][:, None] == choices[:, :, None]  # (spans, choices, antecedents)
    is_member &= links.is_real[:, None]
    shares = shares.float() * is_kept[:, None] * is_member.any(2)
    of_chains = links.scores[:, None, 1:].masked_fill(~is_member, torch.finfo(torch.float32).min / 2).logsumexp(2)
    return (links.scores.logsumexp(1) - (shares * of_chains).sum(1)).sum()  # the dummy's score is 0


def mention_loss(logits: Tensor, lesson: Lesson) -> Tensor:
    """The binary cross-entropy of every candidate against the teacher's probability of its being a mention."""
    more_widths = logits.size(1) - lesson.mention_logits.size(1)
    targets, is_span = functional.pad(lesson.mention_logits.float().sigmoid(), (0, more_widths)), ~logits.isneginf()
    return functional.binary_cross_entropy_with_logits(
        logits.masked_fill(~is_span, 0), targets, is_span.float(), reduction="sum"
    )


def vector_loss(guessed: Tensor, lesson: Lesson) -> Tensor:
    """The squared error of a guess (words, dim) at the teacher's word vectors. A guess of zeros costs 1 a word."""
    return functional.mse_loss(guessed.float(), lesson.vectors / VECTOR_SCALE, reduction="sum") / guessed.size(1)
