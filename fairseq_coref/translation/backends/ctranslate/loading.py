"""Whether CTranslate2 can run a model, and loading it there."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch

from fairseq_coref.translation.architectures import architecture_named
from fairseq_coref.translation.backends.base import Backend, Settings
from fairseq_coref.translation.backends.ctranslate.backend import CTranslate2Backend
from fairseq_coref.translation.backends.ctranslate.cache import cached
from fairseq_coref.translation.backends.ctranslate.conversion import LOADERS, T5_LOADERS, convert, key_of
from fairseq_coref.translation.backends.ctranslate.runtime import Runtime
from fairseq_coref.translation.backends.pytorch import TorchBackend
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.compatibility import spec_in_use
from fairseq_coref.translation.examples import SentenceExample, SourceInput
from fairseq_coref.translation.loading import load_ensemble
from fairseq_coref.translation.models.huggingface.network import lead_of
from fairseq_coref.translation.spec import TranslatorSpec

log = logging.getLogger(__name__)

_COMPUTE_TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "int8": "int8_float32"}
_CPU_SUBWORDS = 2048  # in a batch; a larger one gains little, and keeps the progress bar and Ctrl-C waiting
_REFUSAL = "refusal.txt"  # stands in the place of a model that could not be converted
_TOLERANCE = 0.02  # nats, in the score of a trial sentence


class UnfitError(Exception):
    """Why CTranslate2 cannot run a model, in words that follow "but"."""


def load_converted(
    checkpoint: Checkpoint,
    prepared: TranslatorSpec | None,
    settings: Settings,
    device: torch.device,
    precision: str,
) -> tuple[TranslatorSpec, Backend]:
    if not (checkpoint.spec and checkpoint.spec.pretrained and architecture_named(checkpoint.arch).may_convert):
        raise UnfitError(f"it runs no {checkpoint.arch}")
    spec, family = spec_in_use(checkpoint.spec, prepared, {}), checkpoint.spec.pretrained.config.model_type
    if family not in LOADERS:
        raise UnfitError(f"it runs no {family}")
    if spec.inputs.has_labels or spec.inputs.vector_dim or spec.inputs.concatenate != "none":
        raise UnfitError("it reads no labels, mention vectors or concatenated sentences")
    if precision == "fp16" and family in T5_LOADERS:
        raise UnfitError("it would overflow")
    _check_device(device, precision)
    with cached(key_of(checkpoint, spec), partial(_write, checkpoint, spec, settings)) as folder:
        try:
            if (folder / _REFUSAL).exists():
                raise UnfitError((folder / _REFUSAL).read_text("utf-8"))
            backend = _backend(folder, spec, settings, device, precision)
            if device.type != "cpu":  # a missing CUDA library shows only in use
                backend.log_probabilities([_trial(spec)])
        except (UnfitError, RuntimeError, ValueError) as error:
            log.warning("%s cannot run on CTranslate2, and is slower on torch: %s", checkpoint.path, error)
            raise UnfitError("it fails on this model") from error
    return spec, backend


def _check_device(device: torch.device, precision: str) -> None:
    import ctranslate2

    has_gpu = device.type == "cuda" and (device.index or 0) < ctranslate2.get_cuda_device_count()
    if device.type != "cpu" and not has_gpu:
        raise UnfitError(f"it does not run on {device}")
    known = ctranslate2.get_supported_compute_types(device.type, device.index or 0)
    if _COMPUTE_TYPES[precision] not in known:
        raise UnfitError(f"it has no {precision} on this {device.type}")


def _backend(folder: Path, spec: TranslatorSpec, settings: Settings, device: torch.device, precision: str) -> Backend:
    assert spec.pretrained is not None
    lead = lead_of(
        (spec.pretrained.generation_config, spec.pretrained.config), spec.vocabulary.pretrained_tokenizers[1]
    )
    subwords = min(settings.max_subwords, _CPU_SUBWORDS) if device.type == "cpu" else settings.max_subwords
    runtime = Runtime.load(folder, device, _COMPUTE_TYPES[precision])
    return CTranslate2Backend(spec, runtime, lead, settings, precision, subwords)


def _write(checkpoint: Checkpoint, spec: TranslatorSpec, settings: Settings, folder: Path) -> None:
    """The converters pass over what they do not know, so the result has to score a sentence as the model does."""
    _, (model,) = load_ensemble([checkpoint])
    model.float().make_generation_fast_()
    ((expected,),) = TorchBackend(spec, [model], settings, "fp32").log_probabilities([_trial(spec)])
    try:
        convert(model, spec, folder)
        del model
        ((found,),) = _backend(folder, spec, settings, torch.device("cpu"), "fp32").log_probabilities([_trial(spec)])
        if not abs(found - expected) < _TOLERANCE:
            raise ValueError(f"a sentence scores {found:.2f} in place of {expected:.2f}")
    except (AttributeError, LookupError, RuntimeError, ValueError) as error:
        for path in folder.iterdir():
            path.unlink()
        (folder / _REFUSAL).write_text(f"the conversion failed with {error!r}", "utf-8")


def _trial(spec: TranslatorSpec) -> SentenceExample:
    """Subwords from all over the vocabularies. The source's last is a marker, if there are any."""
    sides = []
    for dictionary in (spec.source_dictionary, spec.target_dictionary):
        ids = np.linspace(0, len(dictionary) - 1, 8, dtype=np.int64)
        sides.append(np.append(ids[~np.isin(ids, [dictionary.pad(), dictionary.eos()])], dictionary.eos()))
    return SentenceExample(0, sides[0], SourceInput(sides[0]), targets=(sides[1],))
