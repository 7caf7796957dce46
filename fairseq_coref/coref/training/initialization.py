"""The network that a training starts with. `flags` are those of its --arch."""

import json
import logging
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import torch

from fairseq_coref.coref.adapters import layer_stack
from fairseq_coref.coref.architectures import ARCHITECTURES
from fairseq_coref.coref.batch import Batch
from fairseq_coref.coref.config import OPTIONAL_STEPS
from fairseq_coref.coref.cpu.int8 import Int8Matrix, input_spreads
from fairseq_coref.coref.cpu.kernels import Linear
from fairseq_coref.coref.network import SpanRanker
from fairseq_coref.coref.recurrent.featurizer import layer_shape
from fairseq_coref.coref.recurrent.lexicon import Lexicon, WordTable, read_vectors
from fairseq_coref.coref.spec import ModelSpec
from fairseq_coref.coref.storage.checkpoint import Checkpoint
from fairseq_coref.coref.transformer import fetch_encoder_files, token_types
from fairseq_coref.errors import InputError
from fairseq_coref.flags import flag_of

log = logging.getLogger(__name__)


def from_encoder(arch: str, flags: Any) -> tuple[SpanRanker, ModelSpec]:
    config = ARCHITECTURES[arch].config(**_given_settings(arch, flags))
    if not flags.pretrained_encoder:
        raise InputError("name the encoder with --pretrained-encoder, such as bert-base-multilingual-cased or a folder")
    spec = ModelSpec(arch, config, fetch_encoder_files(flags.pretrained_encoder, flags.encoder_layers))
    network = spec.build_network(weights_from=flags.pretrained_encoder)
    if config.mark_capitals:  # the second type was pretrained to mean a second sentence
        types = token_types(network.encoder.transformer).detach()
        types[1] = types[0]
    return network, spec


def from_word_vectors(arch: str, flags: Any) -> tuple[SpanRanker, ModelSpec]:
    """With contextual layers too, from a frozen encoder or a cache, if the architecture has those flags."""
    config = ARCHITECTURES[arch].config(**_given_settings(arch, flags))
    encoder, cache = getattr(flags, "pretrained_encoder", None), getattr(config, "layer_cache", None)
    if cache is not None and bool(encoder) == bool(cache):
        raise InputError(f"--arch {arch} needs either --pretrained-encoder or --layer-cache")
    cached_shape = layer_shape(cache) if cache else ()
    for_lstm, for_head = (list(filter(None, paths.split(","))) for paths in (flags.word_vectors, flags.head_vectors))
    if not (for_lstm or encoder or cache):
        raise InputError("name one or more files of word vectors with --word-vectors, such as glove.840B.300d.txt")
    files = {path: read_vectors(path, flags.max_vectors) for path in dict.fromkeys(for_lstm + for_head)}
    tables = [
        WordTable("\n".join(words), matrix.shape[1], path in for_lstm, path in (for_head or for_lstm))
        for path, (words, matrix) in files.items()
    ]
    encoder_files = fetch_encoder_files(encoder) if encoder else None
    spec = ModelSpec(arch, config, encoder_files, lexicon=Lexicon(tables, *cached_shape))
    network: Any = spec.build_network(weights_from=encoder)
    for fixed, (path, (_, matrix)) in zip(network.encoder.vectors, files.items(), strict=True):
        log.info("%s: %d vectors of size %d", path, *matrix.shape)
        fixed.matrix[1:] = torch.from_numpy(matrix)
    return network, spec


def from_checkpoint(
    arch: str, flags: Any, checkpoint: Checkpoint, is_fine_tuning: bool = False
) -> tuple[SpanRanker, ModelSpec]:
    """Fine-tuning may add optional steps, whose weights start anew, or drop them."""
    trained, encoder = checkpoint.spec.config, checkpoint.spec.encoder.name if checkpoint.spec.encoder else "none"
    if checkpoint.spec.arch != arch:
        raise InputError(f"{checkpoint.path} needs --arch {checkpoint.spec.arch}, not {arch}")
    if getattr(flags, "pretrained_encoder", "") and Path(flags.pretrained_encoder).resolve() != Path(encoder).resolve():
        raise _cannot_change(checkpoint, "pretrained_encoder", encoder)
    if getattr(flags, "encoder_layers", 0) and checkpoint.spec.encoder:
        depth = json.loads(checkpoint.spec.encoder.config_json).get("num_hidden_layers")
        if flags.encoder_layers != depth:
            raise _cannot_change(checkpoint, "encoder_layers", depth)
    config = replace(trained, **_given_settings(arch, flags))
    shaping = (setting.name for setting in fields(config) if setting.metadata["shapes"])
    changed = [name for name in shaping if getattr(config, name) != getattr(trained, name)]
    for name in changed:
        if not (is_fine_tuning and name in OPTIONAL_STEPS):
            raise _cannot_change(checkpoint, name, getattr(trained, name))
        log.info("%s changes to %s", flag_of(name), getattr(config, name))
    # More training would make the calibration wrong, and the new model's scores should be the network's own.
    spec = replace(checkpoint.spec, config=config, calibration={}, regroups=False)
    return checkpoint.restore(spec, changed)[0], spec


@torch.no_grad()
def fit_standardizer(network: SpanRanker, batch: Batch) -> None:
    encoder: Any = network.encoder
    encoder.standardizer.fit(encoder.eval().encode_subwords(batch))
    encoder.train()


def quantize_frozen(network: SpanRanker, batch: Batch) -> None:
    """Multiply by the encoder's frozen matrices in int8 from now on. `batch` shows the sizes of their inputs."""
    stack = layer_stack(network.encoder.transformer) if network.encoder.transformer else []
    modules = (module for layer in stack for module in layer.modules())
    frozen = [each for each in modules if isinstance(each, Linear) and not each.weight.requires_grad]
    with input_spreads(frozen) as spreads, torch.no_grad():
        network.encoder.eval()(batch)
    network.encoder.train()
    if not spreads:
        raise InputError("--int8-frozen needs --lora-rank or --freeze-layers")
    for layer, spread in spreads.items():
        layer.int8 = Int8Matrix(layer.weight, layer.bias, spread)


def _given_settings(arch: str, flags: Any) -> dict[str, Any]:
    names = (setting.name for setting in fields(ARCHITECTURES[arch].config))
    return {name: value for name in names if (value := getattr(flags, name, None)) is not None}


def _cannot_change(checkpoint: Checkpoint, setting: str, value: object) -> InputError:
    return InputError(
        f"{checkpoint.path} was trained with {flag_of(setting)} {value}, which cannot change; "
        "drop the flag, or start anew in another --save-dir"
    )
