"""The hidden folder beside an output, in which a job keeps its work until all is done.

`written` and `skipped` only grow. `state.json` tells how much of them is whole, and is replaced after they are on disk.
So whatever a kill leaves beyond that is cut off.
"""

import json
import logging
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fairseq_coref.errors import InputError
from fairseq_coref.output import NO_ROOM

log = logging.getLogger(__name__)

_LOCK, _STATE = "lock", "state.json"


class Tally:
    """How far a job is."""

    def __init__(self, entries: int = 0, skipped: int = 0, notes: Mapping[str, int] | None = None) -> None:
        self.entries, self.skipped, self.notes = entries, skipped, Counter(notes)


class Journal:
    def __init__(self, folder: Path, output: str, stack: ExitStack) -> None:
        self.folder, self._output = folder, output
        self.written, self._skipped = (
            stack.enter_context((folder / name).open("a+b")) for name in ("written", "skipped")
        )
        self.tally, self._identity = Tally(), dict[str, Any]()

    def start(self, identity: dict[str, Any], may_skip: bool) -> None:
        """Go on after the saved work, if there is any. `identity` is all that the output depends on, by name."""
        self._identity, sizes = identity, [0, 0]
        if (self.folder / _STATE).exists():
            advice = "give the same command to go on with it, or pass --restart to drop it"
            try:
                state = json.loads((self.folder / _STATE).read_bytes())
                saved, sizes, self.tally = dict(state["identity"]), state["sizes"], Tally(**state["tally"])
                is_whole = all(size <= now for size, now in zip(sizes, self._sizes(), strict=True))
            except (ValueError, KeyError, TypeError):
                is_whole = False
            if not is_whole:
                raise InputError(f"{self._output}: its unfinished job is damaged; pass --restart to drop it")
            changed = [name for name in identity | saved if identity.get(name) != saved.get(name)]
            if changed := changed + ["on_error"] * (self.tally.skipped and not may_skip):
                raise InputError(f"{self._output}: its unfinished job differs in {', '.join(changed)}; {advice}")
        for file, size in zip((self.written, self._skipped), sizes, strict=True):
            file.truncate(size)

    def earlier_skips(self) -> Iterator[str]:
        self._skipped.seek(0)
        return map(json.loads, self._skipped)

    def skip(self, message: str) -> None:
        self._skipped.write(f"{json.dumps(message)}\n".encode())

    def save(self) -> None:
        for file in (self.written, self._skipped):
            file.flush()
            os.fsync(file.fileno())
        with (self.folder / "state.new").open("wb") as state:
            content = {"identity": self._identity, "sizes": self._sizes(), "tally": vars(self.tally)}
            state.write(json.dumps(content).encode())
            state.flush()
            os.fsync(state.fileno())
        (self.folder / "state.new").replace(self.folder / _STATE)

    def fresh_path(self, name: str) -> Path:
        """A place in the folder that an earlier run has left nothing in."""
        shutil.rmtree(self.folder / "scratch" / name, ignore_errors=True)
        (self.folder / "scratch" / name).mkdir(parents=True)
        return self.folder / "scratch" / name

    def _sizes(self) -> list[int]:
        return [os.fstat(file.fileno()).st_size for file in (self.written, self._skipped)]


@contextmanager
def open_journal(folder: Path, output: str, restart: bool) -> Iterator[Journal]:
    """The folder is removed after the block, unless that fails with some work saved."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.mkdir(0o700, exist_ok=True)
        lock = FileLock(folder / _LOCK).acquire(timeout=0)  # the system frees it however the process ends
    except Timeout:
        raise InputError(f"{output}: another run is writing it") from None
    except OSError as error:
        error.filename = output
        raise
    is_done = False
    with lock:
        try:
            if restart or not (folder / "written").exists():  # it has become the output, just before a kill
                _empty(folder)
            with ExitStack() as stack:
                yield Journal(folder, output, stack)
            is_done = True
        except OSError as error:
            if error.filename is None and error.errno in NO_ROOM:
                error.filename = output
            raise
        finally:
            if is_done or not (folder / _STATE).exists():
                _empty(folder)
                with suppress(OSError):  # the next run may be in it already
                    (folder / _LOCK).unlink()
                    folder.rmdir()
            else:
                log.info("%s: the work so far is kept in %s", output, folder)


def _empty(folder: Path) -> None:
    (folder / _STATE).unlink(missing_ok=True)  # first, as it vouches for the others
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != _LOCK:
            path.unlink()
