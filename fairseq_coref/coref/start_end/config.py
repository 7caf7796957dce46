"""The settings of `coref_s2e`."""

from dataclasses import dataclass

import numpy as np

from fairseq_coref.coref.config import NetworkConfig, setting, unused, with_default
from fairseq_coref.errors import InputError

_CUTTINGS = ("words", "fastcoref")


@dataclass(frozen=True)
class S2eConfig(NetworkConfig):
    cutting: str = setting(
        "words",
        "words: spans of words within a sentence, and segments of whole sentences; "
        "fastcoref: spans of subwords, and segments that end anywhere",
    )
    max_span_words: int = setting(30, "longest mention considered", 1, 256)
    max_antecedents: int = setting(50, "best antecedents that a link's probability sums over", 1, 4096, is_flag=False)
    scorer_dim: int = with_default(NetworkConfig, "scorer_dim", 1024)
    activation: str = setting("gelu", "of the start and end vectors, by its name in transformers", is_flag=False)
    norm_epsilon: float = setting(1e-5, "of their layer normalisation", 0, 1, is_flag=False)
    nearest_antecedents: int = unused("nearest_antecedents")
    guided_antecedents: bool = unused("guided_antecedents")
    zeros: str = unused("zeros")
    discontinuous: str = unused("discontinuous")
    refinements: int = unused("refinements")
    scorer_layers: int = unused("scorer_layers")
    feature_dim: int = unused("feature_dim")
    least_mention_score: float | None = unused("least_mention_score")
    link_dim: int = unused("link_dim")
    word_match: bool = unused("word_match")
    max_segment_distance: int = unused("max_segment_distance")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cutting not in _CUTTINGS:
            raise InputError(f"--cutting must be {' or '.join(_CUTTINGS)}, not {self.cutting!r}")
        if self.counts_subwords and (self.overlap_segments or self.natural_spacing or self.mark_capitals):
            raise InputError("--overlap-segments, --natural-spacing and --mark-capitals need --cutting words")

    @property
    def counts_subwords(self) -> bool:
        """Whether the network takes each subword for a word: see `SubwordFeaturizer`."""
        return self.cutting == "fastcoref"

    def kept_spans(self, num_words: int, least_share: float = 0) -> int:
        if not self.counts_subwords:
            return super().kept_spans(num_words, least_share)
        share = np.float32(max(self.spans_per_word, least_share))  # fastcoref rounds in fp32
        return max(1, int(share * np.float32(num_words)))
