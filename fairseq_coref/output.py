"""Output that is written whole or not at all."""

import errno
import gzip
import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from fairseq_coref.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def refuse_overwriting_inputs(
    outputs: Iterable[str | os.PathLike[str] | None], inputs: Iterable[str | os.PathLike[str] | None]
) -> None:
    """Raise an `InputError` if an output is one of the input files, by whatever name or link.

    None is skipped. "-" is the file that standard output or standard input is redirected to, if any.
    """
    written = {_identity(1 if str(path) == "-" else path): path for path in outputs if path is not None}
    written.pop(None, None)
    for path in filter(None, inputs) if written else ():
        if (output := written.get(_identity(0 if str(path) == "-" else path))) is not None:
            which = "an input" if str(output) == str(path) else f"the input {path}"
            name = "<stdout>" if str(output) == "-" else output
            raise InputError(f"{name}: is also {which}, which would be lost; name another file to write")


def input_folder_of(output: str, inputs: Iterable[str]) -> str | None:
    """The input folder in which the output lies, if any."""
    parents = () if output == "-" else Path(output).resolve().parents
    return next((path for path in inputs if path != "-" and Path(path).resolve() in parents), None)


def refuse_output_among_inputs(output: str, inputs: Iterable[str]) -> None:
    if Path(output).is_file() and (folder := input_folder_of(output, inputs)):
        raise InputError(f"{output}: lies in the input folder {folder}; remove it, or write elsewhere")


def _identity(path: str | os.PathLike[str] | int) -> tuple[int, int] | None:
    """What all names of a regular file share. Folders, pipes, devices and missing files have none."""
    try:
        status = os.stat(path)  # noqa: PTH116 - it may be a file descriptor
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def write_lines(path: str | os.PathLike[str] | None, lines: Iterable[str]) -> None:
    write_text(path, (f"{line}\n" for line in lines))


def write_text(path: str | os.PathLike[str] | None, parts: Iterable[str]) -> None:
    """In UTF-8 whatever the locale, and whole or not at all. None and "-" are standard output.

    The file is opened before `parts` is read, so a path that cannot be written wastes no work.
    """
    encoded = (part.encode() for part in parts)
    if path is None or path == "-":
        sys.stdout.buffer.writelines(encoded)
    else:
        with atomic_path(path) as scratch:
            save_as_named(encoded, scratch, os.fspath(path))


def save_as_named(parts: Iterable[bytes], path: Path, name: str) -> None:
    """Gzipped if the `name` that the file will get says so. Equal content gives equal bytes."""
    is_packed = name.lower().endswith(".gz")
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) if is_packed else nullcontext(file) as out:
        out.writelines(parts)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch path that becomes `path` if the block succeeds, and is removed if it fails.

    A file that is replaced keeps its mode, and its owner and group where the system allows that.
    """
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        if target.exists():
            scratch.touch(0o600)  # a private file must not be readable on the way either
        yield scratch
        replace_file(scratch, target)
    except OSError as error:
        if str(error.filename) == str(scratch) or (error.filename is None and error.errno in NO_ROOM):
            error.filename = os.fspath(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: str | os.PathLike[str], overwrite: bool = False) -> Iterator[Path]:
    """An empty scratch folder whose files move to `path` if the block succeeds.

    With `overwrite`, the folder may hold files already. Those of the same name are replaced, and all others stay.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"{path}: is a file; name a folder to write")
    if target.exists() and not overwrite and any(target.iterdir()):
        raise InputError(f"{path}: is not empty; name a new folder, or pass --overwrite")
    scratch = (target if target.exists() else target.parent) / f".{target.name}.{os.getpid()}.part"
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if scratch.parent != target:
            scratch.rename(target)
            return
        for file in [each for each in scratch.rglob("*") if each.is_file()]:
            place = target / file.relative_to(scratch)
            place.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, place)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def replace_file(scratch: Path, target: Path) -> None:
    if target.exists():
        status = target.stat()
        for owner, group in [(-1, status.st_gid), (status.st_uid, -1)] if hasattr(os, "chown") else ():
            with suppress(OSError):
                os.chown(scratch, owner, group)
        scratch.chmod(stat.S_IMODE(status.st_mode))
    scratch.replace(target)


@contextmanager
def whole_stdout() -> Iterator[None]:
    """Within the block, standard output takes all that is written or raises, and it is flushed at the end.

    Python's unbuffered stream (`PYTHONUNBUFFERED`) drops what a write leaves over, as on a disk that fills up.
    """
    stream = sys.stdout
    if isinstance(getattr(stream, "buffer", None), io.FileIO):
        whole = _WholeWrites(stream.fileno(), "w", closefd=False)
        stream = io.TextIOWrapper(whole, stream.encoding, stream.errors, write_through=True)
    with redirect_stdout(stream):
        yield
        stream.flush()


class _WholeWrites(io.FileIO):
    def write(self, data: Any) -> int:
        unwritten = whole = memoryview(data).cast("B")
        while unwritten:
            unwritten = unwritten[os.write(self.fileno(), unwritten) :]
        return len(whole)
