"""From our model to CTranslate2's files, by its own converters. A subword's name there is its id."""

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
import xxhash

from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.models.huggingface.model import PretrainedSeq2Seq
from fairseq_coref.translation.spec import TranslatorSpec

_REVISION = 1  # raise it when the same model would give other files

# By `model_type`. The converter for Marian drops the padding's embedding, which fine-tuning may have changed.
T5_LOADERS = {"t5": "T5Loader", "mt5": "MT5Loader", "umt5": "UMT5Loader"}
LOADERS = T5_LOADERS | {"m2m_100": "M2M100Loader"} | dict.fromkeys(["bart", "marian", "mbart", "pegasus"], "BartLoader")


def key_of(checkpoint: Checkpoint, spec: TranslatorSpec) -> str:
    """A digest of all that the files are made of. Neither the model's path nor its languages count."""
    assert spec.pretrained is not None
    libraries = [_REVISION, version("ctranslate2"), version("transformers")]
    model = [checkpoint.model_config, asdict(spec.pretrained) | {"name": None}, spec.vocabulary.eos]
    digest = xxhash.xxh3_128(json.dumps([libraries, model], sort_keys=True).encode())
    for name, weight in sorted(checkpoint.weights.items()):
        digest.update(f"{name} {weight.dtype} {weight.shape}".encode())
        digest.update(weight.detach().reshape(-1).view(torch.uint8).numpy())
    return digest.hexdigest()


@torch.no_grad()
def convert(model: PretrainedSeq2Seq, spec: TranslatorSpec, folder: Path) -> None:
    """In fp32; any precision is made of that in loading. Adapters must have been merged."""
    from ctranslate2.converters import transformers as converters

    transformer, config = model.transformer, model.transformer.config
    encoder = transformer.get_encoder()
    config.normalize_before = hasattr(encoder, "layer_norm")  # the converters ask for these, and transformers does not
    config.normalize_embedding = hasattr(encoder, "layernorm_embedding")
    converted: Any = getattr(converters, LOADERS[config.model_type])().get_model_spec(transformer)

    (sources,) = converted.encoder.embeddings
    if model.encoder.additions.markers is not None:
        sources.weight = torch.cat([sources.weight, model.encoder.additions.marker_rows(sources.weight)])
    converted.register_source_vocabulary(list(map(str, range(len(sources.weight)))))
    converted.register_target_vocabulary(list(map(str, range(len(converted.decoder.embeddings.weight)))))
    converted.config.bos_token = converted.config.eos_token = converted.config.unk_token = str(spec.vocabulary.eos)
    converted.config.decoder_start_token = None  # it is given with each sentence, since it may be a language's tag
    converted.config.layer_norm_epsilon = getattr(config, "layer_norm_epsilon", None)
    converted.validate()
    converted.optimize()
    converted.save(str(folder))
