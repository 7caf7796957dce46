"""Storing a resolver without the pretrained encoder that it rests on, and putting the two together again."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.transformer import build_transformer, fetch_encoder_files, used_parameters
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.pretrained.names import fetch, identify

FOLDER_VARIABLE = "FAIRSEQ_COREF_ENCODER"
_PREFIX = "encoder.transformer."


class _Loaded(NamedTuple):
    tokenizer_json: str
    weights: dict[str, Tensor]  # under their names in a resolver
    unused: set[str]  # such as a pooler's, which a folder may lack; they are zero
    sha256: str
    transformer: Any


@dataclass(frozen=True)
class BaseEncoder:
    name: str
    is_on_hub: bool  # if not, `name` is only the last part of a folder's path
    sha256: str  # of its vocabulary and weights, whichever files hold them

    @classmethod
    def split_off(cls, spec: ModelSpec, weights: dict[str, Tensor]) -> tuple[BaseEncoder, dict[str, Tensor]]:
        """The base of a model, and in fp16 those of the model's weights that the base does not supply."""
        if spec.encoder is None:
            raise InputError(f"{spec.arch} has no pretrained encoder to leave out")
        name = spec.encoder.name
        path, is_on_hub, public_name = identify(name)
        base = _load(spec, _chosen_folder(None, public_name) or (fetch(name) if is_on_hub else path))
        if _vocabulary(base.tokenizer_json) != _vocabulary(spec.encoder.tokenizer_json):
            raise InputError(f"the encoder {name} is not the one that the model was trained from")
        trained = {
            key: weight.half() if weight.is_floating_point() else weight
            for key, weight in weights.items()
            if key not in base.unused and not (key in base.weights and torch.equal(weight, base.weights[key]))
        }
        return cls(public_name, is_on_hub, base.sha256), trained

    def complete(
        self, spec: ModelSpec, trained: dict[str, Tensor], folder: AnyPath | None
    ) -> tuple[ModelSpec, dict[str, Tensor], Any]:
        """The model with its tokenizer, all its weights, and its base, which comes from `folder` or the hub."""
        assert spec.encoder is not None
        base = self._find(spec, _chosen_folder(folder, self.name))
        encoder = replace(spec.encoder, tokenizer_json=base.tokenizer_json)
        widened = {key: weight.float() if weight.is_floating_point() else weight for key, weight in trained.items()}
        return replace(spec, encoder=encoder), base.weights | widened, base.transformer

    def _find(self, spec: ModelSpec, folder: Path | None) -> _Loaded:
        if folder is not None:
            return self._checked(spec, folder)
        advice = f"name a folder that holds the encoder {self.name} in the variable {FOLDER_VARIABLE}"
        if not self.is_on_hub:
            raise InputError(f"the model holds only its trained parts; {advice}")
        try:
            cached = fetch(self.name)
            with suppress(InputError):
                return self._checked(spec, cached)
            fresh = fetch(self.name, "main")  # another program may have cached only some of the files
        except InputError as error:
            raise InputError(f"{error}; to work offline, {advice}") from error
        return self._checked(spec, fresh)

    def _checked(self, spec: ModelSpec, folder: Path) -> _Loaded:
        base = _load(spec, folder)
        if base.sha256 != self.sha256:
            raise InputError(
                f"{folder}: is damaged, or not the encoder {self.name} of this model: its checksum differs"
            )
        return base


def _chosen_folder(given: AnyPath | None, encoder: str) -> Path | None:
    """A folder may hold several encoders, each under the last part of its name."""
    if not (named := given or os.environ.get(FOLDER_VARIABLE)):
        return None
    folder = Path(named).expanduser()
    own = folder / Path(encoder).name
    return own if (own / "config.json").is_file() else folder


def _load(spec: ModelSpec, folder: Path) -> _Loaded:
    assert spec.encoder is not None
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; it should hold the encoder {spec.encoder.name}")
    tokenizer_json = fetch_encoder_files(os.fspath(folder)).tokenizer_json
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        transformer = build_transformer(spec.encoder, spec.config, os.fspath(folder))
        used = set(used_parameters(transformer))
    unused = {_PREFIX + key for key, weight in transformer.named_parameters() if weight not in used}
    weights = transformer.state_dict(prefix=_PREFIX)
    digest = hashlib.sha256(json.dumps(_vocabulary(tokenizer_json)).encode())
    for key in sorted(weights.keys() - unused):
        digest.update(weights[key].contiguous().numpy())
    zeros = {key: torch.zeros_like(weights[key]) for key in unused}
    return _Loaded(tokenizer_json, weights | zeros, unused, digest.hexdigest(), transformer)


def _vocabulary(tokenizer_json: str) -> list[tuple[str, int]]:
    return sorted(Tokenizer.from_str(tokenizer_json).get_vocab().items())
