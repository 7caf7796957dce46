"""How far a device's results may lie from those of fp32 on the CPU."""

import math
from statistics import fmean
from typing import NamedTuple

from gpu_check.models import Prediction

TOLERANCES = {"fp32": 0.005, "fp16": 0.02, "bf16": 0.05}  # relative, for one pass through the same weights
DRIFT = 0.15  # as rounding errors grow in training: of the loss's fall, or of the last loss if that is more
ANSWER_SHARES = {"fp32": 0.1, "fp16": 0.3, "bf16": 0.3}  # that may differ, as a young model has many near ties


class Training(NamedTuple):
    first_loss: float
    first_norm: float  # of the gradient
    last_loss: float  # the mean over the last quarter of the updates
    tokens_per_second: float


class Gap(NamedTuple):
    name: str
    size: float
    limit: float

    @property
    def is_mismatch(self) -> bool:
        return not self.size <= self.limit  # so NaN is one


def training_gaps(found: Training, expected: Training, precision: str) -> list[Gap]:
    """Both start from the same weights and see the same batches."""
    tolerance, fall = TOLERANCES[precision], expected.first_loss - expected.last_loss
    return [
        Gap("first loss", _share(found.first_loss - expected.first_loss, expected.first_loss), tolerance),
        Gap("first gradient", _share(found.first_norm - expected.first_norm, expected.first_norm), 2 * tolerance),
        Gap("last loss", _share(found.last_loss - expected.last_loss, max(fall, expected.last_loss)), DRIFT),
    ]


def prediction_gaps(found: Prediction, expected: Prediction, precision: str) -> list[Gap]:
    """Both come from one checkpoint. If it gives no answer at all, nothing matches."""
    errors = [abs(ours - theirs) for ours, theirs in zip(found.scores, expected.scores, strict=True)]
    differing = set(found.answers) ^ set(expected.answers)
    return [
        Gap("scores", _share(fmean(errors), fmean(map(abs, expected.scores))), TOLERANCES[precision]),
        Gap("answers", _share(len(differing), len(found.answers) + len(expected.answers)), ANSWER_SHARES[precision]),
    ]


def _share(difference: float, whole: float) -> float:
    return abs(difference) / whole if whole > 0 else math.nan
