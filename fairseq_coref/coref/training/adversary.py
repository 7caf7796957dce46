"""Telling languages apart by their pooled vectors, so that the encoder can learn to hide them (thesis 5.2.2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.encoder import Words


def mean_pool(words: Words, batch: Batch) -> Tensor:
    """(documents, dim) the mean of all subwords of each document, in fp32."""
    word_sums = words.contents.float() * batch.word_subwords[:, None]
    zeros = word_sums.new_zeros(len(batch.document_words), word_sums.size(1))
    subwords = zeros[:, 0].index_add(0, batch.word_document, batch.word_subwords.float())
    return zeros.index_add(0, batch.word_document, word_sums) / subwords[:, None]


class Discriminator(nn.Linear):
    """One score for each target language against the source's 0. With one target, that is the thesis's single score."""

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
