"""All that a job's output depends on, so that saved work is resumed only by the same job."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from fairseq_coref import __version__
from fairseq_coref.api.batches.entries import Input
from fairseq_coref.api.batches.task import Task
from fairseq_coref.documents.folders import with_texts
from fairseq_coref.errors import AnyPath
from fairseq_coref.hashing import file_digest
from fairseq_coref.pretrained.names import find_model, model_files


def identity_of(task: Task, inputs: list[Input], shard: tuple[int, int]) -> dict[str, Any]:
    """By names that tell the user what has changed. Files count by their bytes, so a copy on another machine serves."""
    settings: dict[str, Any] = {}
    for each in fields(task):
        value = getattr(task, each.name)
        is_group = each.name in ("reading", "loading", "options")
        settings |= (vars(value) if each.name == "reading" else value) if is_group else {each.name: value}
    identity = {
        "the command": task.doing,
        "the release": __version__,
        "the input": _digest(f"{file.stem} {file.relative} {file_digest(*with_texts([file.path]))}" for file in inputs),
        "the model": _digest(file_digest(file) for model in task.models() for file in _files_of(model)),
        "the shard": shard,
        **{name: value for name, value in settings.items() if name not in ("model", "format", "output")},
    }
    return json.loads(json.dumps(identity | {"input_format": task.reading.format}, default=str))


def stamp_of(inputs: list[Input]) -> str:
    """A quick sign of whether the inputs are being changed."""
    return _digest(f"{each.st_size} {each.st_mtime_ns}" for each in (Path(file.path).stat() for file in inputs))


def _files_of(model: AnyPath) -> list[Path]:
    return sorted(model_files(find_model(model)))


def _digest(texts: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for text in texts:
        digest.update(json.dumps(text).encode())
    return digest.hexdigest()
