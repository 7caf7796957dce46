"""A prepared split as fairseq datasets: one for training, one for translating and scoring."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset
from numpy.typing import NDArray
from tqdm import tqdm

from fairseq_coref.augment import PreparedSplit, Window
from fairseq_coref.errors import InputError
from fairseq_coref.translation.batches import Batch, Collater, pad, shift_right
from fairseq_coref.translation.examples import ExampleMaker, SentenceExample

Indices = NDArray[np.int64]


class _SplitDataset(FairseqDataset):
    """An item is a sentence, with its number in the split as its index and id."""

    def __init__(self, split: PreparedSplit, maker: ExampleMaker) -> None:
        self.split, self.maker, self.options = split, maker, maker.options
        self.source_sizes, self.target_sizes = split.source_sizes.astype(np.int64), split.target_sizes.astype(np.int64)
        self.is_too_long = (self.source_sizes > self.options.max_source_positions) | (
            self.target_sizes > self.options.max_target_positions
        )
        self.context_sizes = self._context_sizes()

    def __len__(self) -> int:
        return len(self.split)

    def __getitem__(self, index: int) -> SentenceExample:
        index = int(index)
        earlier = range(index - min(self.context_sizes[index], self.options.target_context), index)
        translations = [self.split.target(sentence) for sentence in earlier]
        if not self.split.is_contrastive:
            return self.maker(index, self.window(index), translations, [self.split.target(index)])
        known = list(dropwhile(lambda ids: not len(ids), translations))  # the unknown ones are the oldest
        return self.maker(index, self.window(index), known, self.split.candidates(index))

    def window(self, index: int) -> Window:
        if self.options.needs_clusters:
            return self.split.window(index).narrowed(int(self.context_sizes[index]))
        first = index - min(self.context_sizes[index], self.options.source_context)
        return Window(tuple(self.split.source(sentence) for sentence in range(first, index + 1)))

    def size(self, index: int) -> tuple[int, int]:
        return int(self.source_sizes[index]), int(self.target_sizes[index])

    def num_tokens(self, index: int) -> int:
        return int(self.num_tokens_vec(np.array([index]))[0])

    def num_tokens_vec(self, indices: Indices) -> Indices:
        return np.maximum(self.source_sizes[indices], self.target_sizes[indices])

    def _context_sizes(self) -> Indices:
        """Context reaches back to the start of the document, or to a sentence that is too long for the model."""
        sentences = np.arange(len(self))
        after_too_long = np.maximum.accumulate(np.where(np.roll(self.is_too_long, 1), sentences, 0))
        return np.minimum(np.minimum(self.split.positions, sentences - after_too_long), self.options.context)


class TrainingDataset(_SplitDataset):
    """Without options, the batches are those of stock fairseq."""

    _why_empty = "all are too long or empty"

    def __init__(self, split: PreparedSplit, maker: ExampleMaker, collater: Collater) -> None:
        super().__init__(split, maker)
        self._collater = collater
        options = self.options
        self._sources, sources = self.source_sizes, self._with_context(self.source_sizes, options.source_context)
        self._targets, targets = self.target_sizes, self._with_context(self.target_sizes, options.target_context)
        if options.annotation is not None:
            self._sources, sources = self._annotated_sizes()
        self._set_batching_sizes(sources, targets)

    def collater(self, examples: Sequence[SentenceExample]) -> Batch:
        return self._collater(examples) if len(examples) else {}

    def num_tokens_vec(self, indices: Indices) -> Indices:
        return np.maximum(self._sources[indices], self._targets[indices])

    def filter_indices_by_size(self, indices: Indices, max_sizes: Any) -> tuple[Indices, list[int]]:
        """`max_sizes` also reflects `--max-tokens`."""
        fits = ~self.is_too_long & (self._sources <= max_sizes[0]) & (self._targets <= max_sizes[1])
        return indices[fits[indices]], indices[~fits[indices]].tolist()

    def ordered_indices(self) -> Indices:
        indices = self._shuffled()
        return indices[np.lexsort((self._targets[indices], self._sources[indices]))]

    def batch_by_size(self, indices: Indices, *args: Any, **limits: Any) -> list[Indices]:
        """fairseq drops the last batch unless its size is a multiple of `--required-batch-size-multiple`."""
        if not len(indices):
            raise InputError(f"no sentence is left to train on: {self._why_empty}; check the data and --max-tokens")
        batches = list(super().batch_by_size(indices, *args, **limits))
        dropped = indices[sum(map(len, batches)) :]
        return [*batches, dropped] if len(dropped) else batches

    def _set_batching_sizes(self, sources: Indices, targets: Indices) -> None:
        """From each sentence's sizes with its context."""
        self._sources = np.minimum(sources, self.options.max_source_positions)
        self._targets = np.minimum(targets, self.options.max_target_positions)

    def _shuffled(self) -> Indices:
        """Without the sentences that have an empty side, which would teach to drop or invent sentences."""
        indices = np.random.permutation(self.split.example_sentences).astype(np.int64)
        return indices[np.minimum(self.source_sizes[indices], self.target_sizes[indices]) > 1]

    def _with_context(self, sizes: Indices, context: int) -> Indices:
        sums, sentences = np.concatenate([[0], sizes.cumsum()]), np.arange(len(self))
        return sums[1:] - sums[sentences - np.minimum(self.context_sizes, context)]

    def _annotated_sizes(self) -> tuple[Indices, Indices]:
        """Of each sentence alone, and with its context."""
        alone, whole = np.stack([self.source_sizes] * 2)
        sentences = self.split.example_sentences.tolist()
        for index in tqdm(sentences, "measuring annotation", unit=" sentences", delay=5, disable=None):
            sizes = [len(ids) + 1 for ids in self.maker.annotated(self.window(index)).sentences]
            alone[index], whole[index] = sizes[-1], sum(sizes)
        return alone, whole


class DecodingDataset(_SplitDataset):
    """A batch carries its `examples`, beside the tensors that `fairseq-generate` prints.

    With `by_document`, batches and shards are made of whole documents, so that each can be translated in order.
    """

    def __init__(
        self, split: PreparedSplit, maker: ExampleMaker, by_document: bool, shard: int = 0, shards: int = 1
    ) -> None:
        super().__init__(split, maker)
        self._by_document = by_document and not split.is_contrastive
        self._documents = np.cumsum(split.positions == 0) - 1
        sentences = split.example_sentences
        units = self._documents[sentences] if self._by_document else np.arange(len(sentences))
        self.sentences = sentences[units % shards == shard].astype(np.int64)

    def collater(self, examples: Sequence[SentenceExample]) -> Batch:
        if not len(examples):
            return {}
        vocabulary, sentences = self.maker.vocabulary, [example.sentence for example in examples]
        targets = pad([example.targets[0] for example in examples], vocabulary.pad)
        return {
            "id": torch.tensor([example.id for example in examples]),
            "nsentences": len(examples),
            "net_input": {
                "src_tokens": pad(sentences, vocabulary.pad, self.options.left_pad_source),
                "src_lengths": torch.tensor([len(sentence) for sentence in sentences]),
                "prev_output_tokens": shift_right(targets, vocabulary),
            },
            "target": targets,
            "examples": list(examples),
            "sources": [self.split.source_text(example.id) for example in examples],
            "references": [self.split.target_text(example.id) for example in examples],
            "is_contrastive": self.split.is_contrastive,
        }

    def ordered_indices(self) -> Indices:
        if self._by_document:
            return self.sentences
        return self.sentences[np.argsort(self.source_sizes[self.sentences], kind="stable")]

    def filter_indices_by_size(self, indices: Indices, max_sizes: Any) -> tuple[Indices, list[int]]:
        return indices[~self.is_too_long[indices]], indices[self.is_too_long[indices]].tolist()

    def batch_by_size(
        self,
        indices: Indices,
        max_tokens: int | None = None,
        max_sentences: int | None = None,
        required_batch_size_multiple: int = 1,
    ) -> list[Indices]:
        """The limits hold for one sentence of each document. Whatever exceeds them alone gets a batch of its own."""
        is_start = np.diff(self._documents[indices], prepend=-1) != 0 if self._by_document else np.ones(len(indices))
        units = np.split(indices, np.flatnonzero(is_start))[1:]
        batches: list[list[Indices]] = []
        widest = 0
        for unit in sorted(units, key=len):
            width = int(self.num_tokens_vec(unit).mean())
            widest, count = max(widest, width), len(batches[-1]) + 1 if batches else 1
            if not batches or count > (max_sentences or count) or count * widest > (max_tokens or count * widest):
                batches.append([])
                widest = width
            batches[-1].append(unit)
        return [np.concatenate(batch) for batch in batches]
