"""What a caller can ask of one prediction."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fairseq_coref.coref.config import NetworkConfig
from fairseq_coref.documents import Document
from fairseq_coref.errors import InputError


@dataclass(frozen=True)
class Options:
    singletons: bool = False  # give entities of one mention
    given_mentions: bool = False  # cluster the documents' own mentions, and keep them all
    zeros: bool = True  # add an empty node for each dropped pronoun, if the model can and the document has none
    discontinuous: bool = True  # seek mentions of two parts, if the model can
    max_tokens: int | None = None  # subwords in a batch; by default, what suits the device
    link_bias: float | None = None  # by default the model's own
    window_words: int = 5000  # a longer document is resolved in windows of at most this size
    link_windows: bool = True  # if false, no entity crosses from one window to another
    regroup: bool = False  # mend the entities by names and genders; the caller of `Predictor` does that
    guidelines: str | None = None  # to follow, among those that the model has besides its default ones
    candidates_for: Callable[[Document], Iterable[int]] | None = None  # picks the words whose candidates are given
    least_spans_per_word: float = 0  # keep this many after pruning, if the model keeps fewer
    vectors: bool = False  # give the vectors of all mentions, and of those words and their candidates

    def __post_init__(self) -> None:
        if self.max_tokens is not None and self.max_tokens < 1:
            raise InputError(f"a batch needs 1 or more tokens, not {self.max_tokens}")
        if self.window_words < 1:
            raise InputError(f"a window needs 1 or more words, not {self.window_words}")
        if not math.isfinite(self.link_bias or 0):
            raise InputError(f"the link bias must be a finite number, not {self.link_bias}")

    def link_bias_for(self, cfg: NetworkConfig) -> float:
        return cfg.link_bias if self.link_bias is None else self.link_bias
