"""Where a job's chunks are worked on. Both engines make the same batches of them, and so give the same output."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fairseq_coref.api.batches.entries import Entry
from fairseq_coref.api.batches.task import Outcome, Task, Worker
from fairseq_coref.errors import InputError

Chunks = Callable[[], Iterator[list[Entry]]]
Engine = Callable[[Task, Chunks], Iterator[Iterable[Outcome]]]  # each chunk's outcomes, in order


def in_this_process(task: Task, chunks: Chunks) -> Iterator[Iterable[Outcome]]:
    return map(task.load(), chunks())


def on_ray(workers: int, **resources: Any) -> Engine:
    """Run on Ray Data. Each worker loads the model once, and has `resources` such as `num_gpus=1`.

    The inputs and the model must have the same paths on all machines. The calling process writes the output.
    """
    try:
        import ray.data
    except ImportError as error:
        raise InputError(f"running on Ray needs Ray Data: pip install 'ray[data]>=2.61' ({error})") from error

    def engine(task: Task, chunks: Chunks) -> Iterator[Iterable[Outcome]]:
        seed = ray.data.from_items([0])
        seed.context.execution_options.preserve_order = True
        seed.context.target_max_block_size = 1  # each chunk is a block, which any worker can take
        rows = seed.map_batches(lambda _: _read(chunks), batch_size=None, num_cpus=0)  # workers may hold all CPUs
        pool = ray.data.ActorPoolStrategy(size=workers)
        done = rows.map(_Worker, fn_constructor_args=(task,), compute=pool, **{"num_cpus": 1} | resources)
        return map(_unpacked, done.iter_rows())

    return engine


class _Worker:
    """An `InputError` travels as a value: Ray would wrap it in a traceback, or start the worker again."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._work: Worker | None = None

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        try:
            self._work = self._work or self._task.load()
            return _packed(list(self._work(_unpacked(row))))
        except (InputError, OSError) as error:
            return _packed(error)


def _read(chunks: Chunks) -> Iterator[Any]:
    from pyarrow import Table

    try:
        yield from (Table.from_pylist([_packed(chunk)]) for chunk in chunks())
    except (InputError, OSError) as error:
        yield Table.from_pylist([_packed(error)])


def _packed(value: object) -> dict[str, bytes]:
    """Arrow's columns would change the records' fields, so they travel as bytes."""
    return {"pickled": pickle.dumps(value)}


def _unpacked(row: dict[str, bytes]) -> Any:
    if isinstance(value := pickle.loads(row["pickled"]), Exception):
        raise value
    return value
