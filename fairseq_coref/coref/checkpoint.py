"""The format of a resolver's checkpoint.

It is fairseq's file, read without fairseq. `model` holds the weights, and `task_state["coref"]` all else that is needed
to build the network and read text: plain strings and numbers, so that loading runs no code from the file.
"""

from __future__ import annotations

import argparse
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.spec import FORMAT_VERSION, ModelSpec
from fairseq_coref.errors import FormatError

STATE_KEY = "coref"
_WEIGHTS_PREFIX = "network."


class Progress(NamedTuple):
    """How far a training had come."""

    updates: int = 0
    epoch: int = 1
    batches: int = 0  # that each worker had read of this epoch
    has_optimizer: bool = False

    @classmethod
    def of(cls, content: dict[str, Any]) -> Progress:
        position = content.get("extra_state", {}).get("train_iterator")
        if position is None:  # stripped down to its weights
            return cls()
        updates = content["optimizer_history"][-1]["num_updates"]
        return cls(updates, position["epoch"], position["iterations_in_epoch"], "last_optimizer_state" in content)


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    spec: ModelSpec
    weights: dict[str, Tensor]
    progress: Progress

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Checkpoint:
        path = Path(path)
        content = _load(path)
        try:
            state = content["task_state"][STATE_KEY]
        except (KeyError, TypeError, IndexError):
            raise FormatError(path, None, "not a checkpoint of `fairseq-train --task coref`") from None
        try:
            if state["format_version"] > FORMAT_VERSION:
                cause = f"its format is version {state['format_version']}, newer than ours; upgrade fairseq_coref"
                raise FormatError(path, None, cause)
            weights = {name.removeprefix(_WEIGHTS_PREFIX): weight for name, weight in content["model"].items()}
            return cls(path, ModelSpec.from_state(state), weights, Progress.of(content))
        except (KeyError, TypeError, AttributeError) as error:
            raise FormatError(path, None, f"the checkpoint is damaged: missing or faulty entry ({error})") from error

    def restore(self, spec: ModelSpec | None = None) -> tuple[SpanRanker, Featurizer]:
        """The trained network and its featurizer. `spec` may change the settings that decide no weights."""
        spec = spec or self.spec
        try:
            with torch.random.fork_rng(devices=[]):
                network, featurizer = spec.build_network(), spec.build_featurizer()
        except Exception as error:  # tokenizers raises nothing narrower
            raise FormatError(self.path, None, f"its encoder cannot be built: {error}") from error
        expected = network.state_dict()
        for name in sorted(expected.keys() | self.weights.keys()):
            if name not in self.weights:
                raise FormatError(self.path, None, f"the weight {name} is missing")
            if name not in expected or expected[name].shape != getattr(self.weights[name], "shape", None):
                raise FormatError(self.path, None, f"the weight {name} does not fit the network that it describes")
        network.load_state_dict(self.weights)
        return network, featurizer


def _load(path: Path) -> Any:
    if path.is_dir():
        raise FormatError(path, None, "this is a folder; name a checkpoint in it, such as checkpoint_best.pt")
    with path.open("rb") as file:
        try:
            damaged_part = zipfile.ZipFile(file).testzip()  # torch itself checks no checksums
        except Exception as error:  # a damaged archive fails in many ways
            raise FormatError(path, None, "not a checkpoint, or one that is damaged or cut short") from error
    if damaged_part:
        raise FormatError(path, None, f"the checkpoint is damaged: wrong checksum of {damaged_part}")
    try:
        already_allowed = argparse.Namespace in torch.serialization.get_safe_globals()
        with torch.serialization.safe_globals([] if already_allowed else [argparse.Namespace]):
            return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except Exception as error:
        cause = "not a checkpoint, or one that holds more than weights and plain data, which is unsafe to load"
        raise FormatError(path, None, cause) from error
