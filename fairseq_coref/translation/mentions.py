"""The resolver's mention vectors in place of inline annotation (Hetzer 2022, 7.2)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairseq_coref.augment import Window
from fairseq_coref.languages import Language


class Mentions(NamedTuple):
    """The mentions of a sentence that have an antecedent."""

    spans: NDArray[np.int64]  # (mentions, 2): the start and stop subword of each one's head
    vectors: NDArray[np.float16]  # (mentions, 2 * dim): its nearest antecedent, then the mean of all earlier mentions

    def shifted(self, subwords: int) -> "Mentions":
        return Mentions(self.spans + subwords, self.vectors)


def antecedent_vectors(window: Window, sentence: int, dim: int, language: Language) -> Mentions:
    """A pronoun is the nearest antecedent only if all are pronouns: it would not tell a noun's gender."""
    spans, vectors = [], []
    for cluster in window.clusters:
        for place, mention in enumerate(cluster):
            if place and mention.sentence == sentence:
                earlier = cluster[:place]
                nearest = next((each for each in reversed(earlier) if not language.is_pronoun(each.text)), earlier[-1])
                mean = np.mean([window.vector(other) for other in earlier], axis=0, dtype=np.float32)
                spans.append((mention.head_start_subword, mention.head_stop_subword))
                vectors.append(np.concatenate([window.vector(nearest), mean]))
    return Mentions(np.array(spans, np.int64).reshape(-1, 2), np.array(vectors, np.float16).reshape(-1, 2 * dim))
