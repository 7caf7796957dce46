"""Any model or ensemble, on torch and fairseq's search."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from fairseq_coref.devices import bf16_autocast
from fairseq_coref.translation.architectures import architecture_of
from fairseq_coref.translation.backends.base import MAX_LENGTH, Found, Settings
from fairseq_coref.translation.decoding import Decoding, Progress, best_ids
from fairseq_coref.translation.examples import SentenceExample
from fairseq_coref.translation.loading import build_decoding
from fairseq_coref.translation.spec import TranslatorSpec


class TorchBackend:
    """`models` are on their device, and ready for generation."""

    name = "torch"

    def __init__(self, spec: TranslatorSpec, models: Sequence[Any], settings: Settings, precision: str) -> None:
        self._spec, self._settings, self.precision = spec, settings, precision
        flags = {"beam": settings.beam, "lenpen": settings.length_penalty, **MAX_LENGTH}
        self.decoding = build_decoding(spec, models, flags, settings.max_subwords, architecture_of(type(models[0])))
        self._lock = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy gets a lock of its own."""
        return type(self), (self._spec, self.decoding.models, self._settings, self.precision)

    def greedy(self) -> "TorchBackend":
        backend = TorchBackend(self._spec, self.decoding.models, replace(self._settings, beam=1), self.precision)
        backend._lock = self._lock
        return backend

    def translate(self, examples: Sequence[SentenceExample], progress: Progress | None = None) -> list[Found]:
        with self._running() as decoding:
            results = decoding.translate(examples, progress)
        ids = best_ids(results)
        return [Found(ids[each.id][:-1].tolist(), results[each.id][0]["is_cut"]) for each in examples]

    def log_probabilities(self, examples: Sequence[SentenceExample]) -> list[list[float]]:
        with self._running() as decoding:
            return decoding.log_probabilities(examples)

    @contextmanager
    def _running(self) -> Iterator[Decoding]:
        """Threads take turns, since a search keeps its state in the generator and in hooks on the model."""
        with self._lock, bf16_autocast(self.decoding.models[0], self.precision == "bf16"):
            yield self.decoding
