"""Folders that are written once and kept under a key, among the assets of the Hugging Face cache."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import xxhash
from filelock import FileLock

log = logging.getLogger(__name__)

MAX_BYTES = 10 * 10**9  # beyond this, the folders that have gone unused the longest are removed
_SEAL = "digest"  # of the other files; it is written last

Write = Callable[[Path], object]


def cache_root() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE).expanduser() / "fairseq_coref" / "ctranslate2"


@contextmanager
def cached(key: str, write: Write) -> Iterator[Path]:
    """The key's folder, which no other process touches during the block. `write` fills it, unless it is whole.

    Where the cache cannot be written, the folder is a temporary one.
    """
    root = cache_root()
    with ExitStack() as stack:
        try:
            root.mkdir(0o700, parents=True, exist_ok=True)  # the weights may be private
            stack.enter_context(_lock(folder := root / key))
            if not _is_whole(folder):
                _fill(folder, write)
                _make_room(root, folder)
            os.utime(folder)
        except OSError as error:
            advice = "so the model is converted anew each time; HF_ASSETS_CACHE names another place"
            log.warning("%s cannot be written (%s), %s", root, error.strerror, advice)
            write(folder := Path(stack.enter_context(tempfile.TemporaryDirectory())))
        yield folder


def _lock(folder: Path, timeout: float = -1) -> FileLock:
    """The system frees it however the process ends."""
    return FileLock(folder.with_suffix(".lock"), timeout)


def _is_whole(folder: Path) -> bool:
    return (folder / _SEAL).is_file() and (folder / _SEAL).read_bytes() == _digest(folder)


def _fill(folder: Path, write: Write) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        write(folder)
        (folder / _SEAL).write_bytes(_digest(folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _digest(folder: Path) -> bytes:
    digest = xxhash.xxh3_128()
    for path in sorted(set(folder.iterdir()) - {folder / _SEAL}):
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest().encode()


def _make_room(root: Path, newest: Path) -> None:
    """A folder that another process is using or removing is passed over."""
    others = []
    for folder in set(root.iterdir()) - {newest}:
        with suppress(OSError):
            others.append((folder.stat().st_mtime, _size(folder), folder))
    total = _size(newest)
    for _, size, folder in sorted(others, reverse=True):
        if (total := total + size) > MAX_BYTES:
            with suppress(OSError), _lock(folder, timeout=0):
                shutil.rmtree(folder)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())
