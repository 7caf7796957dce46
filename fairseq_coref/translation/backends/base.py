"""What is asked of a backend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from fairseq_coref.translation.decoding import Progress
from fairseq_coref.translation.examples import SentenceExample

MAX_LENGTH = {"max_len_a": 2, "max_len_b": 20}  # of a translation, in subwords: a * source + b


@dataclass(frozen=True)
class Settings:
    beam: int
    length_penalty: float
    max_subwords: int  # that go through the model at once


class Found(NamedTuple):
    ids: list[int]  # without EOS
    is_cut: bool  # at the length cap


class Backend(Protocol):
    """Threads may share one, and it can be pickled."""

    name: str
    precision: str

    def translate(self, examples: Sequence[SentenceExample], progress: Progress | None = None) -> list[Found]: ...

    def log_probabilities(self, examples: Sequence[SentenceExample]) -> list[list[float]]:
        """For each example, the sum over each target. Equal targets tie exactly."""

    def greedy(self) -> "Backend":
        """The same model with a beam of one."""
