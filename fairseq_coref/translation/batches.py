"""From examples to tensors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from fairseq import utils
from fairseq.data import language_pair_dataset
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_coref.translation.examples import Ids, Mentions, SentenceExample, SourceInput
from fairseq_coref.translation.options import InputOptions
from fairseq_coref.translation.vocabulary import Vocabulary

Item = TypeVar("Item")
Batch = dict[str, Any]

_MAX_PADDING_SHARE = 0.15
_MIN_GROUP_SUBWORDS = 256  # below this, another pass through the model costs more than the padding


def pad(rows: Sequence[np.ndarray], value: int, left: bool = False) -> Tensor:
    """Rows of shape (subwords, ...) as one tensor (rows, subwords, ...)."""
    return pad_sequence([torch.tensor(row) for row in rows], True, value, "left" if left else "right")


def shift_right(targets: Tensor, vocabulary: Vocabulary) -> Tensor:
    """The decoder's input for right-padded targets. No real subword looks ahead at the padding, so it needs no mask."""
    inputs = F.pad(targets[:, :-1], (1, 0), value=vocabulary.eos)
    return inputs.masked_fill(inputs == vocabulary.pad, vocabulary.eos)


def predicted_targets(batch: Batch) -> Tensor:
    """The targets that go with a model's logits: given `predicted`, those subwords only, as one row."""
    predicted = batch["net_input"].get("predicted")
    return batch["target"] if predicted is None else batch["target"].flatten()[predicted][None]


def to_device(batch: Item, device: torch.device) -> Item:
    return utils.apply_to_sample(lambda tensor: tensor.to(device, non_blocking=True), batch)


def groups_by_size(
    items: Iterable[Item], size: Callable[[Item], int], max_subwords: float, tight: bool = False
) -> Iterator[list[Item]]:
    """Items of similar size, up to `max_subwords` with padding. A `tight` group also ends where padding grows large."""
    group: list[Item] = []
    subwords = 0
    for item in sorted(items, key=size):
        padded = size(item) * (len(group) + 1)
        is_wasteful = subwords >= _MIN_GROUP_SUBWORDS and padded - subwords - size(item) > _MAX_PADDING_SHARE * padded
        if group and (padded > max_subwords or (tight and is_wasteful)):
            yield group
            group, subwords = [], 0
        group.append(item)
        subwords += size(item)
    if group:
        yield group


class Collater:
    """Makes the batches of a model that reads one source and writes one target. Either may be a concatenation."""

    def __init__(self, options: InputOptions, vocabulary: Vocabulary) -> None:
        self.options, self.vocabulary = options, vocabulary

    def __call__(self, examples: Sequence[SentenceExample]) -> Batch:
        """A batch for a criterion, in stock fairseq's order. Concatenated target context is not predicted."""
        pad_id, eos_id = self.vocabulary.pad, self.vocabulary.eos
        sources, items = [], []
        for number, example in enumerate(examples):
            source, context = self.concatenate(example)
            target = example.targets[0]
            sources.append(source)
            items.append(
                {
                    "id": number,
                    "source": torch.from_numpy(source.ids),
                    "target": torch.from_numpy(np.concatenate([np.full_like(context, pad_id), target])),
                    "prev_output_tokens": torch.from_numpy(np.concatenate([[eos_id], context, target[:-1]])),
                }
            )
        batch = language_pair_dataset.collate(items, pad_id, eos_id, self.options.left_pad_source)
        order = batch["id"].tolist()
        batch["id"] = torch.tensor([examples[number].id for number in order])
        batch["net_input"] |= self._features([sources[number] for number in order]) | self._predicted(batch["target"])
        return batch

    def concatenate(self, example: SentenceExample) -> tuple[SourceInput, Ids]:
        """The whole source, and what stands before the target. The oldest sentences go where there is no room."""
        if self.options.concatenate == "none":
            return example.source, np.empty(0, dtype=np.int64)
        example = self._fitted(example)
        sources = [*map(self._as_context, example.source_context), example.source]
        starts = np.cumsum([0, *(len(source.ids) for source in sources[:-1])]).tolist()
        labels = [source.labels for source in sources if source.labels is not None]
        mentions = [each.mentions.shifted(start) for each, start in zip(sources, starts, strict=True) if each.mentions]
        whole = SourceInput(
            np.concatenate([source.ids for source in sources]),
            np.concatenate(labels) if labels else None,
            Mentions(*map(np.concatenate, zip(*mentions, strict=True))) if mentions else None,
            context_subwords=starts[-1],
        )
        target_context = [self._separated(ids) for ids in example.target_context if ids is not None]
        return whole, np.concatenate([np.empty(0, dtype=np.int64), *target_context])

    def encoder_input(self, sources: Sequence[SourceInput]) -> Batch:
        return {
            "src_tokens": pad([source.ids for source in sources], self.vocabulary.pad, self.options.left_pad_source),
            "src_lengths": torch.tensor([len(source.ids) for source in sources]),
            **self._features(sources),
        }

    def labels(self, sources: Sequence[SourceInput]) -> Tensor:
        """(sources, subwords, label_dim), boolean."""
        rows = [source.labels for source in sources if source.labels is not None]
        return pad(rows, False, self.options.left_pad_source)

    def _features(self, sources: Sequence[SourceInput]) -> Batch:
        """What the encoder reads beside the ids."""
        features: Batch = {"src_labels": self.labels(sources)} if self.options.input_labels else {}
        if self.options.concatenate != "none" and self.vocabulary.separator is None:
            features["src_context"] = torch.tensor([source.context_subwords for source in sources])
        if self.options.vector_dim:
            spans, vectors = zip(*(source.mentions for source in sources if source.mentions), strict=True)
            features["src_mentions"] = {"spans": pad(spans, 0), "vectors": pad(vectors, 0)}
        return features

    def _predicted(self, targets: Tensor) -> Batch:
        """For a model with a large vocabulary: the flat indices of the subwords that have a loss."""
        is_predicted = targets.flatten() != self.vocabulary.pad
        return {"predicted": is_predicted.nonzero()[:, 0]} if self.vocabulary.is_large else {}

    def _fitted(self, example: SentenceExample) -> SentenceExample:
        reserved = max([self.options.max_target_positions // 2, *map(len, example.targets)])
        while example.source_context and (
            sum(len(source.ids) for source in (*example.source_context, example.source))
            > self.options.max_source_positions
            or sum(len(ids) for ids in example.target_context if ids is not None)
            > self.options.max_target_positions - reserved
        ):
            example = example.with_context(len(example.source_context) - 1)
        return example

    def _as_context(self, source: SourceInput) -> SourceInput:
        ids = self._separated(source.ids)
        return SourceInput(ids, None if source.labels is None else source.labels[: len(ids)], source.mentions)

    def _separated(self, ids: Ids) -> Ids:
        """The sentence with the separator, if there is one, in place of its EOS."""
        separator = self.vocabulary.separator
        return ids[:-1] if separator is None else np.append(ids[:-1], separator)
