"""Loading models onto the fastest backend that can run them."""

from collections.abc import Iterable, Sequence

import torch

from fairseq_coref.errors import InputError
from fairseq_coref.translation.backends.base import Backend, Settings
from fairseq_coref.translation.backends.ctranslate.loading import UnfitError, load_converted
from fairseq_coref.translation.backends.pytorch import TorchBackend
from fairseq_coref.translation.checkpoints import Checkpoint
from fairseq_coref.translation.loading import load_ensemble
from fairseq_coref.translation.spec import TranslatorSpec


def load_backend(
    checkpoints: Sequence[Checkpoint],
    prepared: TranslatorSpec | None,
    settings: Settings,
    device: torch.device,
    precision: str,
) -> tuple[TranslatorSpec, Backend]:
    """`prepared` has the tokenizers for a stock checkpoint."""
    try:
        if len(checkpoints) != 1:
            raise UnfitError("it runs no ensemble")
        return load_converted(checkpoints[0], prepared, settings, device, precision)
    except UnfitError as error:
        if precision == "int8":
            raise InputError(f"the precision int8 needs CTranslate2, but {error}") from None
    return load_on_torch(checkpoints, prepared, settings, device, precision)


def load_on_torch(
    checkpoints: Iterable[Checkpoint],
    prepared: TranslatorSpec | None,
    settings: Settings,
    device: torch.device,
    precision: str,
) -> tuple[TranslatorSpec, Backend]:
    spec, models = load_ensemble(checkpoints, prepared)
    for model in models:
        model.to(device, torch.float16 if precision == "fp16" else torch.float32).make_generation_fast_()
    return spec, TorchBackend(spec, models, settings, precision)
