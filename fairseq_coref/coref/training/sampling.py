"""What an epoch of training reads. All that is random follows from the seed and the epoch, so resuming is exact."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairseq_coref.coref.examples import Example, Featurizer
from fairseq_coref.coref.training.corpus import Corpus
from fairseq_coref.coref.training.dataset import CorefDataset, Item, Sample

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sampling:
    seed: int
    max_segments: int
    temperature: float = 1.0  # a corpus is drawn by its number of documents to the power of 1 / temperature
    adversary_segments: int | None = None  # of a document that the adversary reads; all if None


class TrainingDataset(CorefDataset):
    """Each epoch draws and shuffles the documents, and crops each long one to a new run of segments."""

    can_reuse_epoch_itr_across_epochs = False

    def __init__(
        self,
        corpora: Sequence[Corpus],
        featurizer: Featurizer,
        max_span_words: int,
        sampling: Sampling,
        target_texts: Sequence[Sequence[Example]] = (),
    ) -> None:
        super().__init__(corpora, featurizer, max_span_words)
        self.sampling = sampling
        self._epoch = 1
        self._corpus_items = [[item for item in self.items if item.corpus == corpus] for corpus in range(len(corpora))]
        self._target_texts = [_TargetText(examples) for examples in target_texts]
        quotas = (f"{quota} documents of {corpus.name}" for corpus, quota in zip(corpora, self.quotas, strict=True))
        log.info("an epoch draws %s", ", ".join(quotas))

    def set_epoch(self, epoch: int) -> None:
        self._epoch = epoch
        rng = np.random.default_rng([self.sampling.seed, epoch])
        drawn = [item for corpus, quota in enumerate(self.quotas) for item in self._draw(corpus, quota)]
        texts = self._by_text(drawn)
        self.items = []
        for index in rng.permutation(len(texts)):
            first = self._crop(texts[index][0], rng)
            same = [first._replace(corpus=i.corpus, document=i.document, repeats_text=True) for i in texts[index][1:]]
            self.items += [first, *same]

    @property
    def quotas(self) -> list[int]:
        """How many documents an epoch draws from each corpus."""
        sizes = np.array([len(items) for items in self._corpus_items])
        weights = (sizes / sizes.max()) ** (1 / self.sampling.temperature)
        shares = weights / weights.sum() * [corpus.share for corpus in self.corpora]
        return [max(1, round(sizes.sum() * share)) for share in shares]

    def __getitem__(self, index: int) -> Sample:
        drawn = super().__getitem__(index)
        rng = np.random.default_rng([self.sampling.seed, self._epoch, int(index) + 1])
        source = drawn.example
        if self.sampling.adversary_segments:
            blocks = self._draw_run(len(source.block_subwords), self.sampling.adversary_segments, rng)
            source = replace(source.crop(*blocks), repeats_text=False)
            drawn = drawn._replace(source_passage=source)
        return drawn._replace(target_texts=[text.draw(source.num_words, rng) for text in self._target_texts])

    def count_batches(self, epoch: int, max_tokens: int | None, max_documents: int | None) -> int:
        self.set_epoch(epoch)
        return len(self.batch_by_size(np.arange(len(self)), max_tokens, max_documents))

    def _draw(self, corpus: int, quota: int) -> list[Item]:
        """Whole passes over the corpus, then as many more items as the quota leaves. Those rotate over the epochs."""
        items = self._corpus_items[corpus]
        passes, extra = divmod(quota, len(items))
        order = np.random.default_rng([self.sampling.seed, 0, corpus]).permutation(len(items))
        turns = np.arange((self._epoch - 1) * extra, self._epoch * extra)
        return items * passes + [items[index] for index in order.take(turns, mode="wrap")]

    def _by_text(self, items: list[Item]) -> list[list[Item]]:
        """Items that are the same text under different guidelines go together."""
        texts: dict[tuple[bytes, int], list[Item]] = {}
        seen: Counter[tuple[bytes, int]] = Counter()
        for item in items:
            example = self.examples[item.corpus][item.document]
            text = b"".join(each.tobytes() for each in (example.subword_ids, example.word_subwords, example.word_block))
            seen[text, example.guidelines] += 1
            texts.setdefault((text, seen[text, example.guidelines]), []).append(item)
        return list(texts.values())

    def _crop(self, item: Item, rng: np.random.Generator) -> Item:
        first_block, num_blocks = self._draw_run(item.num_blocks, self.sampling.max_segments, rng)
        subwords = self.examples[item.corpus][item.document].block_subwords[first_block : first_block + num_blocks]
        return item._replace(first_block=first_block, num_blocks=num_blocks, num_subwords=int(subwords.sum()))

    def _draw_run(self, blocks: int, segments: int, rng: np.random.Generator) -> tuple[int, int]:
        """The first block and the number of blocks of a random run of at most so many segments."""
        wanted = segments + self.featurizer.blocks_per_segment - 1
        return (0, blocks) if blocks <= wanted else (int(rng.integers(blocks - wanted + 1)), wanted)


class _TargetText:
    """The text of one target language. Every block is as likely as any other to be drawn."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        self._blocks = np.array([example.word_block[-1] + 1 for example in examples])

    def draw(self, num_words: int, rng: np.random.Generator) -> Example:
        """A passage about as long as the source document beside it, so that length does not give its language away."""
        index = rng.choice(len(self._blocks), p=self._blocks / self._blocks.sum())
        example, blocks = self._examples[index], int(self._blocks[index])
        num_blocks = min(blocks, max(1, round(num_words * blocks / example.num_words)))
        return example.crop(int(rng.integers(blocks - num_blocks + 1)), num_blocks)
