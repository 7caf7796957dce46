"""The context window: a sentence and the ones before it, as subwords, with the clusters among them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_CONTEXT = 3

SubwordIds = NDArray[np.int64]
Vector = NDArray[np.float16]


class SubwordMention(NamedTuple):
    """A run of subwords in one sentence of a window. Stops are exclusive."""

    sentence: int  # an index into `Window.sentences`
    start_subword: int
    stop_subword: int
    head_start_subword: int
    head_stop_subword: int
    text: str


Cluster = tuple[SubwordMention, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Window:
    """Sentences, oldest first and without EOS; the last is the one to translate."""

    sentences: tuple[SubwordIds, ...]
    clusters: tuple[Cluster, ...] = ()
    vectors: Mapping[tuple[int, int, int], Vector] = field(default_factory=dict)  # by sentence, start and stop subword

    def vector(self, mention: SubwordMention) -> Vector:
        """The resolver's vector for a mention, in a window that was made with them."""
        return self.vectors[mention.sentence, mention.start_subword, mention.stop_subword]

    def narrowed(self, context: int) -> Window:
        """The same window with at most `context` earlier sentences."""
        dropped = len(self.sentences) - 1 - context
        if dropped <= 0:
            return self
        clusters = (
            [
                mention._replace(sentence=mention.sentence - dropped)
                for mention in cluster
                if mention.sentence >= dropped
            ]
            for cluster in self.clusters
        )
        vectors = {
            (sentence - dropped, start, stop): vector
            for (sentence, start, stop), vector in self.vectors.items()
            if sentence >= dropped
        }
        return Window(self.sentences[dropped:], ordered_clusters(clusters), vectors)


def ordered_clusters(clusters: Iterable[Iterable[SubwordMention]]) -> tuple[Cluster, ...]:
    """Mentions and clusters in text order. A lone mention links nothing, so it is left out."""
    ordered = (tuple(sorted(cluster)) for cluster in clusters)
    return tuple(sorted(cluster for cluster in ordered if len(cluster) > 1))
