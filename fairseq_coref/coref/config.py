"""The settings of the span-ranking network. Each is a flag of `fairseq-train`, and is kept in the checkpoint."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from fairseq_coref.errors import InputError

MIN_KEPT_SPANS = 10  # a share of a one-line text would leave too few spans to link


def _setting(default: Any, meaning: str, least: float = 0, most: float = math.inf, *, shapes: bool = False) -> Any:
    """A field with its range. `shapes` says that it decides which weights there are, so training cannot change it."""
    return field(default=default, metadata={"help": meaning, "range": (least, most), "shapes": shapes})


@dataclass(frozen=True)
class NetworkConfig:
    segment_pieces: int = _setting(256, "subword pieces in a segment, special tokens included", 8, 65536)
    overlap_segments: bool = _setting(False, "overlap segments by half, and merge them by a gate", shapes=True)
    encoder_dropout: float | None = _setting(None, "dropout in the encoder, if not its own", 0, 1)
    encoder_attention_dropout: float | None = _setting(None, "the same for its attention weights alone", 0, 1)
    max_span_words: int = _setting(30, "longest mention considered", 1, 256, shapes=True)
    spans_per_word: float = _setting(0.4, "spans kept after pruning, as a share of the words", 0.001, 1)
    max_antecedents: int = _setting(50, "antecedents kept for each span after coarse scoring", 1, 4096)
    refinements: int = _setting(0, "gated higher-order refinements of the span vectors", 0, 16, shapes=True)
    scorer_dim: int = _setting(256, "size of the scorers' hidden layers", 1, 16384, shapes=True)
    scorer_layers: int = _setting(1, "hidden layers in each scorer", 1, 16, shapes=True)
    feature_dim: int = _setting(20, "size of each feature's embedding", 1, 1024, shapes=True)
    word_match: bool = _setting(False, "beyond the papers: tell the scorer which words two spans share", shapes=True)
    dropout: float = _setting(0.3, "dropout in everything above the encoder", 0, 1)

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, (least, most) = getattr(self, setting.name), setting.metadata["range"]
            if value is not None and not least <= value <= most:
                raise InputError(f"{flag_of(setting.name)} must be between {least} and {most}, not {value}")

    def kept_spans(self, num_words: int) -> int:
        """How many spans of a document survive pruning. One-word spans cross nothing, so there are always enough."""
        return min(num_words, max(MIN_KEPT_SPANS, int(self.spans_per_word * num_words)))


def flag_of(setting: str) -> str:
    return "--" + setting.replace("_", "-")
