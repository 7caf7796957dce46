"""Resolving a text of any length, a window at a time.

A window's spans are scored against each other, and against a few earlier spans that the window recalls: the nearest
ones, those that share a word with its own, and those that stand for the largest entities. So the work for a window does
not grow with the text, and an entity can return after any gap.
"""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.decoding import Chains, check_finite, follow_links
from fairseq_coref.coref.examples import Example
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.options import Options
from fairseq_coref.coref.spans import Spans, Traits

_NEAREST_SHARE = 1 / 4  # of the number of spans in a window
_ENTITY_SHARE = 1 / 8  # each of these entities brings two spans
_REMEMBERED_SPANS = 50_000  # past so many vectors, those of spans that are not likely to be recalled are forgotten


def cut_windows(example: Example, window_words: int, keep_mentions: bool) -> Iterator[tuple[int, int, int]]:
    """Each window's first word, first block and number of blocks.

    A window is as many blocks as fit, and at least one. With `keep_mentions` it grows rather than cut a mention.
    """
    edges = np.flatnonzero(np.diff(example.word_block, prepend=-1, append=-1))  # each block's first word, and the end
    cuts = np.arange(len(edges))
    if keep_mentions:
        first_word, last_word = np.concatenate([example.mentions[:, :2], example.joined[:, [0, 3]]]).T
        opened, closed = (np.bincount(words + 1, minlength=edges[-1] + 1) for words in (first_word, last_word))
        cuts = cuts[(opened - closed).cumsum()[edges] == 0]
    cut_words, start = edges[cuts], 0
    while start < len(cuts) - 1:
        stop = max(start + 1, int(np.searchsorted(cut_words, cut_words[start] + window_words, side="right")) - 1)
        yield int(cut_words[start]), int(cuts[start]), int(cuts[stop] - cuts[start])
        start = stop


class Memory:
    """All spans so far, and the tables that find the few that matter to a window. -1 stands for no span.

    Vectors would take most of the memory. They lie in slots, which later spans take over unless `keeps_vectors`.
    """

    def __init__(
        self, like: Spans, capacity: int, max_antecedents: int, num_forms: int, keeps_vectors: bool = False
    ) -> None:
        integers, floats = like.first_word, like.scores
        self.count, self._keeps_vectors = 0, keeps_vectors
        self._vectors = like.vectors.new_empty(0, like.vectors.size(1))
        self._free_slots, self._slot = integers.new_empty(0), integers.new_full((capacity,), -1)
        self._add_slots(capacity if keeps_vectors else min(capacity, _REMEMBERED_SPANS))
        self._chains = Chains(
            integers.new_empty(capacity),
            integers.new_zeros(capacity, max_antecedents),
            floats.new_full((capacity, max_antecedents), -torch.inf),
            integers.new_empty(capacity, 5),
            integers.new_empty(capacity),
            floats.new_empty(capacity),
            like.vectors.new_empty(capacity, 0),
        )
        self._traits = integers.new_empty(capacity, len(like.traits))
        self._entity_size = integers.new_zeros(capacity)  # by root
        self._entity_latest = integers.new_full((capacity,), -1)  # by root
        self._form_latest = integers.new_full((2, num_forms), -1)  # of any span, and of one that has an antecedent

    @property
    def chains(self) -> Chains:
        chains = Chains(*(column[: self.count] for column in self._chains))
        return chains._replace(vectors=self._vectors[: self.count]) if self._keeps_vectors else chains

    def recall(self, spans: Spans) -> tuple[Spans, Tensor]:
        """The recalled spans followed by `spans`, and the root of each while it has no link."""
        alike = self._form_latest[:, torch.cat([spans.traits.head_form, spans.traits.last_form])]
        earlier = self._choose(alike, len(spans.scores))
        root, _, _, places, _, scores, _ = (column[earlier] for column in self._chains)
        vectors = self._vectors[self._slot[earlier]]
        traits = torch.cat([self._traits[earlier].T, torch.stack(list(spans.traits))], dim=1)
        first_word, last_word, head_word, vectors, scores = map(
            torch.cat, zip([*places.T[:3], vectors, scores], spans[:5], strict=True)
        )
        joined = Spans(first_word, last_word, head_word, vectors, scores, [len(scores)], Traits(*traits))
        return joined, torch.cat([root, spans.traits.position])

    def add(self, chains: Chains, traits: Traits) -> None:
        root, rows = chains.root, slice(self.count, self.count + len(chains.root))
        if rows.stop > len(self._traits):
            self._grow(max(rows.stop - len(self._traits), len(self._traits) // 8))
        self._slot[rows] = self._take_slots(len(root))
        self._vectors[self._slot[rows]] = chains.vectors
        for column, values in zip(self._chains[:-1], chains[:-1], strict=True):
            column[(rows, *map(slice, values.shape[1:]))] = values  # a short window has fewer antecedents
        self._traits[rows] = torch.stack(list(traits), dim=1)
        self._entity_size.index_add_(0, root, torch.ones_like(root))
        self._entity_latest.scatter_reduce_(0, root, traits.position, "amax")
        positions = torch.stack([traits.position, traits.position.masked_fill(root == traits.position, -1)])
        for form in (traits.head_form, traits.last_form):
            self._form_latest.scatter_reduce_(1, form.expand(2, -1), positions, "amax")
        self.count = rows.stop

    def _grow(self, rows: int) -> None:
        """How many zeros and joined spans a text has is known only once they are found."""

        def longer(table: Tensor, filler: float = 0) -> Tensor:
            return torch.cat([table, table.new_full((rows, *table.shape[1:]), filler)])

        link_scores = longer(self._chains.link_scores, -torch.inf)
        self._chains = Chains(*map(longer, self._chains))._replace(link_scores=link_scores)
        self._traits, self._entity_size = longer(self._traits), longer(self._entity_size)
        self._entity_latest, self._slot = longer(self._entity_latest, -1), longer(self._slot, -1)

    def _take_slots(self, count: int) -> Tensor:
        if count > len(self._free_slots) and not self._keeps_vectors and len(self._vectors) >= _REMEMBERED_SPANS:
            is_forgotten = self._slot >= 0
            is_forgotten[self._choose(self._form_latest, _REMEMBERED_SPANS // 4)] = False
            self._free_slots = torch.cat([self._free_slots, self._slot[is_forgotten]])
            self._slot[is_forgotten] = -1
        if count > len(self._free_slots):
            self._add_slots(max(count, len(self._vectors) // 4))
        taken, self._free_slots = self._free_slots[:count], self._free_slots[count:]
        return taken

    def _add_slots(self, count: int) -> None:
        old, self._vectors = self._vectors, self._vectors.new_empty(len(self._vectors) + count, self._vectors.size(1))
        self._vectors[: len(old)] = old
        self._free_slots = torch.cat([self._free_slots, torch.arange(len(old), len(self._vectors), device=old.device)])

    def _choose(self, alike: Tensor, window_spans: int) -> Tensor:
        """The `alike` spans, the nearest and those of the largest entities, as far as they are remembered."""
        first_near = max(0, self.count - 1 - int(_NEAREST_SHARE * window_spans))
        nearest = torch.arange(first_near, self.count, device=alike.device)
        num_entities = min(self.count, 1 + int(_ENTITY_SHARE * window_spans))
        weight = self._entity_size[: self.count] * (self.count + 1) + self._entity_latest[: self.count]
        roots = weight.topk(num_entities).indices  # among entities of one size, the latest
        chosen = torch.cat([nearest, alike.flatten(), roots, self._entity_latest[roots]]).unique()
        chosen = chosen[chosen >= 0]
        return chosen[self._slot[chosen] >= 0]


def resolve_in_windows(
    network: SpanRanker, example: Example, make_batch: Callable[[list[Example]], Batch], options: Options
) -> Chains:
    """The chains of one example, on the CPU."""
    cfg, given, least_share = network.cfg, options.given_mentions, options.least_spans_per_word
    windows = list(cut_windows(example, options.window_words, given))
    sizes = np.diff([*(first_word for first_word, _, _ in windows), example.num_words]).tolist()
    capacity = len(example.mentions) if given else sum(cfg.kept_spans(size, least_share) for size in sizes)
    memory = None
    for first_word, first_block, num_blocks in windows:
        window = example.crop(first_block, num_blocks)
        if given and not window.num_marked:
            continue
        batch = make_batch([window])
        spans, *_ = network.propose(network.encode(batch), batch, given, least_share)
        memory = memory or Memory(
            spans, capacity, cfg.max_antecedents, int(example.word_form.max()) + 1, options.vectors
        )
        spans = _moved(spans, first_word, first_block, memory.count)
        joined, roots = memory.recall(spans) if options.link_windows else (spans, spans.traits.position)
        links = network.linker(joined, known=len(joined.scores) - len(spans.scores))
        check_finite(spans, links)
        memory.add(follow_links(joined, links, options.link_bias_for(cfg), roots), spans.traits)
    assert memory is not None, "the example has spans"
    return memory.chains.to_cpu()


def _moved(spans: Spans, words: int, blocks: int, positions: int) -> Spans:
    """A window's spans, counted over the whole text."""
    return spans._replace(
        first_word=spans.first_word + words,
        last_word=spans.last_word + words,
        head_word=spans.head_word + words,
        traits=spans.traits._replace(position=spans.traits.position + positions, block=spans.traits.block + blocks),
    )
