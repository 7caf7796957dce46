"""Where a model runs, and in which number format. torch is imported on use, so that `--help` stays quick."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from fairseq_coref.errors import InputError

if TYPE_CHECKING:
    import torch

FLOAT_PRECISIONS = ("fp32", "fp16", "bf16")
PRECISIONS = (*FLOAT_PRECISIONS, "int8")


def check_precision(name: str, allowed: Sequence[str] = PRECISIONS) -> None:
    if name not in allowed:
        raise InputError(f"the precision must be one of {', '.join(allowed)}, not {name!r}")


def usable_device(name: str | torch.device | None) -> torch.device:
    import torch

    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use the device {name}: {str(error).splitlines()[0]}") from error


def bf16_autocast(model: torch.nn.Module, enabled: bool) -> AbstractContextManager[Any]:
    """The context for a forward pass with fp32 weights and bf16 products, on any device."""
    import torch

    return torch.autocast(next(model.parameters()).device.type, dtype=torch.bfloat16) if enabled else nullcontext()
