"""Corpora as fairseq datasets. All that is random follows from the seed and the epoch, so that resuming is exact."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from fairseq.data import FairseqDataset

from fairseq_coref.coref.batch import collate, fill_batches
from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.pieces import Indices
from fairseq_coref.plugin.coref.corpus import Corpus


class Item(NamedTuple):
    """A document, or a run of its blocks."""

    corpus: int
    document: int
    first_block: int
    num_blocks: int
    num_pieces: int


class CorefDataset(FairseqDataset):
    """Whole documents in their own order, as validation wants them."""

    def __init__(self, corpora: Sequence[Corpus], featurizer: Featurizer, max_span_words: int) -> None:
        self.corpora = corpora
        self.featurizer = featurizer
        self.examples = [corpus.featurize(featurizer, max_span_words) for corpus in corpora]
        self.items = [
            Item(corpus, document, 0, len(example.block_pieces), len(example.piece_ids))
            for corpus, examples in enumerate(self.examples)
            for document, example in enumerate(examples)
        ]

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Item, Example]:
        item = self.items[index]
        return item, self.examples[item.corpus][item.document].crop(item.first_block, item.num_blocks)

    def collater(self, samples: Sequence[tuple[Item, Example]]) -> dict[str, Any]:
        """fairseq leaves a `Batch` as it is, so its integers stay exact under fp16; the model moves it."""
        if not samples:
            return {}
        corpora = [self.corpora[item.corpus] for item, _ in samples]
        return {
            "batch": collate([example for _, example in samples], self.featurizer),
            "corpus_names": [corpus.name for corpus in corpora],
            "marks_singletons": [corpus.marks_singletons for corpus in corpora],
            "documents": [c.documents[item.document] for c, (item, _) in zip(corpora, samples, strict=True)],
        }

    def num_tokens(self, index: int) -> int:
        return self.items[index].num_pieces

    def size(self, index: int) -> int:
        return self.num_tokens(index)

    def filter_indices_by_size(self, indices: Indices, max_sizes: Any) -> tuple[Indices, list[int]]:
        return indices, []  # no document is too long

    def batch_by_size(
        self, indices: Indices, max_tokens: int | None = None, max_sentences: int | None = None, **_: Any
    ) -> list[Indices]:
        runs = fill_batches(map(self.num_tokens, indices), max_tokens or np.inf, max_sentences or np.inf)
        return [indices[run] for run in runs]


@dataclass(frozen=True)
class Sampling:
    seed: int
    max_segments: int


class TrainingDataset(CorefDataset):
    """Each epoch shuffles the documents, and crops each long one to a new run of segments."""

    can_reuse_epoch_itr_across_epochs = False

    def __init__(
        self, corpora: Sequence[Corpus], featurizer: Featurizer, max_span_words: int, sampling: Sampling
    ) -> None:
        super().__init__(corpora, featurizer, max_span_words)
        self.sampling = sampling
        self._whole_items = self.items

    def set_epoch(self, epoch: int) -> None:
        rng = np.random.default_rng([self.sampling.seed, epoch])
        self.items = [self._crop(self._whole_items[index], rng) for index in rng.permutation(len(self._whole_items))]

    def count_batches(self, epoch: int, max_tokens: int | None, max_documents: int | None) -> int:
        self.set_epoch(epoch)
        return len(self.batch_by_size(self.ordered_indices(), max_tokens, max_documents))

    def _crop(self, item: Item, rng: np.random.Generator) -> Item:
        num_blocks = self.sampling.max_segments + self.featurizer.blocks_per_segment - 1
        if item.num_blocks <= num_blocks:
            return item
        first_block = int(rng.integers(item.num_blocks - num_blocks + 1))
        pieces = self.examples[item.corpus][item.document].block_pieces[first_block : first_block + num_blocks]
        return item._replace(first_block=first_block, num_blocks=num_blocks, num_pieces=int(pieces.sum()))
