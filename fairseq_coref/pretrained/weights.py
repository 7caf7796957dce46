"""Reading files of weights without running code from them."""

import os
import zipfile
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from fairseq_coref.errors import FormatError


def read_safetensors(path: Path) -> dict[str, Tensor]:
    with path.open("rb") as file:
        if file.read(23) == b"version https://git-lfs":
            raise FormatError(path, None, "is a pointer of Git LFS, not the weights; run `git lfs pull`")
    try:
        return load_file(os.fspath(path))
    except SafetensorError as error:
        raise FormatError(path, None, f"is damaged or cut short ({error})") from error


def verify_checksums(path: Path) -> None:
    """Those of a file from `torch.save`, which torch itself never checks. Files from before torch 1.6 have none."""
    with path.open("rb") as file:
        if file.read(2) == b"\x80\x02":  # a bare pickle
            return
        try:
            damaged_part = zipfile.ZipFile(file).testzip()
        except Exception as error:  # a damaged archive fails in many ways
            raise FormatError(path, None, "not a checkpoint, or one that is damaged or cut short") from error
    if damaged_part:
        raise FormatError(path, None, f"the checkpoint is damaged: wrong checksum of {damaged_part}")


def allowing(classes: Iterable[Any]) -> AbstractContextManager[None]:
    """Let `torch.load` build these for a while. torch's own context would take back what was allowed before, too."""
    allowed = torch.serialization.get_safe_globals()
    return torch.serialization.safe_globals([each for each in classes if each not in allowed])
