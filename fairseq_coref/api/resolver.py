"""Resolving documents with a trained model. Needs no fairseq."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from fairseq_coref.coref.checkpoint import Checkpoint
from fairseq_coref.coref.prediction import Options, Predictor
from fairseq_coref.documents import Document
from fairseq_coref.errors import InputError

_PRECISIONS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


class Resolver:
    """Finds the entities of documents. Make one with `Resolver.load`."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        network, featurizer = checkpoint.restore()
        self._predictor = Predictor(network.to(device, dtype).eval(), featurizer, device)
        self._singletons = checkpoint.spec.singletons

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], device: str | torch.device | None = None, precision: str = "fp32"
    ) -> Resolver:
        """Load a checkpoint of `fairseq-train --task coref`, by default onto a GPU if there is one."""
        if precision not in _PRECISIONS:
            raise InputError(f"the precision must be one of {', '.join(_PRECISIONS)}, not {precision!r}")
        return cls(Checkpoint.read(path), usable_device(device), _PRECISIONS[precision])

    def resolve(
        self,
        documents: Iterable[Document],
        *,
        singletons: bool | None = None,
        given_mentions: bool = False,
        max_tokens: int | None = None,
        **more_options: Any,
    ) -> Iterator[Document]:
        """The documents in order, each with its predicted entities. They are read a batch at a time.

        `singletons` says whether to give entities of one mention; by default, if the model was trained on them.
        With `given_mentions`, the documents' own mentions are clustered, and all are kept.
        `max_tokens` is the number of subword pieces in a batch; a longer document is a batch of its own.
        """
        singletons = self._singletons if singletons is None else singletons
        options = Options(singletons, given_mentions, max_tokens, **more_options)
        return (prediction.document for prediction in self._predictor.predict(documents, options))


def usable_device(name: str | torch.device | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use the device {name}: {str(error).splitlines()[0]}") from error
