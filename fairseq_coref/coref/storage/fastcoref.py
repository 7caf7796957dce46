"""Reading the folders that fastcoref saves (Otmazgin et al. 2022), such as `biu-nlp/f-coref`, as `coref_s2e` models."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.start_end.config import S2eConfig
from fairseq_coref.coref.storage.exported import CONFIG, WEIGHTS
from fairseq_coref.coref.transformer import fetch_encoder_files
from fairseq_coref.documents.json_values import read_json
from fairseq_coref.errors import FormatError, InputError
from fairseq_coref.pretrained.weights import read_safetensors

_PICKLED_WEIGHTS = "pytorch_model.bin"
_WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
_BUFFERS = ("embeddings.position_ids", "embeddings.token_type_ids")  # older releases of transformers saved these
_BOUNDARIES = {
    "proposer.start": "start_mention_mlp",
    "proposer.end": "end_mention_mlp",
    "linker.start": "start_coref_mlp",
    "linker.end": "end_coref_mlp",
}


def read_fastcoref(folder: Path) -> tuple[ModelSpec, dict[str, Tensor]]:
    """The model, and its weights under our names."""
    config = read_json(folder / CONFIG)
    if "coref_head" not in config:
        raise FormatError(folder, None, "this folder holds neither an exported resolver nor an F-coref model")
    path, stored = _read_stored(folder)
    if any(name.startswith("antecedent_s2s_all") for name in stored):
        raise FormatError(folder, None, "is a LingMess model; of fastcoref's models, only F-coref can be read")
    cfg = _settings(folder / CONFIG, config)
    encoder = fetch_encoder_files(str(folder))
    weights = _take_head(path, stored, cfg.scorer_dim, config.get("hidden_size"))
    prefix = next((name.removesuffix(_WORD_EMBEDDINGS) for name in stored if name.endswith(_WORD_EMBEDDINGS)), None)
    if prefix is None:
        raise FormatError(path, None, "has no encoder of the BERT or RoBERTa family")
    for name, weight in stored.items():
        if not name.startswith(prefix):
            raise FormatError(path, None, f"the weight {name} belongs to no F-coref model")
        if not name.endswith(_BUFFERS):
            weights["encoder.transformer." + name.removeprefix(prefix)] = weight
    return ModelSpec("coref_s2e", cfg, encoder), weights


def _settings(path: Path, config: dict[str, Any]) -> S2eConfig:
    from transformers.activations import ACT2FN

    def entry(entries: Any, name: str, kind: Any) -> Any:
        value = entries.get(name) if isinstance(entries, dict) else None
        if not isinstance(value, kind) or isinstance(value, bool):
            raise InputError(f"the entry {name} is missing or faulty")
        return value

    head = config["coref_head"]
    try:
        cfg = S2eConfig(
            cutting="fastcoref",
            segment_pieces=entry(head, "max_segment_len", int),
            max_span_words=entry(head, "max_span_length", int),
            spans_per_word=float(entry(head, "top_lambda", int | float)),
            scorer_dim=entry(head, "ffnn_size", int),
            dropout=float(entry(head, "dropout_prob", int | float)),
            activation=entry(config, "hidden_act", str),
            norm_epsilon=entry(config, "layer_norm_eps", float),
        )
        if cfg.activation not in ACT2FN:
            raise InputError(f"transformers has no activation {cfg.activation!r}")
        if cfg.segment_pieces > entry(config, "max_position_embeddings", int):
            raise InputError("max_segment_len is more than the encoder has positions for")
    except InputError as error:
        raise FormatError(path, None, str(error)) from error
    return cfg


def _read_stored(folder: Path) -> tuple[Path, dict[str, Tensor]]:
    if (folder / WEIGHTS).is_file():
        return folder / WEIGHTS, read_safetensors(folder / WEIGHTS)
    path = folder / _PICKLED_WEIGHTS
    if not path.is_file():
        raise FormatError(folder, None, f"has neither {WEIGHTS} nor {_PICKLED_WEIGHTS}")
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file fails in many ways
        cause = "is damaged, is a pointer of Git LFS, or holds more than weights, which is unsafe to load"
        raise FormatError(path, None, cause) from error
    if not isinstance(stored, dict) or not all(isinstance(n, str) and torch.is_tensor(w) for n, w in stored.items()):
        raise FormatError(path, None, "holds something other than named weights")
    return path, dict(stored)


def _take_head(path: Path, stored: dict[str, Tensor], dim: int, word_dim: Any) -> dict[str, Tensor]:
    """Move the head's weights out of `stored`. Those that always meet the same vector are summed or stacked."""

    def layer(name: str, *shape: Any) -> tuple[Tensor, Tensor]:
        for part, expected in (f"{name}.weight", shape), (f"{name}.bias", shape[:1]):
            if part not in stored:
                raise FormatError(path, None, f"the weight {part} is missing")
            if (found := tuple(stored[part].shape)) != expected:
                raise FormatError(path, None, f"the weight {part} has the shape {found}, not {expected} as in {CONFIG}")
        return stored.pop(f"{name}.weight").float(), stored.pop(f"{name}.bias").float()

    weights = {}
    for ours, theirs in _BOUNDARIES.items():
        weights[f"{ours}.layer.weight"], weights[f"{ours}.layer.bias"] = layer(f"{theirs}.dense", dim, word_dim)
        weights[f"{ours}.norm.weight"], weights[f"{ours}.norm.bias"] = layer(f"{theirs}.layer_norm", dim)
    (start, start_bias), (end, end_bias) = (layer(f"mention_{side}_classifier", 1, dim) for side in ("start", "end"))
    span, span_bias = layer("mention_s2e_classifier", dim, dim)
    (s2s, s2s_bias), (s2e, s2e_bias), (e2s, e2s_bias), (e2e, e2e_bias) = (
        layer(f"antecedent_{sides}_classifier", dim, dim) for sides in ("s2s", "s2e", "e2s", "e2e")
    )
    return weights | {
        "proposer.start_score.weight": start,
        "proposer.start_score.bias": start_bias + end_bias,
        "proposer.start_to_end.weight": span,
        "proposer.start_to_end.bias": span_bias + end[0],
        "linker.from_start.weight": torch.cat([s2s, s2e]),
        "linker.from_start.bias": torch.cat([s2s_bias + e2s_bias, s2e_bias + e2e_bias]),
        "linker.from_end.weight": torch.cat([e2s, e2e]),
    }
