"""The format of a resolver's checkpoint.

It is fairseq's file, read without fairseq. `model` holds the weights, and `task_state["coref"]` all else that is needed
to build the network and read text: plain strings and numbers, so that loading runs no code from the file.

`Checkpoint.read` also takes the folders of `exported.py` and of F-coref, so all that takes a model takes those too.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_coref.coref.architectures import find_architecture
from fairseq_coref.coref.examples import Featurizer
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.spec import FORMAT_VERSION, ModelSpec
from fairseq_coref.coref.storage import exported
from fairseq_coref.coref.storage.base_encoder import BaseEncoder
from fairseq_coref.coref.storage.fastcoref import read_fastcoref
from fairseq_coref.errors import AnyPath, FormatError, InputError, check_version
from fairseq_coref.pretrained.names import find_model, public_name
from fairseq_coref.pretrained.weights import allowing, verify_checksums

STATE_KEY = "coref"
DATA_KEY = "coref_data"  # beside it: the corpora of the training, for a model card
ADAPTING_KEY = "coref_adapting"  # and whether it has the defaults for fine-tuning adapters
WEIGHTS_PREFIX = "network."
LATEST_PREFIX = "latest."  # where the weights are a mean, those that training goes on from
_SPLITS = ("train", "valid")


class OtherModelError(FormatError):
    """A sound checkpoint, but of another task."""


class Progress(NamedTuple):
    """How far a training had come."""

    updates: int = 0
    epoch: int = 1
    batches: int = 0  # that each worker had read of this epoch
    has_optimizer: bool = False
    is_adapting: bool = False

    @classmethod
    def of(cls, content: dict[str, Any]) -> Progress:
        position = content.get("extra_state", {}).get("train_iterator")
        if position is None:  # stripped down to its weights
            return cls()
        updates = content["optimizer_history"][-1]["num_updates"]
        is_adapting = bool(content["task_state"].get(ADAPTING_KEY))
        return cls(
            updates, position["epoch"], position["iterations_in_epoch"], "last_optimizer_state" in content, is_adapting
        )


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    spec: ModelSpec
    weights: dict[str, Tensor]
    progress: Progress = field(default_factory=Progress)
    facts: dict[str, Any] = field(default_factory=dict)  # for a model card: what is known of its training and scores
    base: BaseEncoder | None = None  # if its file holds only the trained parts

    @classmethod
    def read(cls, model: AnyPath, encoder: AnyPath | None = None) -> Checkpoint:
        """From a file, a folder or a name. `encoder` is a folder with the base of a model that lacks its own."""
        path = find_model(model)
        try:
            checkpoint = cls._read_folder(path, os.fspath(model)) if path.is_dir() else cls._read_file(path)
        except FormatError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, InputError) as error:
            raise FormatError(path, None, f"the checkpoint is damaged: missing or faulty entry ({error})") from error
        if checkpoint.base is None:
            if encoder is not None:
                raise InputError(f"{model}: holds its own encoder, so it takes none from {encoder}")
            return checkpoint
        spec, weights = checkpoint.base.complete(checkpoint.spec, checkpoint.weights, encoder)
        return replace(checkpoint, spec=spec, weights=weights)

    @classmethod
    def _read_file(cls, path: Path) -> Checkpoint:
        content = _load(path)
        try:
            state = content["task_state"][STATE_KEY]
        except (KeyError, TypeError, IndexError):
            raise OtherModelError(path, None, "not a checkpoint of `fairseq-train --task coref`") from None
        weights = {
            name.removeprefix(WEIGHTS_PREFIX): weight
            for name, weight in content["model"].items()
            if not name.startswith(LATEST_PREFIX)
        }
        return cls(path, _spec_of(path, state), weights, Progress.of(content), _facts_of(content))

    @classmethod
    def _read_folder(cls, path: Path, name: str) -> Checkpoint:
        if exported.is_exported(path):
            state, weights, facts, base = exported.read_folder(path)
            return cls(path, _spec_of(path, state), weights, facts=facts, base=BaseEncoder(**base) if base else None)
        if not (path / exported.CONFIG).is_file():
            raise FormatError(path, None, "this is a folder; name a checkpoint in it, such as checkpoint_best.pt")
        return cls(path, *read_fastcoref(path), facts={"converted_from": public_name(name)})

    def restore(
        self, spec: ModelSpec | None = None, steps: Collection[str] = (), for_cpu_inference: bool = False
    ) -> tuple[SpanRanker, Featurizer]:
        """The trained network and its featurizer.

        `spec` may change the settings that decide no weights, and add or drop the optional `steps`.
        """
        spec = spec or self.spec
        try:
            with torch.random.fork_rng(devices=[]):
                network, featurizer = spec.build_network(None, for_cpu_inference), spec.build_featurizer()
        except Exception as error:  # tokenizers raises nothing narrower
            raise FormatError(self.path, None, f"its encoder cannot be built: {error}") from error
        expected = network.state_dict()
        weights = {name: each for name, each in self.weights.items() if name.partition(".")[0] not in steps}
        weights |= {name: each for name, each in expected.items() if name.partition(".")[0] in steps}
        for name in sorted(expected.keys() | weights.keys()):
            if name not in weights:
                raise FormatError(self.path, None, f"the weight {name} is missing")
            if name not in expected or expected[name].shape != getattr(weights[name], "shape", None):
                raise FormatError(self.path, None, f"the weight {name} does not fit the network that it describes")
        network.load_state_dict(weights)
        return network, featurizer


def _spec_of(path: Path, state: dict[str, Any]) -> ModelSpec:
    check_version(path, state["format_version"], FORMAT_VERSION)
    try:
        find_architecture(state["arch"])
    except InputError as error:  # it is no damage
        raise FormatError(path, None, str(error)) from error
    return ModelSpec.from_state(state)


def _facts_of(content: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint that was stripped of its run's config has none."""
    cfg = content.get("cfg")
    if not isinstance(cfg, dict) or not {"dataset", "checkpoint"} <= cfg.keys():
        return {}
    named = {split: [{"name": name} for name in cfg["dataset"][f"{split}_subset"].split(",")] for split in _SPLITS}
    data = content["task_state"].get(DATA_KEY) or named
    score, start = content.get("extra_state", {}).get("val_loss"), cfg["checkpoint"].get("finetune_from_model")
    facts = {
        "updates": Progress.of(content).updates,
        "started_from": start and public_name(start),
        "data": {split: [each | {"name": public_name(each["name"])} for each in data[split]] for split in _SPLITS},
        "languages": sorted({language for each in data["train"] for language in each.get("languages", ())}),
        "validation": score is not None
        and {"metric": cfg["checkpoint"]["best_checkpoint_metric"], "value": float(score)},
    }
    return {name: value for name, value in facts.items() if value}


def _load(path: Path) -> Any:
    verify_checksums(path)
    try:
        with allowing([argparse.Namespace]):
            return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except Exception as error:
        cause = "not a checkpoint, or one that holds more than weights and plain data, which is unsafe to load"
        raise FormatError(path, None, cause) from error
