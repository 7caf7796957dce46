"""The settings of the span-ranking network. Each is a flag of `fairseq-train`, and is kept in the checkpoint."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, get_type_hints

from fairseq_coref.errors import InputError
from fairseq_coref.flags import check_ranges, flag, flag_of

MIN_KEPT_SPANS = 10  # a share of a one-line text would leave too few spans to link
OPTIONAL_STEPS = ("zeros", "discontinuous")  # each is a setting, and the part of the network that fine-tuning may add


def setting(
    default: Any, meaning: str, least: float = 0, most: float = math.inf, *, shapes: bool = False, is_flag: bool = True
) -> Any:
    """A field with its range. `shapes` says that it decides which weights there are, so training cannot change it."""
    return flag(default, meaning, least, most, shapes=shapes, is_flag=is_flag)


@dataclass(frozen=True)
class NetworkConfig:
    segment_pieces: int = setting(256, "subwords in a segment, special tokens included", 8, 65536)
    overlap_segments: bool = setting(False, "overlap segments by half, and merge them by a gate", shapes=True)
    encoder_dropout: float | None = setting(None, "dropout in the encoder, if not its own", 0, 1)
    encoder_attention_dropout: float | None = setting(None, "the same for its attention weights alone", 0, 1)
    natural_spacing: bool = setting(False, "give the encoder no space before a comma, a clitic and the like")
    mark_capitals: bool = setting(False, "tell an uncased encoder which words have a capital", shapes=True)
    standardize: bool = setting(False, "centre and scale each of the encoder's outputs for the head", shapes=True)
    lora_rank: int = setting(0, "train adapters of this rank in place of the encoder's weights", 0, 1024, shapes=True)
    lora_layers: int = setting(0, "only this many highest layers get adapters; 0 for all", 0, 1024, shapes=True)
    guidelines: str = setting("", "corpora with annotation guidelines of their own, joined by commas", shapes=True)
    zeros: str = setting(
        "read",
        "`predict` dropped pronouns, as a model learns to if its corpus has any, or `read` empty nodes as words",
        shapes=True,
    )
    discontinuous: str = setting(
        "cut",
        "`join` a mention's two parts, as a model learns to if its corpus has many such, or `cut` it to one",
        shapes=True,
    )
    max_span_words: int = setting(30, "longest mention considered", 1, 256, shapes=True)
    spans_per_word: float = setting(0.4, "spans kept after pruning, as a share of the words", 0.001, 1)
    least_mention_score: float | None = setting(None, "when resolving, keep no more spans than reach this", -100, 100)
    sure_mention_score: float | None = setting(None, "when resolving, keep no fewer spans than reach this", -100, 100)
    max_antecedents: int = setting(50, "antecedents that are scored for each span", 1, 4096)
    nearest_antecedents: int = setting(0, "this many of those are the nearest spans, whatever they score", 0, 4096)
    guided_antecedents: bool = setting(False, "in training, one of those is a right one wherever there is any")
    refinements: int = setting(0, "gated higher-order refinements of the span vectors", 0, 16, shapes=True)
    scorer_dim: int = setting(256, "size of the scorers' hidden layers", 1, 16384, shapes=True)
    scorer_layers: int = setting(1, "hidden layers in each scorer", 1, 16, shapes=True)
    link_dim: int = setting(0, "shrink the span vectors to this size for linking; 0 for not", 0, 16384, shapes=True)
    feature_dim: int = setting(20, "size of each feature's embedding", 1, 1024, shapes=True)
    word_match: bool = setting(False, "beyond the papers: tell the scorer which words two spans share", shapes=True)
    coarse_to_fine: bool = setting(True, "keep the best antecedents by a coarse score, not the nearest", is_flag=False)
    segment_distance: bool = setting(True, "tell the scorer how many segments lie between two spans", is_flag=False)
    max_segment_distance: int = setting(10, "spans that lie more segments apart count as this far", 1, 10)
    dropout: float = setting(0.3, "dropout in everything above the encoder", 0, 1)
    link_bias: float = setting(0.0, "added to every link's score when resolving; more gives more recall", -100, 100)

    def __post_init__(self) -> None:
        types = get_type_hints(type(self))
        for each in fields(self):
            if not _has_type(value := getattr(self, each.name), types[each.name]):
                raise InputError(f"{flag_of(each.name)} cannot be {value!r}")
        check_ranges(self, self)
        if self.nearest_antecedents >= self.max_antecedents:
            raise InputError("--nearest-antecedents must be below --max-antecedents")
        if self.zeros not in ("predict", "read"):
            raise InputError(f"--zeros must be predict or read, not {self.zeros!r}")
        if self.discontinuous not in ("join", "cut"):
            raise InputError(f"--discontinuous must be join or cut, not {self.discontinuous!r}")
        if self.lora_layers and not self.lora_rank:
            raise InputError("--lora-layers needs --lora-rank")

    @property
    def predicts_zeros(self) -> bool:
        return self.zeros == "predict"

    @property
    def joins_parts(self) -> bool:
        return self.discontinuous == "join"

    @property
    def guideline_names(self) -> list[str]:
        """They count from 1; the default guidelines are number 0."""
        return [name for name in self.guidelines.split(",") if name]

    def kept_spans(self, num_words: int, least_share: float = 0) -> int:
        """How many spans of a document survive pruning. One-word spans cross nothing, so there are always enough."""
        return min(num_words, max(MIN_KEPT_SPANS, int(max(self.spans_per_word, least_share) * num_words)))


def _has_type(value: object, kind: Any) -> bool:
    """A whole number passes for a float, as JSON does not keep them apart."""
    return isinstance(value, kind) or (type(value) is int and isinstance(0.0, kind))


def with_default(base: type[NetworkConfig], name: str, default: Any) -> Any:
    """A setting of `base`, for a subclass in which it has another default."""
    return field(default=default, metadata=next(each for each in fields(base) if each.name == name).metadata)


def unused(name: str) -> Any:
    """A setting of `NetworkConfig`, for a subclass that has no use for it, and so no flag."""
    inherited = next(each for each in fields(NetworkConfig) if each.name == name)
    return field(default=inherited.default, metadata={**inherited.metadata, "is_flag": False})
