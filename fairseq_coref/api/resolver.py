"""Resolving documents with a trained model. Needs no fairseq."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

import torch

from fairseq_coref.coref.batch import collate, fill_batches
from fairseq_coref.coref.checkpoint import Checkpoint
from fairseq_coref.coref.decoding import attach, decode
from fairseq_coref.coref.examples import Example, marked_mentions
from fairseq_coref.documents import Document, Entity
from fairseq_coref.errors import InputError

_PRECISIONS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
_BATCH_PIECES = {"cpu": 2048}  # more would leave the cache
_ACCELERATOR_BATCH_PIECES = 16384


class Resolver:
    """Finds the entities of documents. Make one with `Resolver.load`."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        network, self._featurizer = checkpoint.restore()
        self._network = network.to(device, dtype).eval()
        self._device = device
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
    ) -> Iterator[Document]:
        """The documents in order, each with its predicted entities. They are read a batch at a time.

        `singletons` says whether to give entities of one mention; by default, if the model was trained on them.
        With `given_mentions`, the documents' own mentions are clustered, and all are kept.
        `max_tokens` is the number of subword pieces in a batch; a longer document is a batch of its own.
        """
        if max_tokens is not None and max_tokens < 1:
            raise InputError(f"a batch needs 1 or more tokens, not {max_tokens}")
        singletons = self._singletons if singletons is None else singletons
        max_tokens = max_tokens or _BATCH_PIECES.get(self._device.type, _ACCELERATOR_BATCH_PIECES)
        waiting: list[tuple[Document, Example]] = []

        def sizes() -> Iterator[int]:
            for document in documents:
                waiting.append((document, self._featurizer(document)))
                yield len(waiting[-1][1].piece_ids) + 1

        for run in fill_batches(sizes(), max_tokens):
            batch, waiting[:] = waiting[: run.stop - run.start], waiting[run.stop - run.start :]
            yield from self._resolve_batch(batch, singletons, given_mentions)

    def _resolve_batch(
        self, pairs: list[tuple[Document, Example]], singletons: bool, given_mentions: bool
    ) -> Iterator[Document]:
        has_spans = [bool(len(example.mentions) if given_mentions else example.num_words) for _, example in pairs]
        examples = [example for (_, example), is_wanted in zip(pairs, has_spans, strict=True) if is_wanted]
        found = iter(self._predict(examples, singletons, given_mentions) if examples else [])
        for (document, _), is_wanted in zip(pairs, has_spans, strict=True):
            entities = next(found) if is_wanted else []
            yield _attach_as_given(document, entities) if given_mentions else attach(document, entities)

    @torch.inference_mode()
    def _predict(self, examples: list[Example], singletons: bool, given_mentions: bool) -> list[list[Entity]]:
        batch = collate(examples, self._featurizer).to(self._device)
        ranking = self._network(batch, given_mentions)
        if not (ranking.spans.scores.isfinite().all() & ranking.links.scores.amax(1).isfinite().all()):
            raise InputError("the model's scores are not finite: fp16 overflowed, or its training had diverged")
        return decode(ranking, batch, singletons)


def _attach_as_given(document: Document, entities: list[Entity]) -> Document:
    """Put the document's own mentions, with their heads and gaps, in place of the spans that stood for them."""
    given = {span: mention for span, _, mention in marked_mentions(document)}
    return document.with_entities([Entity(sorted(given[m.word_ranges[0]] for m in e.mentions)) for e in entities])


def usable_device(name: str | torch.device | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use the device {name}: {str(error).splitlines()[0]}") from error
