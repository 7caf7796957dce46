"""Encoding chunks in this process or in several."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fairseq_coref.augment.corpus.chunks import Chunk, ChunkEncoder
from fairseq_coref.errors import AnyPath, InputError
from fairseq_coref.pretrained.names import identify

_QUEUED_PER_WORKER = 2


@dataclass
class ChunkJob:
    """An encoder whose models are loaded on first use, in the process that uses them."""

    encoder: ChunkEncoder
    resolver_path: AnyPath | None
    device: str | None
    precision: str | None = None  # by default, each model's own
    translator_path: AnyPath | None = None
    languages: tuple[str, str] = ("en", "de")

    def __call__(self, chunk: Chunk, path: Path) -> int:
        if self.resolver_path is not None and self.encoder.resolver is None:
            from fairseq_coref.api.resolver import Resolver

            resolver = Resolver.load(self.resolver_path, device=self.device, precision=self.precision)
            self.encoder = replace(self.encoder, resolver=resolver)
        if self.translator_path is not None and self.encoder.translate is None:
            self.encoder = replace(self.encoder, translate=self._load_translator(self.translator_path))
        self.encoder.save(chunk, path)
        return len(chunk.sentences)

    def _load_translator(self, path: AnyPath) -> Callable[[list[str]], list[str]]:
        """Greedy search, whose output is what a model already prefers at every step."""
        from fairseq_coref.api.translator import Translator

        options: dict[str, Any] = {} if identify(path).path.is_file() else {"languages": self.languages}
        translator = Translator.load(
            path, device=self.device, precision=self.precision or "fp32", beam=1, coreference=False, **options
        )
        if translator.needs_clusters or translator.languages != self.languages:
            raise InputError(f"{path}: --rest-translator needs a {'-'.join(self.languages)} model without clusters")

        def translate(sources: list[str]) -> list[str]:
            """Empty where the translation has a fault, which a training should not learn."""
            faulty: set[int] = set()
            documents = list(translator.translate([[each] for each in sources], report=lambda n, *_: faulty.add(n)))
            return ["" if number in faulty else text for number, (text,) in enumerate(documents, start=1)]

        return translate


def run_chunks(job: ChunkJob, chunks: Iterable[tuple[Chunk, Path]], workers: int) -> Iterator[int]:
    """Save each chunk to its path, and yield its size when done. Only a few are in memory at a time."""
    if workers == 1:
        yield from (job(chunk, path) for chunk, path in chunks)
        return
    threads = max(1, (os.cpu_count() or 1) // workers)
    job = replace(job, encoder=replace(job.encoder, resolver=None, translate=None))  # each worker loads its own
    # Spawned, since neither torch's thread pools nor CUDA survive a fork.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (job, threads))
    pending: deque[Future[int]] = deque()
    try:
        for chunk, path in chunks:
            pending.append(pool.submit(_run_in_worker, chunk, path))
            if len(pending) > _QUEUED_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise InputError(
            "a worker died, perhaps for lack of memory; run again with fewer --workers to resume"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


_job: ChunkJob


def _start_worker(job: ChunkJob, threads: int) -> None:
    global _job
    _job = job
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed command must not leave workers behind, waiting for chunks for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(chunk: Chunk, path: Path) -> int:
    return _job(chunk, path)
