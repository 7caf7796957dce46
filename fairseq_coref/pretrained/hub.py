"""Fetching a model's files from the Hugging Face hub."""

from contextlib import suppress
from pathlib import Path

from fairseq_coref.errors import InputError

_FILES = ["*.json", "*.txt", "*.model", "*.spm", "*.safetensors"]  # never code
_OLDER_WEIGHTS = "pytorch_model*.bin"  # one file, or its shards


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

    for files in (_FILES, [*_FILES, _OLDER_WEIGHTS]):
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=files, local_files_only=cached_only))
        if any(folder.glob("*.safetensors")) or any(folder.glob(_OLDER_WEIGHTS)):
            return folder
    raise FileNotFoundError("it has no weights")
