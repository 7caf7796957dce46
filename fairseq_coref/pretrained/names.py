"""What a model's name stands for: a ready model of the package, a file or folder, or a model on the hub."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fairseq_coref.errors import AnyPath, InputError

READY_MODELS = Path(__file__).parents[1] / "models"
DEFAULT_RESOLVER = "en"

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_MODEL_FILES = ("*.safetensors", "*.bin", "*.json", "*.model", "*.spm", "vocab.txt", "merges.txt", "dict.*.txt")
_FETCHED_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.safetensors"]  # never code
_OLDER_WEIGHTS = "pytorch_model*.bin"  # one file, or its shards


class ModelName(NamedTuple):
    path: Path  # where it is on this machine, or would be
    is_on_hub: bool  # it is not here, and is spelled like a name on the hub
    public: str  # what a shared file may say of it: the folders of a path mean nothing to others, and may be private


def identify(model: AnyPath) -> ModelName:
    """A model on this machine comes before a ready one, and that before the hub. Nothing is downloaded."""
    path = Path(model).expanduser()
    if not isinstance(model, str):
        return ModelName(path, False, path.name)
    if model in ready_names() and not _may_hold_model(path):
        return ModelName(READY_MODELS / model, False, model)
    is_on_hub = bool(_HUB_NAME.fullmatch(model)) and path.suffix != ".pt" and not path.exists()
    return ModelName(path, is_on_hub, model if is_on_hub else path.name)


def find_model(model: AnyPath, revision: str | None = None) -> Path:
    """The model's place on this machine. Only a hub name that is not in the cache, or a `revision`, asks the hub."""
    path, is_on_hub, _ = identify(model)
    if path.exists():
        if revision is not None:
            raise InputError(f"{model}: is on this machine, and only a model on the hub has a revision")
        return path
    is_mistyped_path = len(path.parts) == 1 or (path.parent.is_dir() and revision is None)
    if not is_on_hub or is_mistyped_path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(model))
    return fetch(os.fspath(model), revision)


def public_name(model: AnyPath) -> str:
    return identify(model).public


def ready_names() -> list[str]:
    return sorted(config.parent.name for config in READY_MODELS.glob("*/config.json"))


def model_files(*models: AnyPath | None) -> Iterator[Path]:
    """What no output may replace: a checkpoint, or a folder's weights, settings and vocabularies."""
    for path, *_ in map(identify, filter(None, models)):
        yield from (file for pattern in _MODEL_FILES for file in path.glob(pattern)) if path.is_dir() else [path]


def _may_hold_model(path: Path) -> bool:
    """A corpus's folder `en` is no reason to refuse the ready model."""
    return path.is_file() or (path / "config.json").is_file() or any(path.glob("*.pt"))


def fetch(model: str, revision: str | None = None) -> Path:
    """The folder of a name on the hub. Without a `revision`, a copy in the cache serves."""
    if revision is None:
        with suppress(OSError, ValueError):
            return _snapshot(model, None, cached_only=True)
    try:
        return _snapshot(model, revision, cached_only=False)
    except Exception as error:  # the HTTP client's errors share no base with the hub's
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{model}: no such file or folder, and no such model within reach ({reason})") from error


def _snapshot(name: str, revision: str | None, cached_only: bool) -> Path:
    from huggingface_hub import snapshot_download

    for files in (_FETCHED_FILES, [*_FETCHED_FILES, _OLDER_WEIGHTS]):
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=files, local_files_only=cached_only))
        if any(folder.glob("*.safetensors")) or any(folder.glob(_OLDER_WEIGHTS)):
            return folder
    raise FileNotFoundError("it has no weights")
