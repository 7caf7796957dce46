"""CADec's training batches."""

import logging
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from fairseq_coref.translation.batches import Batch, Collater, groups_by_size, pad, shift_right
from fairseq_coref.translation.dataset import Indices, TrainingDataset
from fairseq_coref.translation.examples import Ids, SentenceExample, SourceInput

log = logging.getLogger(__name__)


class _Pair(NamedTuple):
    source: SourceInput
    translation: Ids
    example: int
    distance: int


class CadecDataset(TrainingDataset):
    """Only the sentences that have context: a document's first is the base's."""

    _why_empty = "cadec needs documents of two sentences or more"

    def ordered_indices(self) -> Indices:
        indices = self._shuffled()
        indices = indices[self.context_sizes[indices] > 0]
        return indices[np.lexsort((self._sources[indices], self._targets[indices]))]

    def _set_batching_sizes(self, sources: Indices, targets: Indices) -> None:
        """Long context counts, or a batch of short sentences could have any amount of it."""
        sizes = self.context_sizes[self.split.example_sentences]
        log.info("cadec trains on the %d of %d sentences that have context", np.count_nonzero(sizes), len(sizes))
        self._sources = np.maximum(self._sources, -(-np.maximum(sources, targets) // (self.options.context + 1)))


class CadecCollater(Collater):
    """Context sentences differ widely in length, so they go through the base in groups of their own."""

    def __call__(self, examples: Sequence[SentenceExample]) -> Batch:
        current = [_Pair(example.source, example.targets[0], number, 0) for number, example in enumerate(examples)]
        context = [
            _Pair(source, translation, number, len(example.source_context) - place)
            for number, example in enumerate(examples)
            for place, (source, translation) in enumerate(
                zip(example.source_context, example.target_context, strict=True)
            )
            if translation is not None
        ]
        groups = groups_by_size(context, lambda pair: max(len(pair.source.ids), len(pair.translation)), math.inf, True)
        sentences = [self._group(pairs) for pairs in (current, *groups)]
        targets = sentences[0]["translations"]
        net_input = {"prev_output_tokens": shift_right(targets, self.vocabulary), "sentences": sentences}
        return {
            "id": torch.tensor([example.id for example in examples]),
            "nsentences": len(examples),
            "ntokens": sum(len(pair.translation) for pair in current),
            "net_input": net_input | self._predicted(targets),
            "target": targets,
        }

    def _group(self, pairs: Sequence[_Pair]) -> Batch:
        sources = [pair.source for pair in pairs]
        return {
            "encoder_input": self.encoder_input(sources),
            "labels": self.labels(sources) if self.options.has_labels else None,
            "translations": pad([pair.translation for pair in pairs], self.vocabulary.pad),
            "examples": torch.tensor([pair.example for pair in pairs]),
            "distances": torch.tensor([pair.distance for pair in pairs]),
        }
