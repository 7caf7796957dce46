"""The drafts that CADec learns to mend."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_coref.translation.models.cadec.base import FrozenBase

_SPARE_SUBWORDS = 8


@dataclass(frozen=True)
class Drafter:
    sampled_share: float
    temperature: float
    sample_noise: float
    reference_noise: float

    def for_training(self, base: FrozenBase, states: Tensor, is_real: Tensor, references: Tensor) -> Tensor:
        """Each draft is a sample of the base or the reference, with some of its subwords replaced."""
        is_sampled = torch.rand(len(references), device=references.device) < self.sampled_share
        drafts, rows = references, is_sampled.nonzero()[:, 0]
        if len(rows):
            longest = references.size(1) * 5 // 4 + _SPARE_SUBWORDS
            samples = base.sample(states[rows], is_real[rows], self.temperature, longest)
            width = max(references.size(1), samples.size(1))
            drafts, samples = (
                F.pad(each, (0, width - each.size(1)), value=base.vocabulary.pad) for each in (references, samples)
            )
            drafts = drafts.index_copy(0, rows, samples)
        return _corrupted(base, drafts, torch.where(is_sampled, self.sample_noise, self.reference_noise))

    def for_validation(self, base: FrozenBase, states: Tensor, is_real: Tensor) -> Tensor:
        """Greedy translations, which know nothing of the reference."""
        return base.sample(states, is_real, temperature=0, max_subwords=2 * states.size(1) + _SPARE_SUBWORDS)


def _corrupted(base: FrozenBase, drafts: Tensor, noise: Tensor) -> Tensor:
    """Replace subwords by random ones, each with its row's probability. EOS stays."""
    vocabulary = base.vocabulary
    is_text = (drafts != vocabulary.pad) & (drafts != vocabulary.eos)
    is_replaced = is_text & (torch.rand(drafts.shape, device=drafts.device) < noise[:, None])
    symbols = len(vocabulary.target_dictionary) - len(vocabulary.target_markers)
    others = torch.randint_like(drafts, vocabulary.target_dictionary.nspecial, symbols)
    return torch.where(is_replaced & (others != vocabulary.pad) & (others != vocabulary.eos), others, drafts)
