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

from fairseq_coref.coref.cpu.bert import Bert, is_bert
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.transformer import build_transformer, fetch_encoder_files, used_parameters
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.pretrained.names import fetch, identify
from fairseq_coref.pretrained.weights import read_safetensors

FOLDER_VARIABLE = "FAIRSEQ_COREF_ENCODER"
_PREFIX = "encoder.transformer."
_TABLES = ("vocab", "merges")  # of a tokenizer's model


class _Loaded(NamedTuple):
    tokenizer_json: str
    weights: dict[str, Tensor]  # under their names in a resolver
    unused: set[str]  # such as a pooler's, which a folder may lack; they are zero
    sha256: str


@dataclass(frozen=True)
class BaseEncoder:
    name: str
    is_on_hub: bool  # if not, `name` is only the last part of a folder's path
    sha256: str  # of its vocabulary and weights, whichever files hold them
    tokenizer_rules: dict[str, Any] | None = None  # its tokenizer as transformers made it, less the vocabulary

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
        rules = _rules(spec.encoder.tokenizer_json) if is_bert(json.loads(spec.encoder.config_json)) else None
        return cls(public_name, is_on_hub, base.sha256, rules), trained

    def complete(
        self, spec: ModelSpec, trained: dict[str, Tensor], folder: AnyPath | None
    ) -> tuple[ModelSpec, dict[str, Tensor]]:
        """The model with its tokenizer and all its weights. The base comes from `folder` or the hub."""
        assert spec.encoder is not None
        base = self._find(spec, _chosen_folder(folder, self.name))
        encoder = replace(spec.encoder, tokenizer_json=base.tokenizer_json)
        widened = {key: weight.float() if weight.is_floating_point() else weight for key, weight in trained.items()}
        return replace(spec, encoder=encoder), base.weights | widened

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
        with suppress(Exception):  # tokenizers raises nothing narrower
            if self.tokenizer_rules and (base := _read_bert(spec, folder, self.tokenizer_rules)).sha256 == self.sha256:
                return base
        base = _load(spec, folder)  # transformers knows more layouts of files, and tells what is wrong with them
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
    return _hashed(tokenizer_json, transformer.state_dict(prefix=_PREFIX), unused)


def _read_bert(spec: ModelSpec, folder: Path, rules: dict[str, Any]) -> _Loaded:
    """`_load` without transformers, for the usual files of a BERT or RoBERTa. The checksum tells if it is right."""
    assert spec.encoder is not None
    tables = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    tokenizer = rules | {"model": rules["model"] | {name: tables[name] for name in _TABLES if name in tables}}
    stored = read_safetensors(folder / "model.safetensors")
    stored = {key.removeprefix("bert.").removeprefix("roberta."): weight for key, weight in stored.items()}
    blank = Bert(json.loads(spec.encoder.config_json)).state_dict()
    unused = {key for key in blank if key.startswith("pooler.")}
    weights = {_PREFIX + key: (blank if key in unused else stored)[key] for key in blank}
    return _hashed(json.dumps(tokenizer), weights, {_PREFIX + key for key in unused})


def _hashed(tokenizer_json: str, weights: dict[str, Tensor], unused: set[str]) -> _Loaded:
    digest = hashlib.sha256(json.dumps(_vocabulary(tokenizer_json)).encode())
    for key in sorted(weights.keys() - unused):
        digest.update(weights[key].contiguous().numpy().data)
    zeros = {key: torch.zeros_like(weights[key]) for key in unused}
    return _Loaded(tokenizer_json, weights | zeros, unused, digest.hexdigest())


def _rules(tokenizer_json: str) -> dict[str, Any] | None:
    """None for those of SentencePiece, which hold a large table."""
    tokenizer = json.loads(tokenizer_json)
    if tokenizer["model"]["type"] == "Unigram":
        return None
    return tokenizer | {"model": {name: each for name, each in tokenizer["model"].items() if name not in _TABLES}}


def _vocabulary(tokenizer_json: str) -> list[tuple[str, int]]:
    return sorted(Tokenizer.from_str(tokenizer_json).get_vocab().items())
