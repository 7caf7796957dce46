"""Runs a task: check the inputs, work a chunk at a time, save after each, and then give the output its name."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from fairseq_coref.api.batches.engines import Engine, in_this_process
from fairseq_coref.api.batches.entries import Entry, Input, find_inputs, read_entries
from fairseq_coref.api.batches.identity import identity_of, stamp_of
from fairseq_coref.api.batches.journal import Journal, Tally, open_journal
from fairseq_coref.api.batches.task import Task
from fairseq_coref.documents import Document
from fairseq_coref.documents.folders import with_texts
from fairseq_coref.documents.formats.jsonl.records import Record
from fairseq_coref.documents.writing import print_texts, report_losses
from fairseq_coref.errors import AnyPath, FormatError, InputError
from fairseq_coref.output import input_folder_of, refuse_output_among_inputs, refuse_overwriting_inputs, replace_file
from fairseq_coref.pretrained.names import model_files

log = logging.getLogger(__name__)

# A chunk's end depends on the input alone. So a resumed job makes the same batches, and gets the same roundings.
_CHUNK_ENTRIES = 1000
_CHUNK_CHARS_PER_TOKEN = 16  # about four batches


def run_job(
    task: Task,
    inputs: AnyPath | Sequence[AnyPath],
    output: AnyPath | None = None,
    *,
    on_error: Literal["stop", "skip"] = "stop",
    restart: bool = False,
    shard: tuple[int, int] = (0, 1),
    engine: Engine = in_this_process,
    progress_bar: bool = True,
) -> int:
    """Do what the task's command does, and return the number of documents that were skipped.

    Without `output`, or with "-", results go to standard output as they come, and nothing is saved for resuming.
    `shard=(K, N)` takes documents K, K + N and so on.
    """
    if on_error not in ("stop", "skip"):
        raise InputError(f"on_error must be stop or skip, not {on_error!r}")
    if not 0 <= shard[0] < shard[1]:
        raise InputError(f"--shard-id counts from 0 and must be below --num-shards {shard[1]}, not {shard[0]}")
    paths = [os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    name = os.fspath(output or "-")
    refuse_output_among_inputs(name, paths)
    if shard[1] > 1 and (folder := input_folder_of(name, paths)):
        raise InputError(f"{name}: lies in the input folder {folder}, where other shards would read it")
    files = find_inputs(paths, task.files_in, task.reading)
    refuse_overwriting_inputs([name], chain(with_texts(file.path for file in files), model_files(*task.models())))
    job = _Job(task.writing(files, name), files, shard, on_error == "skip")
    tally = job.print(engine, progress_bar) if name == "-" else job.save(name, restart, engine, progress_bar)
    report_losses(+tally.notes, "<stdout>" if name == "-" else name)
    if tally.skipped:
        log.warning("skipped %s of %s documents", f"{tally.skipped:,}", f"{tally.entries:,}")
    return tally.skipped


@dataclass(frozen=True)
class _Job:
    task: Task
    files: list[Input]
    shard: tuple[int, int]
    may_skip: bool

    def print(self, engine: Engine, progress_bar: bool) -> Tally:
        total, tally = None if any(map(_is_stream, self.files)) else self._check(), Tally()
        self._work(engine, tally, total, progress_bar, lambda text: print_texts(iter([text])), None)
        return tally

    def save(self, output: str, restart: bool, engine: Engine, progress_bar: bool) -> Tally:
        target = Path(output).resolve()
        _refuse_unfit(output, self.task.writes_folder())
        is_device = Path(output).exists() and not (target.is_file() or target.is_dir())  # it cannot be replaced
        with ExitStack() as stack:
            parent = Path(stack.enter_context(tempfile.TemporaryDirectory())) if is_device else target.parent
            journal = stack.enter_context(open_journal(parent / f".{target.name}.job", output, restart))
            job = replace(self, files=_kept(self.files, journal))
            result = job._complete(journal, Path(output).name, engine, progress_bar)
            if is_device:
                with result.open("rb") as whole, Path(output).open("wb") as device:
                    shutil.copyfileobj(whole, device)
            else:
                replace_file(result, target)
        return journal.tally

    def _complete(self, journal: Journal, name: str, engine: Engine, progress_bar: bool) -> Path:
        stamp, total = stamp_of(self.files), self._check()
        journal.start(identity_of(self.task, self.files, self.shard), self.may_skip)
        if journal.tally.entries:
            log.info("resuming after %s of %s documents", f"{journal.tally.entries:,}", f"{total:,}")
            for message in journal.earlier_skips():
                log.warning("skipped %s", message)
        self._work(
            engine, journal.tally, total, progress_bar, lambda text: journal.written.write(text.encode()), journal
        )
        final = journal.fresh_path("output") / name
        result = self.task.finish(journal.folder / "written", final, self._entries(False), journal.tally.notes)
        if stamp_of(self.files) != stamp:
            raise InputError("an input has changed while it was read")
        return result

    def _check(self) -> int:
        """The number of entries."""
        total, faults, first = 0, 0, None
        for entry in self._entries(checking=True):
            total += 1
            if isinstance(entry.content, FormatError):
                if not self.may_skip:
                    raise entry.content
                faults, first = faults + 1, first or entry.content
        if first and faults == total:
            raise _all_faulty(first)
        return total

    def _work(
        self,
        engine: Engine,
        tally: Tally,
        total: int | None,
        progress_bar: bool,
        write: Callable[[str], object],
        journal: Journal | None,
    ) -> None:
        """Without a `total`, the entries have not been checked."""
        from tqdm import tqdm
        from tqdm.contrib.logging import logging_redirect_tqdm

        chunks, last_fault = engine(self.task, partial(self._chunks, tally.entries, checking=total is None)), None
        with (
            logging_redirect_tqdm() if progress_bar and logging.root.handlers else nullcontext(),
            tqdm(
                desc=self.task.doing,
                total=total,
                initial=tally.entries,
                unit=" documents",
                smoothing=0,  # results come in bursts
                mininterval=0.1 if sys.stderr.isatty() else 2,
                disable=not progress_bar,
            ) as progress,
        ):
            for outcomes in chunks:
                for outcome in outcomes:
                    if not isinstance(outcome, FormatError):
                        write(outcome.text)
                        tally.notes.update(outcome.notes)
                    elif self.may_skip:
                        log.warning("skipped %s", last_fault := outcome)
                        tally.skipped += 1
                        if journal:
                            journal.skip(str(outcome))
                    else:
                        raise outcome
                    tally.entries += 1
                    progress.update()
                if journal:
                    journal.save()
        if tally.skipped and tally.skipped == tally.entries:
            raise _all_faulty(last_fault)

    def _entries(self, checking: bool) -> Iterator[Entry]:
        entries = chain.from_iterable(read_entries(file, self.task.options_for(file)) for file in self.files)
        every = self.task.checked(entries) if checking else _in_silence(entries)
        return islice(every, self.shard[0], None, self.shard[1])

    def _chunks(self, done: int, checking: bool) -> Iterator[list[Entry]]:
        chunk, chars = [], 0
        for entry in islice(self._entries(checking), done, None):
            chunk.append(entry)
            chars += _chars_of(entry, self.task.text_field or "text")
            is_fatal = isinstance(entry.content, FormatError) and not self.may_skip
            if is_fatal or len(chunk) == _CHUNK_ENTRIES or chars >= _CHUNK_CHARS_PER_TOKEN * self.task.max_tokens:
                yield chunk
                chunk, chars = [], 0
        if chunk:
            yield chunk


def _chars_of(entry: Entry, text_field: str) -> int:
    """About how much work it is. Other fields count a little, since they take memory."""
    content = entry.content
    if isinstance(content, Record):
        text = content.fields.get(text_field)
        return len(text) + len(content.spelling) // 64 if isinstance(text, str) else len(content.spelling) // 2
    if isinstance(content, Document):
        return 5 * len(content.words)
    return len(content) if isinstance(content, str) else 0


def _all_faulty(fault: FormatError | None) -> InputError:
    return InputError("every document is faulty" + (f", such as {fault}" if fault else ""))


def _refuse_unfit(output: str, is_folder: bool) -> None:
    path = Path(output)
    if not is_folder and path.is_dir():
        raise InputError(f"{output}: is a folder; name a file to write")
    if is_folder and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{output}: exists; for several texts, name a new folder or a .jsonl file")


def _is_stream(file: Input) -> bool:
    return file.path == "-" or (Path(file.path).exists() and not Path(file.path).is_file())


def _kept(files: list[Input], journal: Journal) -> list[Input]:
    """The inputs, with a copy in place of each that can be read only once."""
    kept, folder = list(files), journal.fresh_path("inputs")
    for number, file in enumerate(files):
        if _is_stream(file):
            kept[number] = file._replace(path=str(folder / str(number)))
            with (
                nullcontext(sys.stdin.buffer) if file.path == "-" else Path(file.path).open("rb") as stream,
                (folder / str(number)).open("wb") as copy,
            ):
                shutil.copyfileobj(stream, copy)
    return kept


def _in_silence(entries: Iterable[Entry]) -> Iterator[Entry]:
    """The readers have given their warnings while the entries were checked."""
    remaining = iter(entries)
    while True:
        with _muted(logging.getLogger("fairseq_coref.documents")):
            entry = next(remaining, None)
        if entry is None:
            return
        yield entry


@contextmanager
def _muted(logger: logging.Logger) -> Iterator[None]:
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
